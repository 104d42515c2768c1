# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the cases of selftests/tools/growth.c."""

import os
import re
from pathlib import Path

from commands import sh

CASES = {"host": "@(idle*|two*|reg*|resident*|unrelated*|*pollers|small*)",
         "wire": "@(busy*|small*)"}
LABELS = {
    "create_us_1000": "us to make and connect each of 1,000 QPs",
    "create_us_10000": "us to make and connect each of 10,000 QPs",
    "kernel_kib_1000": "KiB of kernel memory for each of 1,000 QPs",
    "kernel_kib_10000": "KiB of kernel memory for each of 10,000 QPs",
    "beside_idle_1000": "message rate beside 1,000 idle QPs, to alone",
    "beside_idle_10000": "message rate beside 10,000 idle QPs, to alone",
    "busy_bandwidth": "bandwidth of 1,000 busy QPs, to one",
    "busy_least_share": "the least of their shares, to the mean",
    "two_pairs": "bandwidth of two pairs on two CPUs, to one",
    "crowded_timeouts": "ACK timeouts with four pollers per CPU",
    "register_us_100": "us per MiB to register 100 MiB",
    "register_us_1024": "us per MiB to register 1 GiB",
    "odp_bandwidth": "bandwidth of resident ODP pages, to pinned",
    "beside_rule": "message rate beside a fault rule, to none",
    "bulk_message_us": "us for a message of 16 MiB",
    "small_message_us": "us for 8 bytes on another QP meanwhile",
}


def measure(rig):
    program = Path(os.environ["SELFTEST_BIN"], "tools/growth")
    figures = {}
    for part, cases in CASES.items():
        ends = rig.server, rig.client if part == "wire" else rig.server
        output = sh(program, "--only", cases,
                    *(f"{end.device},{end.ipv4}" for end in ends))
        for key, value in re.findall(r"^# (\w+) ([\d.]+)$", output, re.M):
            figures[f"{part}: {LABELS[key]}"] = float(value)
    return figures

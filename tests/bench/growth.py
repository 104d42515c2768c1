# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the cases of selftests/tools/growth.c."""

import os
import re
from pathlib import Path

from commands import sh

CASES = {"host": "!(busy_qps|empty_doorbells)",
         "wire": "@(busy*|small*)"}
COUNTED = {
    ("create_us", 1000): "us to make and connect each of {:,} QPs",
    ("kernel_kib", 1000): "KiB of kernel memory for each of {:,} QPs",
    ("beside_idle", 1000): "message rate beside {:,} idle QPs, to alone",
    ("dc_create_us", 1000): "us to make each of {:,} DC initiators",
    ("dc_message_us", 1000): "us for a message from each of {:,} to a target",
    ("region_us", 10000): "us to register each of {:,} regions",
    ("region_kib", 10000): "KiB of kernel memory for each of {:,} regions",
    ("beside_regions", 10000): "message rate beside {:,} regions, to alone",
}
LABELS = {
    **{f"{key}_{count}": label.format(count)
       for (key, usual), label in COUNTED.items()
       for count in (usual, 10 * usual)},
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


def run(cases, *ends):
    output = sh(Path(os.environ["SELFTEST_BIN"], "tools/growth"), "--only",
                cases, *(f"{end.device},{end.ipv4}" for end in ends),
                limit=None)
    return {key: float(value) for key, value
            in re.findall(r"^# (\w+) ([\d.-]+)$", output, re.M)}


def measure(rig):
    return {f"{part}: {LABELS[key]}": value
            for part, cases in CASES.items() for key, value in run(
                cases, rig.server,
                rig.client if part == "wire" else rig.server).items()}

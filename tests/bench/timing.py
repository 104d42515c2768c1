# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What sampled timing and the sanitizer cost, on one back end."""

import contextlib
import re
import shlex
import time
from pathlib import Path

import speed
from commands import sh
from report import compare
from rig import rig

DEFAULT = Path("/sys/module/softrnic/parameters/timing")
FIRST_RIG = 12
ROWS = ("host: write, 64 KiB", "host: read, 64 KiB", "host: write, 64 B",
        "host: write, latency", "host: send, latency",
        "wire: write, 64 KiB, MTU 4096", "wire: write, latency")
# A tenth cannot be told from the host's noise in fewer rounds.
ROUNDS_FACTOR = 3


@contextlib.contextmanager
def by_default(mode):
    """The adapters that are added meanwhile keep this timing."""
    sh("modprobe", "softrnic")
    before = DEFAULT.read_text()
    DEFAULT.write_text(mode)
    yield
    DEFAULT.write_text(before)


@contextlib.contextmanager
def _rigs(backend):
    with contextlib.ExitStack() as stack:
        rigs = {}
        for number, mode in enumerate(("immediate", "sampled", "late")):
            with by_default(mode):
                rigs[mode] = stack.enter_context(
                    rig(backend, True, FIRST_RIG + number))
        yield rigs


def _write_bw(end, prefix):
    """Server and client with perftest's defaults: seconds in all, MiB/s."""
    words = shlex.join(["ib_write_bw", "-d", end.device, "-F",
                        "-x", str(end.gid_index())])
    start = time.monotonic()
    output = sh(*prefix, "sh", "-c", f"""
        {words} >/dev/null &
        until grep -q ':4853 0*:0000 0A' /proc/net/tcp*; do sleep 0.02; done
        {words} {end.ipv4} && wait $!""")
    return (time.monotonic() - start,
            float(re.search(r"^ *65536 +\d+ +\S+ +(\S+)", output, re.M)[1]))


def measure(backend, rounds):
    results = []
    with _rigs(backend) as rigs:
        pair = {mode: rigs[mode] for mode in ("immediate", "sampled")}
        for row in (row for row in speed.ROWS if row.name in ROWS):
            runs = speed.interleave(row, pair, rounds * ROUNDS_FACTOR)
            results.append(compare(
                f"{row.name} ({row.unit})",
                "at most 1.1" if row.unit == "us" else "at least 0.9",
                list(pair), *runs.values()))
        late, checked = zip(*(
            [_write_bw(rigs["late"].server, prefix)
             for prefix in ([], ["softrnic", "sanitize", "--"])]
            for _ in range(rounds)))
    for index, (name, target) in enumerate(
            [("ib_write_bw, whole run (s)", "at most 3"),
             ("ib_write_bw, 64 KiB (MiB/s)", "")]):
        results.append(compare(name, target, ["late", "sanitize"],
                               [each[index] for each in late],
                               [each[index] for each in checked]))
    return results

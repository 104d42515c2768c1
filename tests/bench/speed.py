# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""perftest on each driver, in interleaved rounds."""

import re
import statistics
from dataclasses import dataclass, replace

from commands import pair

SECONDS = 0.3
# The column of perftest's result that has each unit.
COLUMNS = {"MiB/s": 3, "k/s": 4, "us": 4}


@dataclass(frozen=True)
class Row:
    part: str
    operation: str
    size: int
    unit: str
    target: float
    mtu: int = 4096

    @property
    def name(self):
        what = {"MiB/s": "64 KiB", "k/s": "64 B", "us": "latency"}[self.unit]
        mtu = f", MTU {self.mtu}" * (self.part == "wire" and self.size > 64)
        return f"{self.part}: {self.operation}, {what}{mtu}"

    def meets(self, ratio):
        if self.unit == "us":
            return ratio <= self.target
        return ratio >= self.target

    def seconds_each(self, figure):
        return {"MiB/s": self.size / 2**20 / figure, "k/s": 1e-3 / figure,
                "us": 2e-6 * figure}[self.unit]


ROWS = (
    *(Row("host", each, 65536, "MiB/s", 20)
      for each in ("write", "read", "send")),
    Row("host", "write", 64, "k/s", 2),
    *(Row("host", each, 2, "us", 0.25) for each in ("write", "send")),
    *(Row("wire", each, 65536, "MiB/s", target, mtu)
      for mtu, target in ((4096, 2), (1024, 3)) for each in ("write", "read")),
    Row("wire", "write", 2, "us", 0.5),
    Row("wire", "write", 64, "k/s", 1.5),
)


def _run(rig, row, iterations):
    latency = row.unit == "us"
    if row.part == "host":
        rig = replace(rig, client=rig.server)

    def words(end):
        return [f"ib_{row.operation}_{'lat' if latency else 'bw'}",
                "-d", end.device, "-x", end.gid_index(), "-F", "-m", row.mtu,
                "-s", row.size, "-n", iterations, *([] if latency else ["-N"]),
                # The same number for all: rxe's default is its limit of 128.
                *(["-o", 16] if row.operation == "read" else [])]

    output = pair(rig, words(rig.server),
                  [*words(rig.client), rig.server.ipv4])
    result = re.search(rf"^ *{row.size} +\d+ .*", output, re.M)[0].split()
    return float(result[COLUMNS[row.unit]]) * (1e3 if row.unit == "k/s" else 1)


def interleave(row, rigs, rounds):
    """A first, short run of each driver only sizes the others."""
    figures = {name: [_run(rig, row, 100 if row.size > 64 else 500)]
               for name, rig in rigs.items()}
    for _ in range(rounds):
        for name, rig in rigs.items():
            count = SECONDS / row.seconds_each(figures[name][-1])
            figures[name].append(_run(rig, row, max(int(count), 100)))
    return {name: runs[1:] for name, runs in figures.items()}


def measure(row, rigs, rounds):
    figures = interleave(row, rigs, rounds)
    base = statistics.median(figures["rxe"])
    drivers = {}
    for name, runs in figures.items():
        median = statistics.median(runs)
        drivers[name] = {"runs": runs, "median": median,
                         "spread": (max(runs) - min(runs)) / 2 / median}
        if name != "rxe":
            drivers[name].update(ratio=median / base,
                                 met=row.meets(median / base))
    return {"name": row.name, "unit": row.unit, "target": row.target,
            "drivers": drivers}

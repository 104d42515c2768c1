# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""perftest on each driver and the machine's limit, in interleaved rounds."""

import functools
import re
import statistics
from dataclasses import dataclass, replace

from ceilings import LIMITS
from commands import pair

SECONDS = 0.3
KIB, MIB = 1 << 10, 1 << 20
# The column of perftest's result that has each unit.
COLUMNS = {"MiB/s": 3, "k/s": 4, "us": 4}
PERCENTILE_99 = 7
RXE_MEDIAN = "rxe's median"


@dataclass(frozen=True)
class Row:
    part: str
    operation: str
    size: int
    unit: str
    limit: str = ""
    target: float = 0
    mtu: int = 4096

    @property
    def of_tail(self):
        """Such a row has the 99th percentile, with immediate timing."""
        return self.limit == RXE_MEDIAN

    @property
    def name(self):
        what = {2: "99th percentile" if self.of_tail else "latency",
                64: "64 B", 64 * KIB: "64 KiB", MIB: "1 MiB"}[self.size]
        mtu = f", MTU {self.mtu}" * (self.part == "wire" and self.size > 64)
        return f"{self.part}: {self.operation}, {what}{mtu}"

    def meets(self, share):
        return share < self.target if self.of_tail else share >= self.target

    def seconds_each(self, figure):
        return {"MiB/s": self.size / MIB / figure, "k/s": 1e-3 / figure,
                "us": 2e-6 * figure}[self.unit]


ROWS = (
    *(Row("host", each, size, "MiB/s", "memcpy", target)
      for size, target in ((64 * KIB, 0.7), (MIB, 0.85))
      for each in ("write", "read", "send")),
    Row("host", "write", 64, "k/s", "empty doorbell", 0.5),
    *(Row("host", each, 2, "us", RXE_MEDIAN, 1) for each in ("write", "send")),
    *(Row("host", each, 2, "us") for each in ("write", "send")),
    *(Row("wire", each, 64 * KIB, "MiB/s", "TCP", target, mtu)
      for mtu, target in ((4096, 0.7), (1024, 0.5))
      for each in ("write", "read")),
    Row("wire", "write", 64, "k/s"),
    Row("wire", "write", 2, "us", RXE_MEDIAN, 1),
    Row("wire", "write", 2, "us"),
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
    column = (PERCENTILE_99 if row.of_tail and rig.backend != "rxe"
              else COLUMNS[row.unit])
    return float(result[column]) * (1e3 if row.unit == "k/s" else 1)


def interleave(row, rigs, rounds, limit=None):
    """A first, short run of each driver only sizes the others."""
    fewest = 8 if row.size == MIB else 100
    figures = {name: [_run(rig, row, fewest if row.size > 64 else 500)]
               for name, rig in rigs.items()}
    limits = []
    for _ in range(rounds):
        for name, rig in rigs.items():
            count = SECONDS / row.seconds_each(figures[name][-1])
            # A percentile needs more samples than a median does.
            least = 2000 if row.of_tail else fewest
            figures[name].append(_run(rig, row, max(int(count), least)))
        if limit:
            limits.append(limit())
    return {**{name: runs[1:] for name, runs in figures.items()},
            **({"limit": limits} if limit else {})}


def _summary(runs):
    median = statistics.median(runs)
    return {"runs": runs, "median": median,
            "spread": (max(runs) - min(runs)) / 2 / median}


def _ratio(runs, base):
    """A round's runs are moments apart, so their ratio is the steadier."""
    return statistics.median(one / other for one, other in zip(runs, base))


def measure(row, rigs, rounds, limits_rig):
    figures = interleave(row, rigs, rounds, functools.partial(
        LIMITS[row.limit], limits_rig, row.size) if row.limit in LIMITS
        else None)
    limit = figures["rxe"] if row.of_tail else figures.pop("limit", None)
    drivers = {name: _summary(runs) for name, runs in figures.items()}
    for name, runs in figures.items():
        drivers[name]["ratio"] = _ratio(runs, figures["rxe"])
        if limit:
            share = _ratio(runs, limit)
            drivers[name].update(share=share, met=row.meets(share))
    return {"name": row.name, "unit": row.unit, "target": row.target,
            "limit": limit and {"name": row.limit, **_summary(limit)},
            "drivers": drivers}

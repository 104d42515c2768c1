# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""perftest over every message size, from the device to its peer."""

import re
import subprocess
from dataclasses import dataclass

from harness.process import Error
from harness.results import Outcome
from machines import Background, Machine
from record import Record

PROGRAMS = [f"ib_{operation}_{kind}" for operation
            in ("write", "read", "send", "atomic") for kind in ("bw", "lat")]
SIZES = [1 << power for power in range(1, 24)]
ATOMIC_SIZES = [8]
PORTS = range(18515, 18615)
SECONDS = 600
MAX_READS = 16
# The size, the iterations, and then three of the figures.
ROW = re.compile(r"^ *(\d+) +\d+[ \t]+\S+[ \t]+(\S+)[ \t]+(\S+)", re.M)


@dataclass(frozen=True)
class End:
    machine: Machine
    device: str
    gid_index: str


def _listeners(machine: Machine) -> set[int]:
    table = machine.output("ss", "--no-header", "-ltn")
    return {int(port) for port in re.findall(r":(\d+) ", table)}


def _free_port(machine: Machine) -> int:
    if free := set(PORTS) - _listeners(machine):
        return min(free)
    raise Error(f"{machine.name} has no free TCP port from {PORTS[0]} to "
                f"{PORTS[-1]}")


def _lacks(machine: Machine, program: str) -> bool:
    return bool(subprocess.run(
        machine.command(["sh", "-c", 'command -v "$0"', program]),
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
        check=False).returncode)


@dataclass(frozen=True)
class Sweep:
    client: End
    server: End
    record: Record
    iterations: int

    def _words(self, program: str, end: End, port: int) -> list[str]:
        setup = self.record.setup
        words = ["timeout", "--foreground", str(SECONDS), program, "-F",
                 "-d", end.device, "-x", end.gid_index, "-m", setup["mtu"],
                 "-n", str(self.iterations), "-p", str(port)]
        if "atomic" not in program:
            words.append("-a")
        # perftest takes on its peer's depth unchecked.
        if "atomic" in program or "read" in program:
            words += ["-o", str(min(MAX_READS, int(setup["reads"])))]
        if ":" in self.server.machine.address:
            words.append("--ipv6-addr")
        return words

    def _converse(self, program: str) -> str:
        far = self.server.machine
        port = _free_port(far)
        with Background(far, self._words(program, self.server, port)
                        ) as server:
            server.wait_until(lambda: port in _listeners(far),
                              f"{program} on {far.name}")
            with Background(self.client.machine, [
                    *self._words(program, self.client, port), far.address
                    ]) as client:
                if client.process.wait() or server.process.wait():
                    raise Error(f"the client said:\n{client.output}\n"
                                f"the server said:\n{server.output}")
                return client.output

    def _measure(self, program: str) -> None:
        output = self._converse(program)
        rows = ROW.findall(output)
        if [int(row[0]) for row in rows] != (
                ATOMIC_SIZES if "atomic" in program else SIZES):
            raise Error(f"{program} did not report each size:\n{output}")
        for size, average, typical in rows:
            self.record.speed[f"{program}.{size:>07}"] = (
                f"{average} MiB/s" if program.endswith("bw")
                else f"{typical} us")

    def run(self, program: str) -> Outcome:
        if "atomic" in program and self.record.setup["atomics"] == "no":
            return Outcome(program, "skip", "a device reports no atomics")
        for machine in self.client.machine, self.server.machine:
            if _lacks(machine, program):
                return Outcome(program, "skip",
                               f"perftest is not installed on {machine.name}")
        try:
            self._measure(program)
        except Error as error:
            return Outcome(program, "fail", str(error))
        return Outcome(program, "pass")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts of a check. Each prints its KTAP and adds to the record."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import results
from harness.process import Error
from harness.results import Outcome
from record import Record, facts

EXIT_SKIP = 4


def note(text: str, indent: str = "") -> None:
    """The bar keeps a quoted "ok" from counting as a result."""
    for line in text.splitlines():
        print(f"{indent}#| {line}", flush=True)


def report(number: int, outcome: Outcome) -> None:
    failed, skipped = outcome.verdict == "fail", outcome.verdict == "skip"
    if failed:
        note(outcome.detail)
    print(f"{'not ok' if failed else 'ok'} {number} {outcome.name}"
          + (f" # SKIP {outcome.detail}" if skipped else ""), flush=True)


@dataclass(frozen=True)
class Checker:
    programs: Path
    options: Sequence[str]
    device: str
    peer: str  # a device, or an agent's socket
    record: Record = field(default_factory=Record)

    def _command(self, program: str, cases: str) -> list[str]:
        ends = [self.device] if program.startswith("adapter/") else [
            self.device, self.peer]
        return [str(self.programs / program), *self.options, "--only", cases,
                "--", *ends]

    def _observe(self, cases: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self._command("tools/behaviour", cases), stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
            check=False)

    def setup(self) -> None:
        done = self._observe("setup")
        if done.returncode:
            raise Error(f"cannot use the devices:\n{done.stdout.strip()}")
        self.record.setup.update({key.removeprefix("setup."): value for key,
                                  value in facts(done.stdout).items()})

    def behaviour(self, cases: str) -> Outcome:
        """Its cases judge nothing, so they count as one."""
        done = self._observe(f"!(setup|!({cases}))")
        self.record.behaviour.update(facts(done.stdout))
        if done.returncode not in (0, EXIT_SKIP):
            return Outcome("behaviour", "fail", done.stdout)
        return Outcome("behaviour", "pass")

    def selftest(self, program: str, cases: str) -> list[Outcome]:
        lines = []
        with subprocess.Popen(
                self._command(program, cases), stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                errors="replace") as process:
            for line in process.stdout or ():
                print(f"  {line}", end="", flush=True)
                lines.append(line)
        status = 0 if process.returncode == EXIT_SKIP else process.returncode
        return results.from_run("".join(lines), status)

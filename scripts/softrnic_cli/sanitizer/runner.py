# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the command, and collects its findings until it ends."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import select
import signal
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TextIO

from .. import output
from . import frames, report, suppressions
from .session import Record, Session

STATUS_FOUND = 66
STATUS_NOT_RUN = 127
REAP_SECONDS = 1


class Collector:
    """Merges the kernel's records into findings, and prints the new ones."""

    def __init__(self, session: Session, given: argparse.Namespace,
                 text: TextIO | None) -> None:
        self._session, self._text = session, text
        self._suppressions = [each for path in given.suppressions
                              for each in suppressions.read(path)]
        self._symbols = frames.Symbols() if frames.available() else None
        self._alike: dict[object, report.Finding] = {}
        self._by_id: dict[int, tuple[report.Finding, int]] = {}
        self._stopped: int | None = None
        self.findings: list[report.Finding] = []
        self.suppressed = 0

    def print(self, lines: Iterable[str]) -> None:
        if self._text:
            print(*map(output.printable, lines), sep="\n", file=self._text,
                  flush=True)

    def _merge(self, record: Record) -> report.Finding:
        new = report.finding(record, tuple(
            report.Stack(each.label, each.pid, self._symbols.frames(each))
            for each in record.snapshots if self._symbols))
        # Without frames, only the kernel can tell findings apart.
        found = self._alike.setdefault(
            new.likeness() if new.stacks else record.id, new)
        if found is new and suppressions.cover(self._suppressions, new):
            self.suppressed += 1
        elif found is new:
            self.findings.append(new)
            self.print(report.lines(new))
            if record.stopped and self._stopped is None:
                self._keep_stopped(record.pid)
        if record.stopped and record.pid not in (self._stopped, 0):
            with contextlib.suppress(ProcessLookupError):
                os.kill(record.pid, signal.SIGCONT)
        return found

    def _keep_stopped(self, pid: int) -> None:
        self._stopped = pid
        self._session.stop_at_errors(False)
        output.warn(f"process {pid} is stopped; attach with 'gdb -p {pid}', "
                    f"or let it go on with 'kill -CONT {pid}'")

    def take_one(self) -> bool:
        if not (record := self._session.read()):
            return False
        found, counted = self._by_id.get(record.id) or (self._merge(record), 0)
        found.count += record.count - counted
        self._by_id[record.id] = found, record.count
        return True

    def take_rest(self) -> None:
        """A process that was left running may never stop adding counts."""
        self._session.stop_at_errors(False)
        while select.select([self._session], [], [], 0)[0]:
            self.take_one()
        for _ in range(len(self._by_id) + 1):
            if not self.take_one():
                return


def _start(program: list[str], frees_stdout: bool) -> int:
    environment = {**os.environ,
                   "PATH": os.environ["PATH"].removesuffix(":/usr/sbin")}
    try:
        pid = os.posix_spawnp(
            program[0], program, environment, setsigdef=[signal.SIGXFSZ],
            file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)] if frees_stdout else [])
    except OSError as error:
        output.warn(f"cannot run {program[0]}: {error.strerror}")
        sys.exit(STATUS_NOT_RUN)
    # The terminal sends these to the command too, and its end ends the run.
    for number in signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_IGN)
    return pid


def _follow(pid: int, session: Session, collector: Collector) -> int:
    """Returns the command's exit status, as a shell would give it."""
    process = os.pidfd_open(pid)

    def pass_on(number: int, _: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, number)
            signal.pidfd_send_signal(process, signal.SIGCONT)

    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, pass_on)
    while True:
        ready = select.select([session.fileno(), process], [], [],
                              REAP_SECONDS)[0]
        if session.fileno() in ready:
            collector.take_one()
        # The orphans among the command's descendants end here as well.
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == pid:
                status = os.waitstatus_to_exitcode(ended[1])
                return status if status >= 0 else 128 - status


def sanitize(given: argparse.Namespace, program: list[str],
             file: TextIO | None) -> int:
    """Returns the exit status."""
    session = Session()
    collector = Collector(session, given,
                          None if given.json else file or sys.stderr)
    session.stop_at_errors(given.stop)
    status = _follow(_start(program, given.json and not file), session,
                     collector)
    collector.take_rest()

    findings = collector.findings
    if findings and not frames.available():
        output.warn("the findings have no stacks: install the package "
                    "elfutils")
    if not session.contexts and not findings and not collector.suppressed:
        output.warn("nothing was checked: the command opened no softrnic "
                    "adapter")
    collector.print(report.summary(findings, collector.suppressed))
    if given.json:
        print(json.dumps({"findings": list(map(asdict, findings)),
                          "suppressed": collector.suppressed,
                          "contexts": session.contexts, "status": status}),
              file=file, flush=True)
    failed = any(found.severity == "error" for found in findings)
    return STATUS_FOUND if failed else status

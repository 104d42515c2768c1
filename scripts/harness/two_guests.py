# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The suite for "make check": two guests, joined only to each other."""

import shutil
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from . import CHECKOUT, guest, results
from .process import say
from .results import Outcome
from .suites import Options

PACKAGES = ("make", "openssh-server")
SCRIPTS = "tests/check/guests"
RECORDS = CHECKOUT / "build/test-check"


def _run_both(job: guest.Job, tests: list[str]) -> list[Outcome]:
    ours, theirs = socket.socketpair()
    with ours, theirs, ThreadPoolExecutor() as pool:
        peer = pool.submit(guest.run, replace(job, link=theirs,
                                              command=[f"{SCRIPTS}/peer"]))
        try:
            done = guest.run(replace(
                job, link=ours, programs={"selftests": "tests/selftests"},
                command=[f"SELFTEST_BIN={guest.JOB}/selftests",
                         f"{SCRIPTS}/cases", *tests]))
        finally:
            (job.folder / "finished").touch()
    outcomes = results.from_run(done.output, done.status, done.trouble)
    if (far := peer.result()).status:
        outcomes.append(Outcome("peer", "fail",
                                far.trouble or f"exit status {far.status}"))
    return outcomes


def check(options: Options) -> list[Outcome]:
    """The guests work in a copy of the checkout, which any user can read."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "softrnic")
        shutil.copytree(CHECKOUT, folder,
                        ignore=shutil.ignore_patterns(".*", "build"))
        folder.chmod(0o755)
        outcomes = _run_both(
            replace(options.job, backend="none", cpus=1, memory_mib=1024,
                    packages=PACKAGES, folder=folder), list(options.tests))
        shutil.rmtree(RECORDS, ignore_errors=True)
        RECORDS.mkdir(parents=True)
        for path in *folder.glob("*.log"), *folder.rglob("*.json"):
            shutil.copy(path, RECORDS)
    say(f"the logs and records are in {RECORDS}")
    return outcomes

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the suites that pytest runs share: names, --only and --ktap."""

import fnmatch
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "scripts"))


def pytest_addoption(parser):
    parser.addoption("--only", action="append", default=[], metavar="GLOB",
                     help="run these files, classes or tests, such as "
                          "'refusals.bad_*'; repeatable")
    parser.addoption("--ktap", action="store_true",
                     help="print KTAP; give -qq --no-summary with it")


def pytest_configure(config):
    if config.option.ktap:
        config.pluginmanager.register(Ktap())


def _short(name):
    return ".".join(part.removeprefix("test_") for part in name.split("."))


def _name(item):
    """FILE.CLASS.TEST, unless the suite has given the item a title."""
    path, *names = item.nodeid.split("::")
    return (getattr(item, "title", None)
            or _short(".".join([Path(path).stem, *names])))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    chosen = set()
    for glob in config.option.only:
        found = {item for item in items for tail in ("", ".*")
                 if fnmatch.fnmatch(_short(_name(item)), _short(glob) + tail)}
        if not found:
            raise pytest.UsageError(f"no test matches {glob!r}; there are: "
                                    + " ".join(map(_name, items)))
        chosen |= found
    if chosen:
        items[:] = [item for item in items if item in chosen]


def _comment(text):
    for line in text.splitlines():
        print(f"#| {line}")


class Ktap:
    """One result for each test, once it has been torn down.

    An expected failure is a skip. An item with "counts = False" is there for
    comparison, and gets no result.
    """

    def __init__(self):
        self.number = 0
        self.reports = []

    def _result(self, name, reports):
        self.number += 1
        result = f"ok {self.number} {name}"
        failed = [each for each in reports if each.failed]
        skipped = [each for each in reports if each.skipped]
        if failed:
            for report in failed:
                _comment(report.longreprtext)
            _comment(failed[-1].capstdout + failed[-1].capstderr)
            print(f"not {result}", flush=True)
        elif skipped:
            reason = (getattr(skipped[0], "wasxfail", None)
                      or skipped[0].longrepr[2].removeprefix("Skipped: "))
            print(f"{result} # SKIP {' '.join(reason.split())}", flush=True)
        else:
            seconds = sum(each.duration for each in reports)
            print(f"{result} # {seconds:.0f} s", flush=True)

    def pytest_sessionstart(self):
        print("KTAP version 1", flush=True)

    def pytest_collectreport(self, report):
        if report.failed:
            self._result(report.nodeid, [report])

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)

    def pytest_report_teststatus(self, report):
        """Without a letter, pytest prints no progress of its own."""
        return report.outcome, "", ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        self.reports = []
        yield
        if (getattr(item, "counts", True)
                or any(each.failed for each in self.reports)):
            self._result(_name(item), self.reports)
        elif any(hasattr(each, "wasxfail") for each in self.reports):
            _comment(f"fails, and does not count: {_name(item)}")

    def pytest_sessionfinish(self):
        print(f"1..{self.number}", flush=True)

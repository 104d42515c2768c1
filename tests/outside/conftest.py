# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs other people's RDMA software, in a guest, on softrnic and on rxe.

Each test is a row of a table, and runs once for each column. rxe's column is
for comparison, and its failures do not count unless it is itself under test.
"""

import fnmatch
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest

import expected
import rig as rigs

ONE, WIRE, BOTH = {False}, {True}, {False, True}
# Each part, and whether it runs on one adapter or across the wire. The storage
# drivers stay in one namespace.
PARTS = {"rdma-core": ONE, "rdma-core-mlx5": ONE, "pingpong": BOTH, "cm": BOTH,
         "perftest": BOTH, "ucx": BOTH, "libfabric": BOTH, "mpi": BOTH,
         "nvme": ONE, "iser": ONE, "srp": ONE, "nfs": ONE, "frames": WIRE,
         "monitoring": WIRE, "topology": ONE}
# The parts of a quick run, and their tests. rdma-core's are chosen by file.
QUICK = {"rdma-core": ["*"], "pingpong": ["*"], "cm": ["*"],
         "perftest": ["ib_write_bw", "ib_send_bw -c XRC", "ib_read_bw -c DC"],
         "ucx": ["an injected error on rc_x", "?c_x, polling"]}
# The other parts name mlx5's transports, or test nothing of a back end.
COMMON_PARTS = ("rdma-core", "pingpong", "cm", "perftest", "nvme", "iser",
                "srp")

table = defaultdict(lambda: defaultdict(Counter))


class Column(NamedTuple):
    driver: str
    wire: bool

    def __str__(self):
        return self.driver + " wire" * self.wire


def pytest_addoption(parser):
    parser.addoption("--backend", default="mlx5", help="or rxe")
    parser.addoption("--quick", action="store_true",
                     help="a subset, on one adapter, without rxe")
    parser.addoption("--alone", action="store_true", help="without rxe")
    parser.addoption("--part", action="append", default=[], dest="parts",
                     choices=PARTS)


def pytest_configure(config):
    options = config.option
    options.parts = options.parts or [
        part for part in (QUICK if options.quick else PARTS)
        if options.backend in ("mlx5", "rxe") or part in COMMON_PARTS]


def _columns(options):
    columns = [Column(options.backend, False)]
    # Before Linux 7.3, rxe does not work across namespaces.
    if options.backend != "rxe" and not options.quick:
        columns.append(Column(options.backend, True))
        if not options.alone:
            columns.append(Column("rxe", False))
    return columns


def pytest_generate_tests(metafunc):
    metafunc.parametrize("rig", _columns(metafunc.config.option), ids=str,
                         indirect=True, scope="session")


@pytest.fixture(scope="session")
def rig(request):
    with rigs.rig(*request.param) as adapters:
        yield adapters


def _is_wanted(item, options):
    globs = QUICK.get(item.part, ["*"]) if options.quick else ["*"]
    if item.part == "rdma-core-mlx5" and item.column.driver != "mlx5":
        return False
    return (item.part in options.parts and item.column.wire in PARTS[item.part]
            and any(fnmatch.fnmatch(item.case, glob) for glob in globs))


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(config, items):
    options = config.option
    entries = expected.load(options.backend)
    # pytest makes an item even of a test that has no parameters to run with.
    items[:] = [item for item in items if not item.get_closest_marker("skip")]
    for item in items:
        item.part, name = item.get_closest_marker("case").args
        item.case = name.format(**item.callspec.params)
        item.column = item.callspec.params["rig"]
        item.title = f"{item.column}: {item.part}: {item.case}"
        item.counts = item.column.driver == options.backend
        item.expected = (None if item.column.driver == "rxe"
                         else entries.get(item.case, expected.PASS))
        if item.expected and item.expected.verdict == "hang":
            item.add_marker(pytest.mark.skip(item.expected.reason))
    items[:] = [item for item in items if _is_wanted(item, options)]
    written = {item: index for index, item in enumerate(items)}
    yield
    # pytest has grouped the tests by rig, but has also shuffled them.
    items.sort(key=lambda item: (_columns(options).index(item.column),
                                 options.parts.index(item.part),
                                 written[item]))


def _tally(item, verdict):
    # rdma-core's tests are too many for a row each.
    row = (item.part if item.part.startswith("rdma-core")
           else f"{item.part}: {item.case}")
    table[row][item.column][verdict] += 1


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """pytest's own xfail can match an error's type, but not its text."""
    report = (yield).get_result()
    if call.when != "call":
        if call.when == "setup" and not report.passed:
            _tally(item, "fail")
        return
    verdict = ("fail" if report.failed else "skip" if report.skipped
               else "pass")
    _tally(item, verdict)
    message = str(call.excinfo.value) if call.excinfo else ""
    if not item.expected:
        if report.failed and not item.counts:
            report.outcome, report.wasxfail = "skipped", "rxe is the control"
    elif complaint := item.expected.complaint(verdict, message):
        report.outcome = "failed"
        report.longrepr = f"{report.longreprtext}\n{complaint}".strip()
    elif not report.passed:
        report.outcome, report.wasxfail = "skipped", item.expected.reason


def _cell(counts):
    if counts.total() > 1:
        return ", ".join(f"{counts[verdict]} {verdict}"
                         for verdict in ("pass", "skip", "fail"))
    return next(iter(counts), "-")


def pytest_unconfigure(config):
    columns = _columns(config.option)
    rows = [["", *map(str, columns)]] + [
        [row, *(_cell(cells[column]) for column in columns)]
        for row, cells in table.items()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows if table else ():
        print("#", "   ".join(map(str.ljust, row, widths)).rstrip())

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own test suite, as Debian ships it.

Importing it is slow under emulation and some of its tests crash Python, so it
is imported once and each file runs in a fork. A crash costs one test.
"""

import faulthandler
import gc
import gzip
import importlib
import json
import os
import random
import re
import signal
import sys
import tempfile
import types
import unittest
from pathlib import Path

import pytest

from commands import LIMIT

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
UNPACKED = Path("/tmp/rdma-core/tests")
VENDOR = re.compile(r"test_(mlx5|efa|cuda)")
MLX5_FILES = tuple(f"test_mlx5_{name}" for name in """cq dc devx huge_page mkey
    query_port raw_wqe rdmacm timestamp uar udp_sport""".split())
QUICK_FILES = ("test_atomic", "test_cq", "test_mr", "test_qpex", "test_srq")
# The tests are imported before the rig is made; this is its one adapter.
DEVICE = "sim0"


def _unpack():
    UNPACKED.mkdir(parents=True, exist_ok=True)
    for path in SHIPPED.glob("*.py*"):
        data = path.read_bytes()
        (UNPACKED / path.name.removesuffix(".gz")).write_bytes(
            gzip.decompress(data) if path.suffix == ".gz" else data)
    sys.path.insert(0, str(UNPACKED))
    # Its __init__.py would import every vendor's tests.
    sys.modules["tests"] = types.ModuleType("tests")
    sys.modules["tests"].__path__ = [str(UNPACKED)]
    sys.argv[1:] = ["--dev", DEVICE]
    importlib.import_module("args_parser").parser.parse_args()
    # utils and mlx5_base import each other, which works only in this order.
    importlib.import_module("tests.utils")


def _run_one(test):
    result = unittest.TestResult()
    random.seed(test.id())
    signal.alarm(LIMIT)
    unittest.TestSuite([test]).run(result)
    if not result.wasSuccessful():
        return "fail", "\n".join(
            text for _, text in result.errors + result.failures)
    if result.skipped:
        return "skip", result.skipped[0][1]
    return "pass", ""


def _run_forked(tests):
    """Return the results up to and including the first crash."""
    with (tempfile.TemporaryFile("w+") as log,
          tempfile.TemporaryFile("w+") as crash):
        if not (child := os.fork()):
            try:
                os.setsid()
                faulthandler.enable(crash)
                # The cycle collector frees a pyverbs context before its CQs
                # and PDs, which then crash some later test.
                gc.disable()
                for test in tests:
                    print(json.dumps(_run_one(test)), file=log, flush=True)
            finally:
                os._exit(0)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        os.killpg(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        results = [json.loads(line) for line in log]
        crash.seek(0)
        traceback = "".join(crash.readlines()[:12])
    if len(results) < len(tests):
        cause = signal.strsignal(-status) if status < 0 else "early exit"
        results.append(("fail", f"Python died: {cause}\n{traceback}"))
    return results


def _files(options):
    """Each part's files. No others are imported."""
    if "rdma-core" in options.parts:
        yield "rdma-core", QUICK_FILES if options.quick else sorted(
            {path.name.partition(".")[0] for path in SHIPPED.glob("test_*.py*")
             if not VENDOR.match(path.name)})
    if "rdma-core-mlx5" in options.parts and options.backend == "mlx5":
        yield "rdma-core-mlx5", MLX5_FILES


def _tests(file):
    module = importlib.import_module(f"tests.{file}")
    return [test for case
            in unittest.defaultTestLoader.loadTestsFromModule(module)
            for test in case]


def pytest_generate_tests(metafunc):
    parts = dict(_files(metafunc.config.option))
    if parts:
        _unpack()
    metafunc.parametrize("test", [
        pytest.param(test, id=(name := test.id().removeprefix("tests.")),
                     marks=pytest.mark.case(part, name))
        for part, files in parts.items()
        for file in files for test in _tests(file)])


def _batch(item):
    """The test, and those of its file that are to run next on its rig."""
    def key(each):
        return each.column, each.case.partition(".")[0]

    items = item.session.items
    return [each for each in items[items.index(item):]
            if key(each) == key(item) and not each.get_closest_marker("skip")]


@pytest.fixture(scope="module")
def results():
    return {}


def test_suite(rig, test, results, request):
    assert rig.server.device == DEVICE
    if request.node not in results:
        batch = _batch(request.node)
        results.update(zip(batch, _run_forked(
            [item.callspec.params["test"] for item in batch])))
    verdict, detail = results[request.node]
    if verdict == "skip":
        pytest.skip(detail)
    if verdict == "fail":
        pytest.fail(detail, pytrace=False)

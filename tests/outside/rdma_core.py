# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own test suite, as Debian ships it.

Importing it is slow under emulation and some of its tests crash Python, so it
is imported once and each file runs in a fork. A crash costs one test.
"""

import functools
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

from commands import HANGING, LIMIT

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
UNPACKED = Path("/tmp/rdma-core/tests")
VENDOR = re.compile(r"test_(mlx5|efa|cuda)")
MLX5_FILES = ("test_mlx5_cq", "test_mlx5_raw_wqe", "test_mlx5_timestamp",
              "test_mlx5_uar")
QUICK_FILES = ("test_atomic", "test_cq", "test_mr", "test_qpex", "test_srq")


@functools.cache
def _unpack(device):
    UNPACKED.mkdir(parents=True)
    for path in SHIPPED.glob("*.py*"):
        data = path.read_bytes()
        (UNPACKED / path.name.removesuffix(".gz")).write_bytes(
            gzip.decompress(data) if path.suffix == ".gz" else data)
    sys.path.insert(0, str(UNPACKED))
    # Its __init__.py would import every vendor's tests.
    sys.modules["tests"] = types.ModuleType("tests")
    sys.modules["tests"].__path__ = [str(UNPACKED)]
    sys.argv[1:] = ["--dev", device]
    importlib.import_module("args_parser").parser.parse_args()


def _run_one(test):
    if test.id().removeprefix("tests.") in HANGING:
        return "hang", ""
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
    with tempfile.TemporaryFile("w+") as log:
        if not (child := os.fork()):
            try:
                os.setsid()
                os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
                for test in tests:
                    print(json.dumps(_run_one(test)), file=log, flush=True)
            finally:
                os._exit(0)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        os.killpg(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        results = [json.loads(line) for line in log]
    if len(results) < len(tests):
        cause = signal.strsignal(-status) if status < 0 else "early exit"
        results.append(("fail", f"Python died: {cause}"))
    return results


def _run_files(names):
    for name in names:
        module = importlib.import_module(f"tests.{name}")
        tests = [test for case
                 in unittest.defaultTestLoader.loadTestsFromModule(module)
                 for test in case]
        while tests:
            for verdict, detail in _run_forked(tests):
                yield tests.pop(0).id().removeprefix("tests."), verdict, detail


def neutral(rig):
    _unpack(rig.server.device)
    yield from _run_files(QUICK_FILES if rig.quick else sorted(
        path.stem for path in UNPACKED.glob("test_*.py")
        if not VENDOR.match(path.name)))


def mlx5(rig):
    if rig.backend == "mlx5":
        _unpack(rig.server.device)
        yield from _run_files(MLX5_FILES)

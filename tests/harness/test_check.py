# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts of make check that need no device. make test-check has the rest.
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import machines
import record
from harness import CHECKOUT
from harness.process import Error

KTAP = """\
KTAP version 1
1..4
# max_qp = 7
ok 1 device
# requester.events = a = b
# lib/end.c:9: timed out
not ok 2 bad_rkey.read
ok 3 success.atomic # SKIP the device reports no atomics
ok 4 silent
"""


def program(name, *arguments):
    return subprocess.run(
        [sys.executable, CHECKOUT / "tests/check" / name, *arguments],
        capture_output=True, text=True, check=False)


class Arguments(unittest.TestCase):
    def test_peers(self):
        for text, meaning in (
                ("node2", ("node2", None)),
                ("me@node2:mlx5_1", ("me@node2", "mlx5_1")),
                ("[2001:db8::2]:a,2001:db8::3",
                 ("2001:db8::2", "a,2001:db8::3")),
                ("localhost:mlx5_1", (None, "mlx5_1"))):
            self.assertEqual(machines.parse_peer(text), meaning)

    def test_what_is_no_peer(self):
        for text in "", "-oProxyCommand=x", "a b", ":mlx5_0", "a:", "a:/b":
            with self.assertRaisesRegex(Error, "PEER must be"):
                machines.parse_peer(text)

    def test_mistakes_are_named_before_anything_runs(self):
        for arguments, cause in (
                ([], "DEV= names no device; this machine has: "),
                (["--dev", "no such"], "no device 'no such'"),
                (["loss"], "no test 'loss'; there are: behaviour"),
                (["perftest:x*"], "no perftest matches 'x*'"),
                (["--iterations", "1"], "at least 5 iterations")):
            done = program("run", *arguments)
            self.assertGreater(done.returncode, 1)
            self.assertIn(cause, done.stderr)


class Records(unittest.TestCase):
    def compare(self, first, second, *options):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, name) for name in "ab"]
            first.save(paths[0])
            if isinstance(second, bytes):
                paths[1].write_bytes(second)
            else:
                second.save(paths[1])
            return program("compare", *options, *paths)

    def test_facts_take_the_name_of_their_case(self):
        self.assertEqual(record.facts(KTAP), {
            "device.max_qp": "7",
            "bad_rkey.read.requester.events": "a = b",
            "bad_rkey.read": "could not be observed",
            "success.atomic": "SKIP the device reports no atomics"})

    def test_behaviour_that_differs_or_is_missing(self):
        done = self.compare(
            record.Record(behaviour={"a": "1", "b": "2", "c": "3"}),
            record.Record(behaviour={"a": "1", "b": "\x1b[2J"}))
        self.assertEqual(done.returncode, 1)
        self.assertIn("behaviour: 2 of 3 differ\n"
                      "  b\n    < 2\n    > '\\x1b[2J'\n"
                      "  c\n    < 3\n    > (absent)\n", done.stdout)

    def test_a_verdict_that_differs(self):
        done = self.compare(record.Record(tests={"a": "pass"}),
                            record.Record(tests={"a": "fail"}))
        self.assertEqual(done.returncode, 1)

    def test_setup_speed_and_a_choice_of_tests_do_not_count(self):
        done = self.compare(
            record.Record({"mtu": "1024"}, {}, {"a": "pass"}, {"s": "1 us"}),
            record.Record({"mtu": "4096"}, {}, {}, {"s": "2 us"}), "--speed")
        self.assertEqual(done.returncode, 0)
        self.assertIn("< 1024\n    > 4096", done.stdout)
        self.assertIn("< 1 us\n    > 2 us", done.stdout)

    def test_what_is_no_record(self):
        for text, cause in ((b"", "is not a record"),
                            (b"\xff", "is not a record"),
                            (b"[]", "is not a record"),
                            (b'{"format": 1, "setup": 3}', "is not a record"),
                            (b'{"format": 2}', "has format 2")):
            done = self.compare(record.Record(), text)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

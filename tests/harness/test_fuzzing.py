# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""How make fuzz takes its options, and judges a fuzzer's run."""

import contextlib
import io
import unittest

from harness import fuzzing, guest
from harness.process import Error
from harness.suites import Options

DONE = """\
#4096\tpulse  cov: 20 ft: 30 corp: 21/62b lim: 1100 exec/s: 2048 rss: 42Mb
#495306\tDONE   cov: 39 ft: 49 corp: 21/62b lim: 1100 exec/s: 247653 rss: 142Mb
Done 495306 runs in 2 second(s)
stat::accepted_inputs: {}
"""
CRASH = """\
==25462== ERROR: libFuzzer: deadly signal
artifact_prefix='found/'; Test unit written to found/crash-f00
"""


def judge(status, log):
    with contextlib.redirect_stdout(io.StringIO()), \
            contextlib.redirect_stderr(io.StringIO()):
        outcome = fuzzing.judge("rule", status, log)
    return outcome.verdict, outcome.detail


class Fuzzing(unittest.TestCase):
    def test_a_run_gives_its_figures(self):
        self.assertEqual(judge(0, DONE.format(7)),
                         ("pass", "495306 inputs, 7 accepted, 39 edges"))

    def test_a_run_in_which_nothing_parsed_fails(self):
        self.assertEqual(judge(0, DONE.format(0))[0], "fail")

    def test_a_finding_names_its_input(self):
        self.assertEqual(judge(77, CRASH),
                         ("fail", "on the input found/crash-f00"))

    def test_the_fuzzers_share_the_minutes(self):
        flags = fuzzing.limits(Options(guest.Job(), seed=5, minutes=1.5), 9)
        self.assertEqual(flags[:2], ["-seed=5", "-max_total_time=10"])

    def test_bad_options(self):
        for given, cause in (({"seed": 0}, "SEED must be"),
                             ({"minutes": 0}, "MINUTES must be"),
                             ({"minutes": float("nan")}, "MINUTES must be"),
                             ({"tests": ["wqe"]}, "no fuzzer 'wqe'")):
            with self.assertRaisesRegex(Error, cause):
                fuzzing.fuzz(Options(guest.Job(), **given))

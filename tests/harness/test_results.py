# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Counting results, so that no failure is lost on the way to the total."""

import contextlib
import io
import unittest

from harness import check, guest, process, results, suites

NESTED = """\
KTAP version 1
1..3
  KTAP version 1
  ok 1 send
  # a comment that is not ok
  not ok 2 read
  ok 3 odp # SKIP not supported
not ok 1 transport
  ok 1 unload
not ok 2 lifetime # kernel warning
ok 3 idle
"""


def verdicts(outcomes):
    return [(each.name, each.verdict) for each in outcomes]


class Ktap(unittest.TestCase):
    def test_leaves_count_and_so_does_a_parent_that_alone_failed(self):
        outcomes = results.from_ktap(NESTED)
        self.assertEqual(verdicts(outcomes), [
            ("transport: send", "pass"), ("transport: read", "fail"),
            ("transport: odp", "skip"), ("lifetime: unload", "pass"),
            ("lifetime", "fail"), ("idle", "pass")])
        self.assertEqual(results.summary(outcomes),
                         "3 passed, 2 failed, 1 skipped")

    def test_subtests_count_when_their_parent_never_ended(self):
        self.assertEqual(verdicts(results.from_ktap("ok 1 a\n  not ok 1 b\n")),
                         [("a", "pass"), ("b", "fail")])

    def test_a_skip_does_not_hide_a_failure(self):
        self.assertEqual(verdicts(results.from_ktap("not ok 1 a # SKIP\n")),
                         [("a", "fail")])

    def test_a_failure_keeps_its_own_notes(self):
        text = "# old\nok 1 a\n  # why\nnoise\n  not ok 1 b\nnot ok 2 c\n"
        self.assertEqual([each.notes for each in results.from_ktap(text)],
                         [(), ("# why",)])

    def test_a_bad_end_is_a_failure(self):
        for run in ("ok 1 a\n", 1), ("", 0), ("ok 1 a\n", 0, "it crashed"):
            self.assertEqual(len(results.failures(results.from_run(*run))), 1)


class Plan(unittest.TestCase):
    def test_a_broken_suite_fails_the_run_and_the_next_still_runs(self):
        def broken(_):
            raise process.Error("could not build")

        def sound(_):
            return [results.Outcome("a", "pass")]

        options, output = suites.Options(guest.Job()), io.StringIO()
        with contextlib.redirect_stdout(output), \
                contextlib.redirect_stderr(io.StringIO()):
            status = check.run_plan([(broken, options), (sound, options)])
        self.assertEqual(status, 1)
        self.assertEqual(output.getvalue().splitlines()[-1],
                         "1 passed, 1 failed, 0 skipped")

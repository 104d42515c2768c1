# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Test results, and reading them from KTAP."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Verdict = Literal["pass", "fail", "skip"]

# Subtests are indented, or behind "# " as kselftest's own runner has them.
RESULT = re.compile(r"([# ]*)(not )?ok \d+\b[ -]*(.*?)(?:\s*#\s*(.*))?")
MAX_NOTES = 20


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Verdict
    detail: str = ""
    # What a failed test printed before its result.
    notes: tuple[str, ...] = field(default=(), compare=False)


def within(suite: str, outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [replace(each, name=f"{suite}: {each.name}") for each in outcomes]


def failures(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [each for each in outcomes if each.verdict == "fail"]


def _outcome(failed: bool, name: str, comment: str,
             notes: list[str]) -> Outcome:
    if failed:
        return Outcome(name, "fail", comment, tuple(notes[-MAX_NOTES:]))
    if comment.upper().startswith("SKIP"):
        return Outcome(name, "skip", comment[4:].strip())
    return Outcome(name, "pass", comment)


def from_ktap(text: str) -> list[Outcome]:
    """The leaves, and any parent that failed although none of them did."""
    stack: list[tuple[int, list[Outcome]]] = []
    notes: list[str] = []
    for line in text.splitlines():
        if not (match := RESULT.fullmatch(line)):
            notes += [line.strip()] * line.lstrip().startswith("#")
            continue
        depth = len(match[1])
        own = _outcome(bool(match[2]), match[3], match[4] or "", notes)
        notes = []
        children: list[Outcome] = []
        while stack and stack[-1][0] > depth:
            children = within(own.name, stack.pop()[1]) + children
        if not children or (own.verdict == "fail" and not failures(children)):
            children.append(own)
        stack.append((depth, children))
    return [outcome for _, outcomes in stack for outcome in outcomes]


def from_run(text: str, status: int, trouble: str | None = None
             ) -> list[Outcome]:
    """Like from_ktap(), but a bad end or an empty run is a failure too."""
    outcomes = from_ktap(text)
    if trouble:
        outcomes.append(Outcome("guest", "fail", trouble))
    elif status and not failures(outcomes):
        outcomes.append(Outcome("run", "fail", f"exit status {status}"))
    elif not outcomes:
        outcomes.append(Outcome("run", "fail", "no results"))
    return outcomes


def summary(outcomes: Iterable[Outcome]) -> str:
    count = Counter(each.verdict for each in outcomes)
    return (f"{count['pass']} passed, {count['fail']} failed, "
            f"{count['skip']} skipped")

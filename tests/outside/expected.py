# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Holds a result against expected/BACKEND.txt.

Whatever that file does not list must pass, and what it lists must not. A
paragraph is "KIND: REASON", or "KIND 44,56: REASON" for those releases of
rdma-core alone, and then the tests' names, each on a line that starts with a
tab. The kinds are:

    skip    the test skips itself
    wrong   it fails by its own fault
    limit   it fails for a limit of the library or of the real card
    hangs   for such a limit it would never end, so it is not run

A line "=~ PATTERN" gives a regular expression that the error must contain, for
the names below it. Every test that is to fail needs one. Of two paragraphs
that name a test, the later counts.
"""

import re
from pathlib import Path
from typing import NamedTuple

VERDICTS = {"skip": "skip", "wrong": "fail", "limit": "fail", "hangs": "hang"}
MATCH = "=~ "


class Entry(NamedTuple):
    verdict: str
    reason: str = ""
    pattern: str = ""

    def complaint(self, verdict, message):
        """None if the test ended as it should."""
        if verdict == self.verdict:
            return (None if re.search(self.pattern, message, re.M) else
                    f"expected/ lists another error, {self.pattern!r}")
        if verdict == "pass":
            return "passes now; take it off the list in expected/"
        if verdict == "skip":
            return f"skipped, which expected/ does not list: {message}"
        return "failed, which expected/ does not list"


PASS = Entry("pass")


def release():
    """Of rdma-core, from the name libibverbs.so.1.MINOR.RELEASE.PATCH."""
    library = next(Path("/usr/lib").glob("*/libibverbs.so.1")).resolve()
    number = library.name.split(".")[-2]
    return number if number in ("44", "56") else "latest"


def _entries(lines, verdict, reason):
    pattern = ""
    for line in lines:
        if line.startswith(MATCH):
            pattern = re.compile(line.removeprefix(MATCH)).pattern
        elif line[0] == "\t":
            if verdict == "fail" and not pattern:
                raise ValueError(f"{line.strip()!r} is to fail, and needs a "
                                 f"line '{MATCH}PATTERN' above it")
            yield line.strip(), Entry(verdict, reason, pattern)


def parse(text, our_release):
    """Map each test's name to its entry."""
    text = re.sub(r"^#.*\n", "", text, flags=re.M)
    entries = {}
    for block in filter(str.strip, text.split("\n\n")):
        lines = block.strip("\n").splitlines()
        head, _, reason = " ".join(
            line for line in lines
            if not line.startswith(("\t", MATCH))).partition(": ")
        kind, _, releases = head.partition(" ")
        if not releases or our_release in releases.split(","):
            entries.update(_entries(lines, VERDICTS[kind], reason))
    return entries


def load(backend):
    """A back end without a file must pass everything."""
    path = Path(__file__).with_name("expected") / f"{backend}.txt"
    return parse(path.read_text(), release()) if path.exists() else {}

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
"""

import re
from pathlib import Path

VERDICTS = {"skip": "skip", "wrong": "fail", "limit": "fail", "hangs": "hang"}


def release():
    """Of rdma-core, from the name libibverbs.so.1.MINOR.RELEASE.PATCH."""
    library = Path("/usr/lib/x86_64-linux-gnu/libibverbs.so.1").resolve()
    number = library.name.split(".")[-2]
    return number if number in ("44", "56") else "latest"


def parse(text, our_release):
    """Map each test to the verdict that it should have, and the reason."""
    text = re.sub(r"^#.*\n", "", text, flags=re.M)
    entries = {}
    for block in filter(str.strip, text.split("\n\n")):
        lines = block.strip("\n").splitlines()
        head, _, reason = " ".join(
            line for line in lines if line[0] != "\t").partition(": ")
        kind, _, releases = head.partition(" ")
        if not releases or our_release in releases.split(","):
            entries.update({line.strip(): (VERDICTS[kind], reason)
                            for line in lines if line[0] == "\t"})
    return entries


def load(backend):
    path = Path(__file__).with_name("expected") / f"{backend}.txt"
    return parse(path.read_text(), release())


def judge(entries, name, verdict, detail):
    expected, reason = entries.get(name, ("pass", ""))
    if verdict == expected:
        return ("pass", "") if verdict == "pass" else ("skip", reason)
    if verdict == "pass":
        return "fail", "passes now; take it off the list in expected/"
    if verdict == "skip":
        return "fail", f"skipped, which expected/ does not list: {detail}"
    return "fail", detail

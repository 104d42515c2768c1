# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Holds a result against expected-skips.txt, whose format that file gives."""

import re
from pathlib import Path

LIST = Path(__file__).with_name("expected-skips.txt")


def load(text):
    """Map each test to the verdict that it should have, and the reason."""
    entries = {}
    text = re.sub(r"^#.*\n", "", text, flags=re.M)
    for block in filter(str.strip, text.split("\n\n")):
        lines = block.strip("\n").splitlines()
        kind, _, reason = " ".join(
            line for line in lines if line[0] != "\t").partition(": ")
        verdict = {"skip": "skip", "wrong": "fail"}[kind]
        entries.update({line.strip(): (verdict, reason)
                        for line in lines if line[0] == "\t"})
    return entries


def judge(entries, name, verdict, detail):
    expected, reason = entries.get(name, ("pass", ""))
    if verdict == expected:
        return ("pass", "") if verdict == "pass" else ("skip", reason)
    if verdict == "pass":
        return "fail", f"passes now; take it out of {LIST.name}"
    if verdict == "skip":
        return "fail", f"skipped, which {LIST.name} does not expect: {detail}"
    return "fail", detail

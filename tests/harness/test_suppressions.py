# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Suppression files, as people save them."""

import re

import pytest

from harness import CHECKOUT
from softrnic_cli import Error
from softrnic_cli.sanitizer import report, suppressions
from softrnic_cli.sanitizer.frames import Frame

CLEAN = "# known\nwrite_race:post_*\n*:libucp.so*\n"


def read(tmp_path, data):
    (tmp_path / "known").write_bytes(data)
    return suppressions.read(tmp_path / "known")


def finding(kind, *frames):
    return report.Finding(kind, "error", "", "", 1, "sim0", 7, "my-job", 65, 0,
                          "SEND", None, None, (report.Stack("", 7, frames),))


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.rstrip(),
    CLEAN.upper(), "\ufeff" + CLEAN, CLEAN.replace("\n", "\n \n\t\n"),
    CLEAN.replace(":", " : "), CLEAN.replace("write_race", "write-race"),
    CLEAN.replace("post_*", "post_*\t# by design")])
def test_variants_read_alike(tmp_path, text):
    assert read(tmp_path, text.encode()) == read(tmp_path, CLEAN.encode())


@pytest.mark.parametrize("data, cause", [
    (CLEAN.encode("utf-16"), "UTF-16"),
    (b"\nwrite_race post", "known:2: 'write_race post' is not of the form"),
    (b"write_race:", "the pattern \\* matches everything"),
    (b"race:post", "no kind of finding is named 'race'; the kinds are buf")])
def test_a_refusal_names_its_cause(tmp_path, data, cause):
    with pytest.raises(Error, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize("line, covers", [
    ("write_race:ns::Post", True), ("write_race:post", False),
    ("write_race:io.c", True), ("write_race:/src/*", True),
    ("*:libx.so*", True), ("write_race:my-job", True),
    ("write_race:*", True), ("cq_overrun:*", False)])
def test_what_a_pattern_matches(tmp_path, line, covers):
    found = finding("write_race", Frame(None, None, None, None, 1),
                    Frame("ns::Post", "/src/io.c", 3, "/lib/libx.so.1", 16))
    assert suppressions.cover(read(tmp_path, line.encode()), found) == covers


def test_each_kind_has_advice_and_is_in_the_manual():
    source = (CHECKOUT / "drivers/core/sanitizer/findings.c").read_text()
    manual = (CHECKOUT / "Documentation/sanitizer.md").read_text()
    kinds = re.findall(r'\[SRN_FOUND_\w+\] = "(\w+)"', source)
    assert kinds == list(report.ADVICE)
    assert [kind for kind in kinds if f"| `{kind}` |" not in manual] == []

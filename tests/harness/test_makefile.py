# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the Makefile offers to someone who is new."""

import json
import re
import subprocess
from pathlib import Path

from harness import CHECKOUT, compile_commands, kernel


def test_help_has_every_target_and_variable():
    text = (CHECKOUT / "Makefile").read_text().replace("\\\n", " ")
    names = " ".join(re.findall(
        r"(?:^CHECKS =|^\.PHONY:|foreach name,)([\w\s.-]+?)(?:$|,|\$)", text,
        re.M)).split() + re.findall(r"^(\w+) \?=", text, re.M)
    assert {"fuzz", "purge", "TIMEOUT", "KDIR"} <= set(names)
    shown = subprocess.run(["make", "-s", "help"], cwd=CHECKOUT, check=True,
                           text=True, stdout=subprocess.PIPE).stdout
    assert set(names) <= set(re.findall(r"^  ([\w.-]+)", shown, re.M))


def test_compile_commands_find_the_headers(tmp_path, monkeypatch):
    monkeypatch.setattr(compile_commands, "TARGET", tmp_path / "commands")
    compile_commands.write(kernel.stock(kernel.DEFAULT))
    entries = {Path(entry["file"]): entry["arguments"]
               for entry in json.loads(compile_commands.TARGET.read_text())}
    words = entries[CHECKOUT / "drivers/hw/mlx5/main.c"]
    assert '-DKBUILD_MODNAME="softrnic_mlx5"' in words
    words = next(words for path, words in entries.items()
                 if path.is_relative_to(CHECKOUT / "drivers/core"))
    folders = [Path(path) for flag, path in zip(words, words[1:])
               if flag in ("-I", "-idirafter")]
    for header in ("linux/module.h", "generated/autoconf.h",
                   "compat/features.h"):
        assert any((folder / header).exists() for folder in folders), header
    assert CHECKOUT / "include" in folders

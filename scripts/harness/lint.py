# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Style and type checks, with Debian trixie's tools whatever the host has."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import CHECKOUT, apt, cache, chroot, kernel, tree
from .process import Error, run, say
from .results import Outcome

TOOLS = (*tree.BASE, "flake8", "mypy", "perl", "shellcheck")
CHECKPATCH_FILES = ("checkpatch.pl", "const_structs.checkpatch",
                    "spelling.txt")
CHECKPATCH = ("-n4", "-P2", "env", "GIT_DIR=/none",
              "/checkpatch/checkpatch.pl", "--terse", "--no-summary", "--file")
MYPY = ("mypy", "--cache-dir=/dev/null", "--scripts-are-modules")
# User space has uint32_t and PRIx64, as in the kernel's own tools/.
USER_SPACE = "PREFER_KERNEL_TYPES,CAMELCASE"
# This file fills in a table of file operations at run time.
MUTABLE_OPERATIONS = "drivers/core/verbs/uverbs/file.c"
IGNORED_FOLDERS = {".cache", ".git", ".mypy_cache", "__pycache__", "build"}
LANGUAGES = {".c": "c", ".h": "c", ".py": "python", ".sh": "shell"}
SHEBANG = re.compile(rb"#!.*\b(?:(python)3|(?:ba)?sh)\b")


def _language(path: Path) -> str | None:
    if path.suffix:
        return None if ".mod." in path.name else LANGUAGES.get(path.suffix)
    with path.open("rb") as file:
        match = SHEBANG.match(file.readline())
    return match and ("python" if match[1] else "shell")


def _files(language: str) -> Iterator[str]:
    for folder, folders, names in os.walk(CHECKOUT):
        folders[:] = sorted(set(folders) - IGNORED_FOLDERS)
        for path in (Path(folder, name) for name in sorted(names)):
            if _language(path) == language:
                yield str(path.relative_to(CHECKOUT))


def _checkpatch() -> Path:
    """Debian ships it only with the kernel's source."""
    source = f"linux-source-{kernel.DEFAULT}"

    def fill(folder: Path) -> None:
        say(f"fetching checkpatch from {source}")
        with apt.archive(kernel.SUITES[kernel.DEFAULT]) as archive:
            tree.unpack(archive.download([source]), folder / "package")
        run(["tar", "-xf", f"package/usr/src/{source}.tar.xz",
             "--strip-components=2", "--no-same-owner",
             *(f"{source}/scripts/{name}" for name in CHECKPATCH_FILES)],
            "unpack checkpatch", cwd=folder)
        shutil.rmtree(folder / "package")

    return cache.entry("checkpatch", source, fill)


def style() -> list[Outcome]:
    tools, checkpatch = tree.get("lint-tools", "trixie", TOOLS), _checkpatch()
    c, python = list(_files("c")), list(_files("python"))
    tests = [name for name in c if name.startswith("tests/")]
    checkers: dict[str, tuple[Sequence[str], list[str]]] = {
        "checkpatch": (CHECKPATCH,
                       sorted({*c} - {*tests, MUTABLE_OPERATIONS})),
        "checkpatch on the uverbs file": (
            [*CHECKPATCH, "--ignore=CONST_STRUCT"], [MUTABLE_OPERATIONS]),
        "checkpatch on tests": ([*CHECKPATCH, f"--ignore={USER_SPACE}"],
                                tests),
        "shellcheck": (["shellcheck", "-x", "-P", "SCRIPTDIR", "-f", "gcc"],
                       list(_files("shell"))),
        "flake8": (["flake8", "--jobs=1"], python),
        "mypy": (MYPY,
                 [name for name in python if not name.startswith("tests/")]),
        "mypy on the command, for Python 3.9": (
            [*MYPY, "--python-version=3.9"],
            [name for name in python if name.startswith("scripts/softrnic")]),
    }

    def check(name: str, command: Sequence[str], files: list[str]) -> Outcome:
        try:
            run(chroot.command(tools, ["xargs", "-0r", *command],
                               {"/src": CHECKOUT, "/checkpatch": checkpatch},
                               "/src"), f"pass {name}", text="\0".join(files),
                tail=1000)
        except Error as error:
            say(str(error))
            return Outcome(name, "fail")
        say(f"{name} passes {len(files)} files")
        return Outcome(name, "pass")

    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda name: check(name, *checkers[name]),
                             checkers))

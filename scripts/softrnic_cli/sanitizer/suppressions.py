# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Suppression files, with a KIND:PATTERN on each line."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import Error
from .report import ADVICE, Finding

COMMENT = re.compile(r"(^|\s)#.*")


@dataclass(frozen=True)
class Suppression:
    kind: str
    pattern: str


def _parse(line: str, where: str) -> Suppression:
    kind, colon, pattern = (part.strip() for part in line.partition(":"))
    kind = kind.lower().replace("-", "_")
    if not colon or not pattern:
        raise Error(f"{where}: {line!r} is not of the form KIND:PATTERN; "
                    "the pattern * matches everything")
    if kind not in (*ADVICE, "*"):
        raise Error(f"{where}: no kind of finding is named {kind!r}; the "
                    f"kinds are {', '.join(ADVICE)}, and * for all")
    return Suppression(kind, pattern.lower())


def read(path: Path) -> list[Suppression]:
    text = os.fsdecode(path.read_bytes()).removeprefix("\ufeff")
    if "\0" in text:
        raise Error(f"{path} is not UTF-8 text; it may have been saved as "
                    "UTF-16")
    lines = (COMMENT.sub("", line).strip() for line in text.splitlines())
    return [_parse(line, f"{path}:{number}")
            for number, line in enumerate(lines, 1) if line]


def _names(found: Finding) -> Iterator[str | None]:
    yield found.command or ""
    for stack in found.stacks:
        for frame in stack.frames:
            yield frame.function
            for path in frame.file, frame.module:
                yield path
                yield path and os.path.basename(path)


def cover(suppressions: Sequence[Suppression], found: Finding) -> bool:
    return any(fnmatch.fnmatchcase(name.lower(), each.pattern)
               for each in suppressions if each.kind in (found.kind, "*")
               for name in _names(found) if name is not None)

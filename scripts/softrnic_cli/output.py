# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Printing for people and for programs."""

import argparse
import sys
from collections.abc import Iterable, Sequence


def add_json_option(parser: argparse.ArgumentParser) -> None:
    # Without a default, so that one before the command's name counts.
    parser.add_argument("--json", action="store_true", help="print JSON",
                        default=argparse.SUPPRESS)


def printable(text: str) -> str:
    """Anyone's names end up here, and must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def warn(text: str) -> None:
    print(f"softrnic: {printable(text)}", file=sys.stderr)


def show(as_json: bool, data: object, lines: Iterable[str]) -> None:
    if as_json:
        import json

        print(json.dumps(data), flush=True)
        return
    for line in lines:
        print(printable(line), flush=True)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

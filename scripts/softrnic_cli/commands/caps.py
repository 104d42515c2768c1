# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""show what the firmware offers, the driver asked for, and is in force"""

from __future__ import annotations

import argparse

from .. import adapter, output

EXAMPLES = """\
  sudo softrnic caps sim0
  sudo softrnic caps sim0 --json | jq .max_qp.current
"""

WORDS = {"on": True, "off": False, "-": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an adapter")


def _value(text: str) -> bool | int | None:
    return WORDS[text] if text in WORDS else int(text, 0)


def run(given: argparse.Namespace) -> None:
    header, *rows = adapter.caps(given.name)
    output.show(given.json,
                {key: dict(zip(header[1:], map(_value, values)))
                 for key, *values in rows},
                output.table([header, *rows]))

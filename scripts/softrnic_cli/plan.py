# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the user wants made, from a command line or from a file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from . import backend

NAME = re.compile(r"\w[\w.-]{0,62}", re.ASCII)
NAME_RULE = ("a name has up to 63 ASCII letters, digits, '_', '.' and '-', "
             "and starts with neither of the last two")
MAX_NODES = 64


class Plan(NamedTuple):
    name: str | None = None
    backend: str = backend.DEFAULT
    netdev: str | None = None  # none means a private link
    pair: bool = False
    settings: Sequence[str] = ()
    permanent: bool = False
    mac: str | None = None  # that the netdev must have
    subnet: str | None = None  # of the private link
    nodes: int = 0  # hosts on one switch

    @property
    def namespaces(self) -> int:
        """Each holds one adapter. A lone adapter needs none."""
        return 2 if self.pair else self.nodes

    def names(self) -> list[str]:
        """Of the adapters, once the plan has a name."""
        return ([f"{self.name}{end}" for end in range(self.namespaces)]
                or [f"{self.name}"])


def node_count(text: str) -> int:
    if not (text.isdecimal() and 2 <= int(text) <= MAX_NODES):
        raise ValueError(f"it takes a number from 2 to {MAX_NODES}")
    return int(text)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the user wants made, from a command line or from a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from . import backend

NAME = re.compile(r"\w[\w.-]{0,62}", re.ASCII)
NAME_RULE = ("a name has up to 63 ASCII letters, digits, '_', '.' and '-', "
             "and starts with neither of the last two")
MAX_NODES = 64


@dataclass(frozen=True)
class Plan:
    name: str | None = None
    backend: str = backend.DEFAULT
    netdev: str | None = None  # none means a private link
    pair: bool = False
    settings: Sequence[str] = ()
    permanent: bool = False
    mac: str | None = None  # that the netdev must have
    subnet: str | None = None  # of the private link

    def names(self) -> list[str]:
        """Of the adapters, once the plan has a name."""
        return [f"{self.name}{end}"
                for end in (("0", "1") if self.pair else ("",))]

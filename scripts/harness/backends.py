# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The back ends: each folder of drivers/hw/ that has a Kbuild is one."""

import re
from pathlib import Path

from softrnic_cli.backend import DEFAULT, PREFIX

from . import CHECKOUT
from .process import Error

# dkms.conf and the shell tests read the same line.
MODULE = re.compile(rf"^obj-m \+= {PREFIX}(\w+)\.o$", re.M)


def folders(top: Path = CHECKOUT) -> dict[str, Path]:
    """By the name of the back end, with the default one first."""
    found = {}
    for kbuild in top.glob("drivers/hw/*/Kbuild"):
        names = MODULE.findall(kbuild.read_text())
        if len(names) != 1 or names[0] in found:
            raise Error(f"{kbuild} needs one line 'obj-m += {PREFIX}NAME.o', "
                        "with a name that no other back end has")
        found[names[0]] = kbuild.parent
    return {name: found[name] for name
            in sorted(found, key=lambda name: (name != DEFAULT, name))}

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Back ends and their modules."""

import os
import re
from pathlib import Path

from . import Error, system

DEFAULT = "mlx5"
PREFIX = "softrnic_"
LOADED = Path("/sys/module")
# Without udev and rdma-core's rules, nothing else would load these.
USER_ACCESS = ("ib_uverbs", "rdma_ucm")


def _available() -> list[str]:
    modules = [path.name for path in LOADED.glob(f"{PREFIX}*")]
    aliases = Path("/lib/modules", os.uname().release, "modules.alias")
    if aliases.exists():
        modules += re.findall(rf"rdma-link-({PREFIX}\w+)",
                              system.read(aliases))
    return sorted({module.removeprefix(PREFIX) for module in modules})


def load(typed: str) -> str:
    """Load the back end that the user named, and return its proper name."""
    name = typed.lower().replace("-", "_").removeprefix(PREFIX)
    if PREFIX + name not in os.listdir(LOADED):
        available = _available()
        if not available:
            raise Error("the modules are not installed for Linux "
                        f"{os.uname().release}: run 'sudo make install' in "
                        "softrnic's source")
        if name not in available:
            raise Error(f"there is no back end {typed!r}; choose from: "
                        f"{', '.join(available)}")
    for module in (PREFIX + name, *USER_ACCESS):
        if not (LOADED / module).exists():
            with system.kernel_explains():
                system.run("modprobe", module)
    return name

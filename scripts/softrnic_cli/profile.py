# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Firmware profiles in configfs. Only the kernel knows keys and values."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from . import Error, system

MAX_SIZE = 4094
CORE = Path("/sys/module/softrnic")
MOUNTED = Path("/sys/kernel/config/softrnic")


def folder(name: str) -> Path:
    return system.kernel_folder("configfs") / name


def exists(name: str) -> bool:
    """Loads nothing. Without root, it can see only the usual mount."""
    if not CORE.exists():
        return False
    return os.path.exists(MOUNTED / name if os.geteuid() else folder(name))


def compose(backend: str, settings: Sequence[str]) -> bytes:
    """One line for each setting, in a text that the kernel will read whole."""
    for setting in settings:
        if "#" in setting or len(setting.strip().splitlines()) != 1:
            raise Error(f"{setting!r} is not one KEY=VALUE without a '#'")
    text = os.fsencode("".join(
        f"{line.strip()}\n" for line in (*settings, f"backend={backend}")))
    if len(text) > MAX_SIZE:
        raise Error(f"the settings take {len(text)} bytes, and a profile "
                    f"holds {MAX_SIZE}")
    return text


def write(name: str, text: bytes) -> None:
    try:
        (folder(name) / "profile").write_bytes(text)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        raise Error(system.read(folder(name) / "error")) from None

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Network namespaces."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from . import system

NAMED = Path("/run/netns")
# Before an adapter's name, for the namespace that "up" makes for it.
PREFIX = "softrnic-"


def _inode(kind: str, process: str = "self") -> int:
    return os.stat(f"/proc/{process}/ns/{kind}").st_ino


def current() -> int:
    return _inode("net")


def is_initial() -> bool:
    return current() == _inode("net", "1")


def _first_with(inode: int, paths: Iterable[Path]) -> Path | None:
    for path in paths:
        with contextlib.suppress(OSError):
            if path.stat().st_ino == inode:
                return path
    return None


def _named(inode: int) -> Path | None:
    return _first_with(inode, NAMED.iterdir() if NAMED.exists() else ())


def find(inode: int) -> Path | None:
    """A path to enter the namespace by, as long as something holds it."""
    return _named(inode) or _first_with(inode, (
        Path("/proc", process, "ns/net") for process in os.listdir("/proc")))


def name_of(inode: int) -> str | None:
    path = _named(inode)
    return path.name if path else None


def _ip_netns(*words: str) -> None:
    """A name is a mount, and "ip netns exec" sees only copies of those."""
    outside = ([] if _inode("mnt") == _inode("mnt", "1")
               else ["nsenter", "--mount=/proc/1/ns/mnt"])
    system.run(*outside, "ip", "netns", *words)


def add(name: str) -> int:
    _ip_netns("add", name)
    return (NAMED / name).stat().st_ino


def delete(name: str) -> None:
    if (NAMED / name).exists():
        _ip_netns("delete", name)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Network namespaces."""

import contextlib
import itertools
import os
from pathlib import Path

from . import system

NAMED = Path("/run/netns")


def _inode(kind: str, process: str = "self") -> int:
    return os.stat(f"/proc/{process}/ns/{kind}").st_ino


def current() -> int:
    return _inode("net")


def is_initial() -> bool:
    return current() == _inode("net", "1")


def find(inode: int) -> Path | None:
    """A path to enter the namespace by, as long as something holds it."""
    for path in itertools.chain(NAMED.glob("*"),
                                (Path("/proc", process, "ns/net")
                                 for process in os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if path.stat().st_ino == inode:
                return path
    return None


def name_of(inode: int) -> str | None:
    path = find(inode)
    return path.name if path and path.parent == NAMED else None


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

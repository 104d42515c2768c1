# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RDMA devices, as sysfs and the rdma tool show them."""

from __future__ import annotations

import contextlib
import errno
import os
from pathlib import Path

from . import Error, backend, system

DEVICES = Path("/sys/class/infiniband")
# What reading gives when the device or the entry has just been removed.
GONE = (errno.ENOENT, errno.ENODEV, errno.EINVAL)


def _read(name: str, attribute: str) -> str:
    try:
        return system.read(f"{DEVICES}/{name}/{attribute}")
    except OSError as error:
        if error.errno in GONE:
            return ""
        raise


def device_names() -> list[str]:
    """Of all RDMA devices, ours or not."""
    with contextlib.suppress(FileNotFoundError):
        return sorted(os.listdir(DEVICES), key=lambda name: (len(name), name))
    return []


def names() -> list[str]:
    return [name for name in device_names()
            if _read(name, "board_id").startswith(backend.PREFIX)]


def require(name: str) -> None:
    known = names()
    if name in known:
        return
    problem = (f"{name!r} is not a softrnic adapter" if name in device_names()
               else f"there is no adapter {name!r}")
    raise Error(f"{problem}; " + (f"choose from: {', '.join(known)}" if known
                                  else "'softrnic up' makes one"))


def identities() -> dict[str, str]:
    """For each device, what survives renaming and no successor shares."""
    if not device_names():
        return {}
    return {device["ifname"]: f"{device['ifindex']}/{device['node_guid']}"
            for device in system.query("rdma", "dev", "show")}


def backend_of(name: str) -> str:
    return _read(name, "board_id").removeprefix(backend.PREFIX)


def netdev(name: str) -> str:
    return _read(name, "parent")


def management(name: str) -> tuple[str, int] | None:
    """The netdev that answers ethtool, and the inode of its namespace."""
    netdev_name, _, inode = _read(name, "management").rpartition(" ")
    return (netdev_name, int(inode.strip("net:[]"))) if inode else None


def counters(name: str) -> dict[str, int]:
    folder = DEVICES / name / "ports/1/hw_counters"
    return {path.name: int(system.read(path))
            for path in sorted(folder.iterdir()) if path.name != "lifespan"}


def state(name: str) -> str:
    return _read(name, "ports/1/state").partition(": ")[2].lower()


def gids(name: str) -> dict[str, int]:
    """The index of the RoCEv2 GID for each IP address."""
    import ipaddress

    found: dict[str, int] = {}
    index = 0
    while text := _read(name, f"ports/1/gids/{index}"):
        if text.strip("0:") and _read(
                name, f"ports/1/gid_attrs/types/{index}") == "RoCE v2":
            gid = ipaddress.IPv6Address(text)
            found.setdefault(str(gid.ipv4_mapped or gid), index)
        index += 1
    return found


def debug_file(name: str, file: str) -> Path:
    require(name)
    system.require_root(f"reading an adapter's {file}")
    path = system.kernel_folder("debugfs") / name / file
    if not path.exists():
        raise Error(f"debugfs has no softrnic/{name}/{file}")
    return path


def caps(name: str) -> list[list[str]]:
    """The words of each line; the first line names the columns."""
    return [line.split()
            for line in system.read(debug_file(name, "caps")).splitlines()]

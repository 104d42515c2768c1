# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Nodes: namespaces that programs take for hosts of their own.

Only a node's network namespace lasts. Each command that enters it gets a new
host name and new mounts, which hide the other adapters as a container does.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from . import adapter, lock, system

FOLDER = lock.FOLDER / "nodes"
NETDEV = "eth0"
# Each node's own copy of a file. UCX and NCCL tell hosts apart by the second.
COPIES = {"hosts": Path("/etc/hosts"),
          "boot_id": Path("/proc/sys/kernel/random/boot_id")}
CLASSES = Path("/sys/class")
DEVICE_FILES = Path("/dev/infiniband")
# The mode of the files of each class, as rdma-core's udev rules set it.
MODES = {"infiniband_verbs": 0o666, "infiniband_mad": 0o600}
CLONE_NEWNS, CLONE_NEWUTS, CLONE_NEWNET = 1 << 17, 1 << 26, 1 << 30
MS_BIND, MS_REC, MS_SLAVE = 1 << 12, 1 << 14, 1 << 19
MNT_DETACH = 2

_call = functools.partial(system.libc, "enter the node")


def free_names(count: int, taken: Sequence[str]) -> list[str]:
    names = map("node{}".format, itertools.count())
    return list(itertools.islice(
        (name for name in names if name not in taken), count))


def describe(hosts: Sequence[str], subnet: str) -> None:
    """The hosts have the first addresses of the /24."""
    network = subnet.rpartition(".")[0]
    table = "".join(f"{network}.{number} {host}\n"
                    for number, host in enumerate(hosts, 1))
    for host in hosts:
        (FOLDER / host).mkdir(parents=True, exist_ok=True)
        for name, data in (
                ("hosts", table.encode() + COPIES["hosts"].read_bytes()),
                ("boot_id", COPIES["boot_id"].with_name("uuid").read_bytes()),
                ("hostfile", "".join(f"{each} slots=1\n"
                                     for each in hosts).encode())):
            (FOLDER / host / name).write_bytes(data)
            (FOLDER / host / name).chmod(0o644)


def forget(host: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        for path in (FOLDER / host).iterdir():
            path.unlink()
        (FOLDER / host).rmdir()


def _mount(source: str | Path, target: str | Path, kind: bytes | None = None,
           flags: int = 0) -> None:
    _call("mount", os.fsencode(source), os.fsencode(target), kind, flags,
          b"mode=755" if kind == b"tmpfs" else None)


def _join(namespace: Path) -> None:
    with namespace.open("rb") as file:
        _call("setns", file.fileno(), CLONE_NEWNET)


def _show_counters(name: str, namespace: Path) -> None:
    """The RDMA core shows them only in a sysfs of the initial namespace."""
    _join(Path("/proc/1/ns/net"))
    _mount("sysfs", DEVICE_FILES, b"sysfs")
    _join(namespace)
    _mount(DEVICE_FILES / "class/infiniband" / name, adapter.DEVICES / name,
           flags=MS_BIND)
    _call("umount2", bytes(DEVICE_FILES), MNT_DETACH)


def enter(host: str, namespace: Path) -> None:
    """This also works from another node, and drops what that one hides."""
    _join(namespace)
    _call("unshare", CLONE_NEWNS | CLONE_NEWUTS)
    _call("sethostname", host.encode(), len(host))
    _mount("", "/", flags=MS_SLAVE | MS_REC)
    # sysfs shows the netdevs of the namespace that it was mounted in.
    _call("umount2", b"/sys", MNT_DETACH)
    _mount("sysfs", "/sys", b"sysfs")
    for name, original in COPIES.items():
        _mount(FOLDER / host / name, original, flags=MS_BIND)


def _keep_only(folder: Path, entries: Sequence[Path]) -> None:
    targets = list(map(os.readlink, entries))
    _mount("tmpfs", folder, b"tmpfs")
    for entry, target in zip(entries, targets):
        entry.symlink_to(target)


def _add_device_file(entry: Path, mode: int) -> None:
    major, minor = map(int, system.read(entry / "dev").split(":"))
    os.mknod(DEVICE_FILES / entry.name, stat.S_IFCHR, os.makedev(major, minor))
    (DEVICE_FILES / entry.name).chmod(mode)


def show_only(name: str, namespace: Path) -> None:
    """libibverbs skips a device whose file is missing; others read sysfs."""
    _show_counters(name, namespace)
    _keep_only(adapter.DEVICES, [adapter.DEVICES / name])
    _mount("tmpfs", DEVICE_FILES, b"tmpfs")
    _add_device_file(CLASSES / "misc/rdma_cm", 0o666)
    for folder, mode in MODES.items():
        own = [path.parent for path in (CLASSES / folder).glob("*/ibdev")
               if system.read(path) == name]
        for entry in own:
            _add_device_file(entry, mode)
        if (CLASSES / folder).exists():
            _keep_only(CLASSES / folder, own)


def mpi_settings(host: str, program: str) -> dict[str, str]:
    """For Open MPI 4 and 5: where the hosts are, and how to reach them."""
    agent, hostfile = f"{program} exec --shell", f"{FOLDER}/{host}/hostfile"
    return {"OMPI_MCA_plm_rsh_agent": agent,
            "PRTE_MCA_plm_ssh_agent": agent,
            "OMPI_MCA_orte_default_hostfile": hostfile,
            "PRTE_MCA_prte_default_hostfile": hostfile,
            # Every node would put its first rank on the same core.
            "OMPI_MCA_hwloc_base_binding_policy": "none",
            "PRTE_MCA_hwloc_default_binding_policy": "none",
            # It would otherwise use UCX only on a driver named mlx*.
            "OMPI_MCA_opal_common_ucx_devices": "any"}

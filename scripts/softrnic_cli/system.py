# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Programs, privileges, and the kernel's file systems and log."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path

from . import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PACKAGES = {"ip": "iproute2", "rdma": "iproute2", "modprobe": "kmod",
            "modinfo": "kmod", "nsenter": "util-linux", "ethtool": "ethtool"}
# These are the same on every architecture, and Python has no wrappers.
FSOPEN, FSCONFIG, FSMOUNT = 430, 431, 432
FSCONFIG_CMD_CREATE = 6
CLOEXEC = 1
MOUNTS = {"configfs": "/sys/kernel/config", "debugfs": "/sys/kernel/debug"}


def require_root(what: str) -> None:
    if os.geteuid():
        raise Error(f"{what} needs root; run the same command with sudo")


def run(*command: str, namespace: Path | None = None, text: str = "") -> str:
    """Run a command, in a network namespace if given; return its output."""
    import shlex
    import subprocess

    shown = shlex.join(command)
    if namespace:
        command = ("nsenter", f"--net={namespace}", *command)
    try:
        done = subprocess.run(command, input=text, capture_output=True,
                              errors="surrogateescape")
    except FileNotFoundError:
        raise Error(f"{command[0]} is missing: install the package "
                    f"{PACKAGES[command[0]]}") from None
    if done.returncode:
        raise Error(f"{shown}: {' '.join(done.stderr.split()) or 'failed'}")
    return done.stdout


def query(tool: str, *words: str, namespace: Path | None = None) -> Any:
    """Ask one of iproute2's tools."""
    import json

    return json.loads(run(tool, "-j", *words, namespace=namespace) or "[]",
                      strict=False)


def read(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.readall()).removesuffix("\n")


def libc(purpose: str, function: str, *arguments: int | bytes | None) -> int:
    """Make a system call for which Python has no wrapper."""
    import ctypes

    result = int(ctypes.CDLL(None, use_errno=True)[function](*arguments))
    if result < 0:
        raise Error(f"cannot {purpose}: {os.strerror(ctypes.get_errno())}")
    return result


@functools.cache
def kernel_folder(file_system: str) -> Path:
    """Our folder in debugfs or configfs.

    "ip netns exec" and many containers leave these unmounted. This then makes
    a mount that is attached nowhere and ends with the process.
    """
    if os.path.ismount(MOUNTS[file_system]):
        return Path(MOUNTS[file_system], "softrnic")
    call = functools.partial(libc, f"open {file_system}", "syscall")
    context = call(FSOPEN, file_system.encode(), CLOEXEC)
    call(FSCONFIG, context, FSCONFIG_CMD_CREATE, None, None, 0)
    mount = call(FSMOUNT, context, CLOEXEC, 0)
    os.close(context)
    return Path(f"/proc/self/fd/{mount}/softrnic")


@contextlib.contextmanager
def kernel_explains() -> Iterator[None]:
    """Replace a failure's errno with the cause that our modules logged."""
    with contextlib.ExitStack() as stack:
        kmsg = None
        # A container may have no kernel log; the errno must then do.
        with contextlib.suppress(OSError):
            kmsg = stack.enter_context(open("/dev/kmsg", "rb", buffering=0))
            os.set_blocking(kmsg.fileno(), False)
            kmsg.seek(0, os.SEEK_END)
        try:
            yield
        except Error as error:
            causes = []
            while kmsg and (entry := kmsg.read(8192)):
                line = os.fsdecode(entry).partition(";")[2].partition("\n")[0]
                if line.startswith("softrnic"):
                    # The kernel writes a backslash as \x5c here.
                    causes.append(line.removeprefix("softrnic: ")
                                  .replace(r"\x5c", "\\"))
            raise Error("; ".join(causes) or str(error)) from None

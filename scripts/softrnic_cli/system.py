# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Programs, privileges, and the kernel's file systems and log."""

import contextlib
import ctypes
import functools
import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import Error

PACKAGES = {"ip": "iproute2", "rdma": "iproute2", "modprobe": "kmod",
            "modinfo": "kmod", "nsenter": "util-linux", "ethtool": "ethtool"}
# These are the same on every architecture, and Python has no wrappers.
FSOPEN, FSCONFIG, FSMOUNT = 430, 431, 432
FSCONFIG_CMD_CREATE = 6
CLOEXEC = 1


def require_root(what: str) -> None:
    if os.geteuid():
        raise Error(f"{what} needs root; run the same command with sudo")


def run(*command: str, namespace: Path | None = None, text: str = "") -> str:
    """Run a command, in a network namespace if given; return its output."""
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
    return json.loads(run(tool, "-j", *words, namespace=namespace) or "[]",
                      strict=False)


def read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).removesuffix("\n")


@functools.cache
def kernel_folder(file_system: str) -> Path:
    """Our folder in debugfs or configfs.

    "ip netns exec" and many containers leave these unmounted, so this makes a
    mount that is attached nowhere and ends with the process.
    """
    syscall = ctypes.CDLL(None, use_errno=True).syscall

    def call(*arguments: int | bytes | None) -> int:
        result = int(syscall(*arguments))
        if result < 0:
            raise Error(f"cannot open {file_system}: "
                        f"{os.strerror(ctypes.get_errno())}")
        return result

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

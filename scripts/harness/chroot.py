# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Native commands inside a tree, in a private mount namespace."""

import functools
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .process import Command, say

ENTER = """
root=$1 user=$2
shift 2
while [ "$1" != -- ]; do
    mount --rbind "$1" "$root$2"
    shift 2
done
shift
exec chroot $user "$root" env -i -C "$@"
"""
ENVIRONMENT = ("PATH=/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8", "HOME=/tmp")
JOBS = f"-j{len(os.sched_getaffinity(0))}"


@functools.cache
def _namespace() -> tuple[list[str], str]:
    """How to get a mount namespace, and chroot's option for staying us."""
    if os.geteuid() == 0:
        return ["unshare", "--mount"], ""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not subprocess.run([*unshare, "true"], capture_output=True,
                          check=False).returncode:
        return unshare, ""
    say("this machine bars user namespaces, so entering the build chroot "
        "needs sudo")
    return (["sudo", "unshare", "--mount"],
            f"--userspec={os.getuid()}:{os.getgid()}")


def command(root: Path, arguments: Command, binds: Mapping[str, Path],
            cwd: str = "/") -> Command:
    """Wrap a command; binds maps paths in the tree to the host's folders."""
    unshare, user = _namespace()
    mounts: list[str | Path] = []
    for inside, outside in {"/dev": Path("/dev"), "/proc": Path("/proc"),
                            **binds}.items():
        (root / inside.lstrip("/")).mkdir(exist_ok=True)
        mounts += [outside, inside]
    return [*unshare, "env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin",
            "sh", "-ec", ENTER, "chroot", root, user, *mounts, "--",
            cwd, *ENVIRONMENT, *arguments]

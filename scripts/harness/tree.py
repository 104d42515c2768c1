# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Root file systems made by unpacking packages, which needs no privilege."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import apt, cache
from .arch import HOST, Arch
from .process import Command, Error, run, say

BASE = ("?essential", "mawk")
# The one job of maintainer scripts that programs commonly depend on.
ALTERNATIVE = re.compile(r"--(?:install|slave)\s+(/[\w/.+-]+)\s+\S+\s+(/\S+)")


def _extract(deb: Path, root: Path) -> None:
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb],
                          stdout=subprocess.PIPE) as reader:
        tar = subprocess.run(
            ["tar", "-x", "--keep-directory-symlink", "--no-same-owner"],
            stdin=reader.stdout, cwd=root, check=False)
    if tar.returncode or reader.returncode:
        raise Error(f"could not unpack {str(deb)!r}")


def _link_alternatives(deb: Path, root: Path) -> None:
    script = subprocess.run(["dpkg-deb", "--info", deb, "postinst"],
                            capture_output=True, errors="replace",
                            check=False).stdout
    for name, target in ALTERNATIVE.findall(script.replace("\\\n", " ")):
        link = root / name.lstrip("/")
        if (link.parent.is_dir() and not os.path.lexists(link)
                and link.parent.resolve().is_relative_to(root)
                and os.path.lexists(root / target.lstrip("/"))):
            link.symlink_to(target)


def unpack(debs: Iterable[Path], root: Path) -> None:
    for name in "bin", "sbin", "lib", "lib64":
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for deb in debs:
        _extract(deb, root)
        _link_alternatives(deb, root)


def populate(root: Path, suite: str, packages: Sequence[str],
             arch: Arch = HOST, extra: Sequence[Path] = ()) -> None:
    """The extra .deb files come without their dependencies."""
    with apt.archive(suite, arch) as archive:
        debs = [*archive.closure(packages), *extra]
    unpack(debs, root)
    (root / "packages.txt").write_text(
        "".join(sorted(f"{deb.name}\n" for deb in debs)))


def get(name: str, suite: str, packages: Sequence[str],
        arch: Arch = HOST) -> Path:
    name += f"-{arch.debian}" * arch.is_foreign

    def fill(root: Path) -> None:
        say(f"fetching {name} from Debian {suite}")
        populate(root, suite, packages, arch)

    return cache.entry(f"{name}-{suite}", packages, fill)


def program(root: Path, path: str) -> Command:
    """Start a tree's program with the tree's libraries, outside a chroot."""
    libraries = root / "usr/lib" / HOST.triplet
    return [libraries / HOST.loader, "--library-path", libraries, root / path]


def tools(guest: Arch = HOST) -> Path:
    """What makes and runs guests. Older QEMUs crash SMP guests far more."""
    return get("qemu", "trixie",
               [guest.qemu_package, "busybox-static", "e2fsprogs", "kmod"])


def depmod(base: Path, release: str) -> None:
    run([*program(tools(), "usr/sbin/depmod"), "-b", base, release],
        "index the modules")


def make_ext4(image: Path, size: str, *options: str | Path) -> None:
    run(["env", f"MKE2FS_CONFIG={tools()}/etc/mke2fs.conf",
         *program(tools(), "usr/sbin/mke2fs"), "-q", "-t", "ext4", "-O",
         "^has_journal,^metadata_csum", *options, image, size],
        "make a disk image")

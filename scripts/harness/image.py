# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a guest boots from: an initramfs per kernel, a root image per suite."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import GUEST_FILES, cache, chroot, tree
from .kernel import Kernel
from .process import Error, run, say

SUITES = {"44": "bookworm", "56": "trixie", "latest": "sid"}
DEFAULT = "56"
PACKAGES = (*tree.BASE, "elfutils", "ethtool", "ibverbs-providers",
            "ibverbs-utils", "iproute2", "kmod", "mount", "netbase",
            "nftables", "nvme-cli", "perftest", "procps", "python3",
            "python3-pytest", "rdmacm-utils", "strace", "tcpdump")
BOOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "ext4", "9p",
                "9pnet_virtio", "configfs")
ETC = {
    "hosts": "127.0.0.1 localhost guest\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    "passwd": "root:x:0:0::/root:/bin/bash\n"
              "tcpdump:x:100:65534::/:/bin/false\n"
              "nobody:x:65534:65534::/:/bin/false\n",
    "group": "root:x:0:\nnogroup:x:65534:\n",
}
# Part of each image's name: raise it when _configure() changes.
REVISION = 1


def _busybox() -> Path:
    return tree.tools() / "usr/bin/busybox"


def initramfs(kernel: Kernel) -> Path:
    init = GUEST_FILES / "initramfs-init"

    def fill(folder: Path) -> None:
        root = folder / "root"
        for name in "bin", "dev", "modules", "root":
            (root / name).mkdir(parents=True)
        shutil.copy(_busybox(), root / "bin/sh")
        for name in "insmod", "mkdir", "mount", "switch_root":
            (root / "bin" / name).symlink_to("sh")
        shutil.copy(init, root / "init")
        needed = run([*tree.program(tree.tools(), "usr/sbin/modprobe"),
                      "-C", "/dev/null", "-d", kernel.folder,
                      "-S", kernel.release, "--show-depends", "-a",
                      *BOOT_MODULES], "find the modules needed to boot")
        for index, module in enumerate(dict.fromkeys(
                re.findall(r"^insmod (.*\.ko)", needed, re.M))):
            shutil.copy(module, root / f"modules/{index:02}.ko")
        run([_busybox(), "cpio", "-o", "-H", "newc", "-F", "../initramfs"],
            "pack the initramfs", cwd=root, text="".join(
                f"{path.relative_to(root)}\n" for path in root.rglob("*")))

    return cache.entry("initramfs",
                       (kernel.folder.name, init.read_text(), BOOT_MODULES),
                       fill) / "initramfs"


def _configure(root: Path) -> None:
    for name, text in ETC.items():
        (root / "etc" / name).write_text(text)
    (root / "tmp").chmod(0o1777)
    (root / "var/tmp").chmod(0o1777)
    (root / "usr/lib/softrnic").mkdir()
    shutil.copy(_busybox(), root / "usr/lib/softrnic/mount")
    # Some packages ship Python that is not meant to compile.
    run(chroot.command(root, ["sh", "-c", """
        python3 -m compileall -qq -j0 /usr/lib/python3*
        ln -sfn /run /var/run && ldconfig"""], {}), "prepare the root image")


def _package(name: str) -> tuple[str, str]:
    """What to tell apt, and what identifies it in the cache."""
    if name.endswith(".deb"):
        path = Path(name).resolve()
        if not path.is_file():
            raise Error(f"no such package file: {name!r}")
        return str(path), hashlib.sha256(path.read_bytes()).hexdigest()
    if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
        raise Error(f"{name!r} is neither a package name nor a .deb file")
    return name, name


def root_image(rdma_core: str, extra: Sequence[str]) -> Path:
    suite = SUITES[rdma_core]
    packages = dict(map(_package, extra))

    def fill(folder: Path) -> None:
        say(f"making a root image from Debian {suite}")
        root = folder / "root"
        tree.populate(root, suite, [*PACKAGES, *packages])
        _configure(root)
        tree.make_ext4(folder / "root.img", "16G", "-d", root)
        shutil.move(root / "packages.txt", folder)
        shutil.rmtree(root)

    return cache.entry(f"root-{suite}",
                       (PACKAGES, sorted(packages.values()), ETC, REVISION),
                       fill) / "root.img"

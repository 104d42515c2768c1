# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a guest boots from: an initramfs per kernel, a root image per suite."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import GUEST_FILES, cache, chroot, tree
from .arch import Arch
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
REVISION = 2


def _busybox(arch: Arch) -> Path:
    return (tree.get("busybox", "trixie", ["busybox-static"], arch)
            / "usr/bin/busybox")


def _work_on(folder: Path, suite: str, script: str, *packages: str) -> None:
    """Run the host's build of a suite's Python, with the folder as /guest."""
    tools = tree.get("python", suite, (*tree.BASE, "python3", *packages))
    run(chroot.command(tools, ["sh", "-c", script], {"/guest": folder}),
        "prepare the guest's files")


def compile_python(folder: Path, rdma_core: str) -> None:
    """Compiling takes an emulated CPU several times as long as running."""
    _work_on(folder, SUITES[rdma_core], "python3 -m compileall -q /guest")


def initramfs(kernel: Kernel) -> Path:
    init = GUEST_FILES / "initramfs-init"

    def fill(folder: Path) -> None:
        root = folder / "root"
        for name in "bin", "dev", "modules", "root":
            (root / name).mkdir(parents=True)
        shutil.copy(_busybox(kernel.arch), root / "bin/sh")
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
        run([tree.tools() / "usr/bin/busybox", "cpio", "-o", "-H", "newc",
             "-F", "../initramfs"],
            "pack the initramfs", cwd=root, text="".join(
                f"{path.relative_to(root)}\n" for path in root.rglob("*")))

    return cache.entry("initramfs",
                       (kernel.folder.name, init.read_text(), BOOT_MODULES),
                       fill) / "initramfs"


def _configure(root: Path, suite: str, arch: Arch) -> None:
    for name, text in ETC.items():
        (root / "etc" / name).write_text(text)
    (root / "tmp").chmod(0o1777)
    (root / "var/tmp").chmod(0o1777)
    (root / "usr/lib/softrnic").mkdir()
    shutil.copy(_busybox(arch), root / "usr/lib/softrnic/mount")
    emulator = f"qemu-{arch.machine}" * arch.is_foreign
    # Some packages ship Python that is not meant to compile. Only the guest's
    # own ldconfig knows its libraries.
    _work_on(root, suite, f"""
        python3 -m compileall -qq -j0 /guest/usr/lib/python3*
        ln -sfn /run /guest/var/run &&
        {emulator} /guest/sbin/ldconfig -r /guest
        """, *["qemu-user"] * arch.is_foreign)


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


def root_image(rdma_core: str, arch: Arch, extra: Sequence[str]) -> Path:
    suite = SUITES[rdma_core]
    packages = dict(map(_package, extra))

    def fill(folder: Path) -> None:
        say(f"making a root image from Debian {suite}")
        root = folder / "root"
        tree.populate(root, suite, [*PACKAGES, *packages], arch)
        _configure(root, suite, arch)
        tree.make_ext4(folder / "root.img", "16G", "-d", root)
        shutil.move(root / "packages.txt", folder)
        shutil.rmtree(root)

    return cache.entry(f"root-{suite}-{arch.debian}",
                       (PACKAGES, sorted(packages.values()), ETC, REVISION),
                       fill) / "root.img"

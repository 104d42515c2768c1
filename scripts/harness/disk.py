# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A whole Debian system on a disk image, to chroot into and to boot in turn.

Other guests are unpacked, and forget everything. This one has dpkg's database,
systemd and its own kernels, and keeps what is done to it.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import qemu, tree
from .arch import HOST
from .process import STATUS_TIMEOUT, Command, Error, run

SIZE = "8G"
# The inner namespace ends what a command leaves running, as DKMS does, which
# would keep the disk mounted.
MOUNT = """
root=$2
mount -o loop,noatime "$1" "$root"
shift 2
trap 'umount "$root"' EXIT
unshare --pid --fork --mount-proc "$@"
"""
ENTER = """
root=$1
shift
hostname guest
mount -t proc proc "$root/proc"
mount -t devpts pts "$root/dev/pts"
mount -t tmpfs run "$root/run"
while [ "$1" != -- ]; do
    mkdir -p "$root$2"
    mount --bind "$1" "$root$2"
    shift 2
done
shift
exec chroot "$root" env -i PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 "$@"
"""
KERNEL_OPTIONS = "root=/dev/vda rw net.ifnames=0 systemd.getty_auto=0"


@dataclass(frozen=True)
class Boot:
    status: int
    console: str
    output: str  # of the second serial port


@dataclass(frozen=True)
class Disk:
    folder: Path

    @property
    def image(self) -> Path:
        return self.folder / "disk.img"

    @property
    def _root(self) -> Path:
        return self.folder / "root"

    def _mounted(self, command: Command) -> Command:
        """dpkg needs more users than a user namespace has, so be root."""
        self._root.mkdir(exist_ok=True)
        return [*(["sudo"] if os.geteuid() else []), "unshare", "--mount",
                "--net", "--uts", "--pid", "--kill-child", "--mount-proc",
                "env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "sh", "-ec",
                MOUNT, "mount", self.image, self._root, *command]

    def bootstrap(self, pool: Path, packages: Sequence[str]) -> None:
        """Install Debian from a flat repository."""
        tree.make_ext4(self.image, SIZE)
        run(self._mounted([
            "mmdebstrap", "--mode=root", "--variant=apt",
            '--aptopt=APT::Sandbox::User "root"', "--dpkgopt=force-unsafe-io",
            f"--include={','.join(packages)}", "", self._root,
            f"deb [trusted=yes] {pool.as_uri().replace('file', 'copy', 1)} ./"
        ]), "install Debian")

    def copy(self, folder: Path) -> "Disk":
        run(["cp", "--sparse=always", self.image, folder], "copy the disk")
        return Disk(folder)

    def chroot(self, command: Command, binds: Mapping[str, Path]) -> Command:
        """Wrap a command. It has no network, and no /sys of the host's."""
        mounts = [str(path) for inside, outside in binds.items()
                  for path in (outside, inside)]
        return self._mounted(["sh", "-ec", ENTER, "chroot", self._root,
                              *mounts, "--", *command])

    def _extract(self, name: str) -> Path:
        copy = self.folder / name
        copy.unlink(missing_ok=True)
        run([*tree.program(tree.tools(), "usr/sbin/debugfs"), "-R",
             f"dump /boot/{name} {name}", self.image], f"read /boot/{name}",
            cwd=self.folder)
        if not copy.exists():
            raise Error(f"the disk has no /boot/{name}")
        return copy

    def boot(self, release: str, options: str, seconds: float) -> Boot:
        """Run one of the disk's kernels, with a NIC that leads nowhere.

        It has one CPU: a boot that changes the disk cannot be repeated after
        the emulator's false oops, which takes two.
        """
        done = subprocess.run([
            "timeout", "--foreground", f"{seconds:g}", *qemu.emulator(HOST),
            "-m", "1G", "-kernel", self._extract(f"vmlinuz-{release}"),
            "-initrd", self._extract(f"initrd.img-{release}"),
            "-append", f"{qemu.kernel_options(HOST)} {KERNEL_OPTIONS} "
                       f"{options}",
            "-drive", f"if=virtio,format=raw,cache=unsafe,"
                      f"file={self.image.name}",
            "-device", "virtio-net-pci,romfile=",
            "-serial", "file:console", "-serial", "file:out"],
            cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True,
            errors="replace", check=False)
        if done.returncode not in (0, STATUS_TIMEOUT):
            raise Error(f"QEMU failed:\n{done.stderr}")
        return Boot(done.returncode, *(
            (self.folder / name).read_text(errors="replace")
            for name in ("console", "out")))

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's kernels, each with the compiler that its headers ask for."""

import lzma
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import apt, cache, tree
from .process import Error, say

SUITES = {"6.1": "bookworm", "6.12": "trixie", "7.3": "trixie-backports"}
DEFAULT = "6.12"
MOUNT = "/build"
# W=1 runs kernel-doc, which is in Perl.
TOOLS = (*tree.BASE, "make", "gcc", "perl")

# Hardware that no guest has. Every boot indexes the modules that remain.
UNUSED = re.compile(
    r"sound/|drivers/(?!block/|char/|infiniband/|md/|net/|nvme/|virtio/|"
    r"configfs|pps/|ptp/|dca/|vfio/|scsi/scsi_|target/|pci/|hv/|fwctl/)|"
    r"drivers/net/(wireless|usb|can|dsa|wan|phy)/|"
    r"drivers/net/ethernet/(?!mellanox|broadcom|microsoft)")


@dataclass(frozen=True)
class Kernel:
    """A cache entry holding vmlinuz, lib/modules/RELEASE and headers."""

    folder: Path
    compiler: Path  # the tree in which modules are built, with folder bound

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def modules(self) -> Path:
        return next((self.folder / "lib/modules").iterdir())

    @property
    def headers(self) -> Path:
        return self.folder / "headers"

    @property
    def kdir(self) -> Path:
        """The headers in the chroot. Kbuild needs the path they were made at.
        """
        real = self.headers.resolve()
        if real.is_relative_to(self.compiler):
            return "/" / real.relative_to(self.compiler)
        return Path(MOUNT, "headers")


def releases(archive: apt.Archive, series: str,
             flavour: str = "amd64") -> list[str]:
    """Oldest first. The meta package of backports leaves a series behind."""
    found = [
        match[1] for name in archive.names(f"linux-image-{series}.")
        if (match := re.fullmatch(
            rf"linux-image-([\d.]+(-\d+|\+deb[\d+]+)-{flavour})", name))]
    if not found:
        raise Error(f"Debian {archive.suite} no longer has Linux {series} "
                    f"for {flavour}")
    return sorted(found,
                  key=lambda text: [int(n) for n in re.findall(r"\d+", text)])


def _copy_modules(source: Path, target: Path) -> None:
    """Decompress now, since that is slow under emulation."""
    def copy(module: Path) -> None:
        if UNUSED.match(str(module.relative_to(source / "kernel"))):
            return
        data = module.read_bytes()
        path = target / module.relative_to(source)
        if module.suffix == ".xz":
            data, path = lzma.decompress(data), path.with_suffix("")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    with ThreadPoolExecutor() as pool:
        list(pool.map(copy, (source / "kernel").rglob("*.ko*")))
    for index in source.glob("modules.*"):
        shutil.copy(index, target)


def _fetch(series: str, folder: Path) -> None:
    say(f"fetching Linux {series} from Debian {SUITES[series]}")
    with apt.archive(SUITES[series]) as archive:
        release = releases(archive, series)[-1]
        debs = archive.download([
            name for part in ("image", "binary", "modules", "base")
            if (name := f"linux-{part}-{release}") in archive.names(name)])
    image = folder / "image"
    tree.unpack(debs, image)
    modules = image / "lib/modules" / release
    shutil.copy(next(path for path in image.rglob("vmlinuz*")
                     if path.is_file() and not path.is_symlink()),
                folder / "vmlinuz")
    _copy_modules(modules, folder / "lib/modules" / release)
    shutil.rmtree(image)
    tree.depmod(folder, release)
    tree.populate(folder / "root", SUITES[series],
                  [*TOOLS, f"linux-headers-{release}"])
    (folder / "headers").symlink_to(f"root/usr/src/linux-headers-{release}")


def stock(series: str) -> Kernel:
    folder = cache.entry(f"linux-{series}", (UNUSED.pattern, TOOLS),
                         lambda folder: _fetch(series, folder))
    return Kernel(folder, folder / "root")

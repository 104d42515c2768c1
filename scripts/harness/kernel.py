# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's kernels, each with the compiler that its headers ask for."""

import lzma
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import apt, cache, tree
from .arch import HOST, Arch
from .process import Error, run, say

SUITES = {"6.1": "bookworm", "6.12": "trixie", "7.3": "trixie-backports"}
DEFAULT = "6.12"
MOUNT = "/build"
# W=1 runs kernel-doc, which is in Perl.
TOOLS = (*tree.BASE, "make", "gcc", "perl")

# Hardware that no guest has. Every boot indexes the modules that remain.
UNUSED = re.compile(
    r"sound/|drivers/(?!block/|char/|infiniband/|md/|net/|nvme/|virtio/|"
    r"configfs|pps/|ptp/|dca/|vfio/|scsi/(scsi_|sd_mod|libiscsi)|target/|"
    r"pci/|hv/|fwctl/)|"
    r"drivers/net/(wireless|usb|can|dsa|wan|phy)/|"
    r"drivers/net/ethernet/(?!mellanox|broadcom|microsoft)")


@dataclass(frozen=True)
class Kernel:
    """A cache entry holding vmlinuz, lib/modules/RELEASE and headers."""

    folder: Path
    compiler: Path  # the tree in which modules are built, with folder bound
    arch: Arch = HOST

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

    @property
    def cross_prefix(self) -> str:
        return f"{self.arch.triplet}-" * self.arch.is_foreign


def releases(archive: apt.Archive, series: str, flavour: str) -> list[str]:
    """Oldest first. The meta package of backports leaves a series behind."""
    found = [
        match[1] for name in archive.names(f"linux-image-{series}.")
        if (match := re.fullmatch(
            rf"linux-image-([\d.]+(-\d+|\+deb[\d+]+)-{flavour})", name))]
    if not found:
        raise Error(f"Debian {archive.suite} has no Linux {series} for "
                    f"{flavour}; choose another kernel")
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


def _fetch_headers(suite: str, arch: Arch, package: str, root: Path) -> None:
    """Foreign headers get the host's Kbuild tools and a cross compiler."""
    if not arch.is_foreign:
        tree.populate(root, suite, [*TOOLS, package])
        return
    with apt.archive(suite, arch) as archive:
        deb, = archive.download([package])
    needs = run(["dpkg-deb", "--field", deb, "Depends"], f"read {package}")
    tree.populate(root, suite, [
        *TOOLS, *re.findall(r"linux-(?:kbuild-|headers-)[^\s,]+", needs),
        *map(arch.compiler, re.findall(r"gcc-\d+", needs))], extra=[deb])


def _fetch(series: str, arch: Arch, folder: Path) -> None:
    say(f"fetching Linux {series} for {arch.name} from Debian "
        f"{SUITES[series]}")
    with apt.archive(SUITES[series], arch) as archive:
        release = releases(archive, series, arch.flavour)[-1]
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
    _fetch_headers(SUITES[series], arch, f"linux-headers-{release}",
                   folder / "root")
    (folder / "headers").symlink_to(f"root/usr/src/linux-headers-{release}")


def stock(series: str, arch: Arch = HOST) -> Kernel:
    folder = cache.entry(f"linux-{series}-{arch.flavour}",
                         (UNUSED.pattern, TOOLS),
                         lambda folder: _fetch(series, arch, folder))
    return Kernel(folder, folder / "root", arch)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Incremental builds of this checkout, outside the source tree."""

import filecmp
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import CHECKOUT, cache, chroot, image, tree
from .arch import Arch
from .kernel import MOUNT as KERNEL_MOUNT, Kernel
from .process import Command, Error, say

# Where the chroot has the folder that modules are built in.
MOUNT = "/softrnic"
SOURCES = ("Kbuild", "*.[ch]", "include/**/*", "drivers/**/*")
SOURCE_SUFFIXES = {"", ".c", ".h", ".mk", ".sh"}
TEST_TOOLS = (*tree.BASE, "make")
TEST_LIBRARIES = ("libc6-dev", "libibverbs-dev", "librdmacm-dev")


def sources(top: Path) -> set[str]:
    return {str(path.relative_to(top))
            for pattern in SOURCES for path in top.glob(pattern)
            if path.is_file() and path.suffix in SOURCE_SUFFIXES
            and not path.name.endswith(".mod.c")}


def _copy_sources(top: Path, folder: Path) -> None:
    """Kbuild before 6.13 can only write its output beside the sources."""
    manifest = folder / "sources.txt"
    manifest.touch()
    names = sources(top)
    for name in set(manifest.read_text().splitlines()) - names:
        (folder / name).unlink(missing_ok=True)
    manifest.write_text("\n".join(names))
    for name in names:
        copy = folder / name
        if not (copy.exists() and filecmp.cmp(top / name, copy, False)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(top / name, copy)
            shutil.copymode(top / name, copy)


def _make(command: Command, what: str) -> str:
    """Pass on what the compiler says, and return it."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          errors="replace")
    sys.stderr.write(done.stdout)
    if done.returncode:
        raise Error(f"could not build {what}")
    return done.stdout


def kbuild(kernel: Kernel, top: Path, folder: Path,
           arguments: Sequence[str] = (),
           binds: Mapping[str, Path] | None = None) -> str:
    """Build what top's Kbuild lists, in folder; return the warnings."""
    _copy_sources(top, folder)
    return _make(chroot.command(
        kernel.compiler,
        ["make", "-sk", chroot.JOBS, "-C", kernel.kdir, f"M={MOUNT}", "W=1",
         "CONFIG_DEBUG_INFO_BTF_MODULES=",
         f"CROSS_COMPILE={kernel.cross_prefix}", *arguments, "modules"],
        {KERNEL_MOUNT: kernel.folder, MOUNT: folder, **(binds or {})}),
        f"the modules for Linux {kernel.release}")


def built_modules(folder: Path) -> list[Path]:
    return [(folder / name.removeprefix(f"{MOUNT}/")).with_suffix(".ko")
            for name in (folder / "modules.order").read_text().split()]


def seed(kernel: Kernel, built: Path) -> None:
    """Spare a first build for guests from compiling all of this again."""
    with cache.build_folder(kernel.folder.name) as folder:
        if not any(folder.iterdir()):
            shutil.copytree(built, folder, dirs_exist_ok=True)


@contextmanager
def built_folder(kernel: Kernel, top: Path = CHECKOUT,
                 uses_core: bool = False) -> Iterator[Path]:
    """Build, and yield the folder, which no other run changes meanwhile.

    With uses_core, $(SOFTRNIC) names the finished build of the product.
    """
    source = top.relative_to(CHECKOUT)
    name = "-".join([kernel.folder.name, *source.parts])
    with ExitStack() as held:
        arguments, binds = [], {}
        if uses_core:
            arguments.append("SOFTRNIC=/product")
            binds["/product"] = held.enter_context(
                cache.build_folder(kernel.folder.name))
        folder = held.enter_context(cache.build_folder(name))
        say(f"building {source if source.parts else 'the modules'} for Linux "
            f"{kernel.release}")
        kbuild(kernel, top, folder, arguments, binds)
        yield folder


@contextmanager
def modules(kernel: Kernel, top: Path = CHECKOUT,
            uses_core: bool = False) -> Iterator[list[Path]]:
    """Yield the .ko files."""
    with built_folder(kernel, top, uses_core) as folder:
        yield built_modules(folder)


def programs(source: str, rdma_core: str, arch: Arch, target: Path) -> None:
    """Compile a folder of C tests for a guest, and copy the result."""
    suite = image.SUITES[rdma_core]
    compiler = tree.get("test-tools", suite, (*TEST_TOOLS, arch.compiler()))
    libraries = tree.get("test-libraries", suite, TEST_LIBRARIES, arch)
    with cache.build_folder(f"{Path(source).name}-{libraries.name}") as folder:
        say(f"compiling {source} for Debian {suite}")
        _make(chroot.command(
            compiler,
            ["make", "-sk", chroot.JOBS, "-C", f"/src/{source}", "O=/build",
             f"CC={arch.triplet}-gcc --sysroot=/guest"],
            {"/src": CHECKOUT, "/build": folder, "/guest": libraries}), source)
        shutil.copytree(folder, target,
                        ignore=shutil.ignore_patterns("*.o", "*.d"))

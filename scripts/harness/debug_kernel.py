# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A small kernel with the sanitizers on, built from Debian's source."""

import re
import shutil
from pathlib import Path

from . import GUEST_FILES, apt, cache, chroot, tree
from .arch import X86_64, Arch
from .kernel import MOUNT, SUITES, Kernel
from .process import Error, run, say

CONFIG = GUEST_FILES / "debug.config"
TOOLS = (*tree.BASE, "make", "gcc", "libc6-dev", "bc", "bison", "flex",
         "libelf-dev", "libssl-dev", "perl", "python3", "xz-utils")
# What building modules against the finished tree takes.
KEEP = {".config", "Makefile", "Module.symvers", "System.map", "arch",
        "include", "scripts", "tools", "vmlinux"}


def _options(config: Path) -> dict[str, str]:
    return dict(re.findall(r"^CONFIG_(\w+)=(.*)", config.read_text(), re.M))


def _check_config(source: Path) -> None:
    """Kconfig drops an option silently if one of its dependencies is off."""
    known = {name for path in source.rglob("Kconfig*") if path.is_file()
             for name in re.findall(r"^(?:menu)?config (\w+)",
                                    path.read_text(errors="replace"), re.M)}
    actual = _options(source / ".config")
    lost = [name for name, value in _options(CONFIG).items()
            if name in known and value != "n" and name not in actual]
    if lost:
        raise Error(f"the debug kernel would lack {', '.join(lost)}")


def _build(series: str, compiler: Path, folder: Path) -> None:
    def inside(*command: str) -> str:
        return run(chroot.command(compiler, command, {MOUNT: folder},
                                  f"{MOUNT}/headers"),
                   "build the debug kernel")

    say(f"building a debug kernel from Linux {series}; this happens once "
        "and takes about 30 minutes of CPU time")
    with apt.archive(SUITES[series]) as archive:
        tree.unpack(archive.download([f"linux-source-{series}"]),
                    folder / "package")
    source = folder / "headers"
    source.mkdir()
    inside("tar", "-x", "--strip-components=1", "--no-same-owner", "-f",
           f"../package/usr/src/linux-source-{series}.tar.xz")
    shutil.rmtree(folder / "package")
    shutil.copy(CONFIG, folder)
    inside("make", f"KCONFIG_ALLCONFIG=../{CONFIG.name}", "alldefconfig")
    _check_config(source)
    inside("make", "-s", chroot.JOBS, "bzImage", "modules")
    inside("make", "-s", f"INSTALL_MOD_PATH={MOUNT}", "DEPMOD=true",
           "modules_install")
    shutil.copy(source / "arch/x86/boot/bzImage", folder / "vmlinuz")
    tree.depmod(folder, Kernel(folder, compiler).release)
    inside("rm", "-r", "--", *(path.name for path in source.iterdir()
                               if path.name not in KEEP))


def get(series: str, arch: Arch) -> Kernel:
    if arch != X86_64 or arch.is_foreign:
        raise Error("the debug kernel is only for an x86-64 guest on an "
                    "x86-64 host; use the stock kernel here")
    compiler = tree.get("kernel-tools",
                        SUITES[series].removesuffix("-backports"), TOOLS)
    folder = cache.entry(f"linux-{series}-debug", _options(CONFIG),
                         lambda folder: _build(series, compiler, folder))
    return Kernel(folder, compiler)

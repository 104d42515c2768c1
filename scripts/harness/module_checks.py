# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks of the built modules: their warnings, imports and layers."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from . import CHECKOUT, apt, build, cache, chroot, structure, tree
from .kernel import MOUNT, Kernel
from .process import run, say
from .results import Outcome

EXPORTS = CHECKOUT / "scripts/mainline-exports.txt"
SPARSE = ("sparse", "libc6")
# Debian's 7.3 lacks the script with which Kbuild vets a checker. With C=1 it
# would then skip sparse; with KBUILD_CHECKSRC=1 it only complains.
UNVETTED = re.compile(r".*(checker-valid\.sh|C=1 specified, but).*\n")


def _sparse() -> Path:
    """From sid: older releases cannot parse the headers of newer kernels."""
    def fill(folder: Path) -> None:
        say("fetching sparse from Debian sid")
        with apt.archive("sid") as archive:
            tree.unpack(archive.download(SPARSE), folder)

    return cache.entry("sparse", SPARSE, fill)


def _symbols(kernel: Kernel, option: str, folder: Path,
             modules: Iterable[Path]) -> set[str]:
    return set(run(
        chroot.command(kernel.compiler,
                       ["xargs", "-0", f"{kernel.cross_prefix}nm",
                        "--just-symbols", option],
                       {MOUNT: folder}, MOUNT),
        "list the modules' symbols",
        text="\0".join(str(path.relative_to(folder)) for path in modules)
    ).split())


def _unproven_imports(kernel: Kernel, folder: Path) -> list[str]:
    """What Debian alone exports, it does for modules that guests lack."""
    ours = build.built_modules(folder)
    listed = {line.split()[0] for line in EXPORTS.read_text().splitlines()
              if line and not line.startswith("#")}
    return sorted(
        _symbols(kernel, "--undefined-only", folder, ours)
        - _symbols(kernel, "--defined-only", folder, ours)
        - _symbols(kernel, "--undefined-only", kernel.modules,
                   (kernel.modules / "kernel").rglob("*.ko"))
        - listed)


def check(kernel: Kernel) -> list[Outcome]:
    sparse = " ".join(map(str, tree.program(Path("/sparse"),
                                            "usr/bin/sparse")))
    with cache.build_folder(f"{kernel.folder.name}-sparse") as folder:
        say(f"checking the modules for Linux {kernel.release} with W=1 and "
            "sparse")
        # make repeats no warning, so only a clean build may be built upon.
        clean = folder / "clean"
        if not clean.exists():
            shutil.rmtree(folder)
            folder.mkdir()
        clean.unlink(missing_ok=True)
        output = build.kbuild(kernel, CHECKOUT, folder,
                              ["KBUILD_CHECKSRC=1", f"CHECK={sparse}"],
                              {"/sparse": _sparse()})
        warnings = UNVETTED.sub("", output)
        if not warnings:
            clean.touch()
            build.seed(kernel, folder)
        unproven = _unproven_imports(kernel, folder)
        layers = structure.outcome(
            "no symbol from a layer above",
            structure.upward_symbols(CHECKOUT, kernel, folder))
    return [
        layers,
        Outcome("W=1 and sparse", "fail" if warnings else "pass"),
        Outcome("only mainline's exports", "fail" if unproven else "pass",
                f"no in-tree module imports {', '.join(unproven)}; see "
                f"{EXPORTS.name}" if unproven else "")]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""compile_commands.json, from what Kbuild ran in the chroot."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import CHECKOUT, build
from .kernel import MOUNT, Kernel
from .process import say

TARGET = CHECKOUT / "compile_commands.json"
# What decides how the source reads. clang refuses many of gcc's other flags.
KEPT = ("-D", "-U", "-O", "-std=", "-nostdinc", "-m64", "-fshort-wchar",
        "-funsigned-char", "-fms-extensions", "-fno-PIE", "-fcf-protection")
WARNINGS = ("-Wall", "-Wno-gnu", "-Wno-pointer-sign",
            "-Wno-address-of-packed-member", "-Wno-microsoft-anon-tag")


def _on_host(path: Path, mounts: Mapping[str, Path]) -> Path:
    """The first of the mounts that holds the path counts."""
    inside = next(filter(path.is_relative_to, mounts))
    return mounts[inside] / path.relative_to(inside)


def _flags(saved: Path, kernel: Kernel, folder: Path) -> Iterator[str]:
    """Of the command in one of Kbuild's .cmd files, with the host's paths."""
    target, _, command = saved.read_text().splitlines()[0].partition(":=")
    # Since Linux 6.13, Kbuild works in the module's folder.
    here = kernel.kdir if build.MOUNT in target else build.MOUNT
    mounts = {build.MOUNT: CHECKOUT, MOUNT: kernel.folder,
              "/": kernel.compiler}
    words = iter(shlex.split(command))
    for word in words:
        if word == "-include" or word.startswith("-I"):
            flag = word if word == "-include" else "-I"
            path = Path(here, word.removeprefix(flag) or next(words))
            yield from (flag, str(_on_host(path, mounts)))
            if flag == "-I" and path.is_relative_to(build.MOUNT):
                # Headers that the build makes are only in its own folder.
                yield "-idirafter"
                yield str(folder / path.relative_to(build.MOUNT))
        elif word.startswith(KEPT):
            yield word


def write(kernel: Kernel) -> None:
    entries = []
    with build.built_folder(kernel) as folder:
        for source in sorted(CHECKOUT.glob("drivers/**/*.c")):
            saved = (folder / source.relative_to(CHECKOUT)).with_name(
                f".{source.stem}.o.cmd")
            if saved.exists() and not source.name.endswith(".mod.c"):
                entries.append({
                    "directory": str(CHECKOUT), "file": str(source),
                    "arguments": ["clang", f"--target={kernel.arch.triplet}",
                                  *_flags(saved, kernel, folder),
                                  *WARNINGS, "-c", str(source)]})
    TARGET.write_text(json.dumps(entries, indent=1) + "\n")
    say(f"wrote {TARGET.name}, with {len(entries)} files")

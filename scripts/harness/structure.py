# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The rules of the modules' source that no compiler checks.

Each check takes the top of a checkout, and yields a line for each fault.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import backends, build, chroot
from .kernel import MOUNT, Kernel
from .process import Error, run, say
from .results import Outcome

CORE = Path("drivers/core")
INTERFACE = Path("include/softrnic")
# The folders of the core. Each may use only itself and those after it.
LAYERS = ("control", "verbs", "doorbell", "transport", "sanitizer", "net",
          "queue", "memory", "inject", "device", "proto", "lib", "compat")

COMMENT_OR_STRING = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])(.+?)[">]', re.M)
# In the kernel's style, only a function's brace starts a line.
STATIC_FUNCTION = re.compile(r"^static\b([^;{}=]*)\n\{", re.M)
# A name before a parenthesis, or a macro that makes one, but no attribute.
FUNCTION_NAME = re.compile(
    r"\b(?!__(?:printf|scanf|aligned|section|attribute__)\b)"
    r"([A-Z_]+\(\w+\)|\w+)\(")
TYPE = re.compile(r"\b(struct|union|enum)\b\s*(\w*)\s*$")
# Stands for a kernel-doc comment, once the comments are gone.
DOCUMENTED = "@"


def _sources(top: Path, folder: Path, *suffixes: str) -> list[Path]:
    return sorted(path for path in map(Path, build.sources(top))
                  if path.is_relative_to(folder)
                  and (path.suffix in suffixes or not suffixes))


def _code(path: Path) -> str:
    return COMMENT_OR_STRING.sub(
        lambda found: " " if found[0][0] == "/" else found[0],
        path.read_text())


def _layer(path: Path) -> int | None:
    """The depth of a file of the core; 0 is the top."""
    return next((depth for depth, name in enumerate(LAYERS)
                 if path.is_relative_to(CORE / name)), None)


def _included(top: Path, source: Path, name: str) -> Path | None:
    """The file of the checkout that an include can mean."""
    for folder in source.parent, CORE, CORE.parent, INTERFACE.parent:
        if (top / folder / name).is_file():
            return Path(os.path.normpath(folder / name))
    return None


def _core_includes(top: Path, source: Path, depth: int) -> Iterator[str]:
    for quote, name in INCLUDE.findall(_code(top / source)):
        target = _included(top, source, name)
        if quote == "<" and not (target and target.is_relative_to("drivers")):
            continue
        theirs = None if ".." in name else _layer(CORE / name)
        if theirs is None:
            yield (f'{source} includes {name}, which is not "LAYER/FILE" '
                   f"from {CORE}")
        elif theirs < depth:
            yield f"{source} includes {name}, from a layer above it"


def upward_includes(top: Path) -> Iterator[str]:
    for source in _sources(top, CORE):
        if (depth := _layer(source)) is not None:
            yield from _core_includes(top, source, depth)
        elif source != CORE / "Kbuild":
            yield f"{source} is in none of the layers"
    for source in (*_sources(top, Path("drivers/hw"), ".c", ".h"),
                   *_sources(top, INTERFACE, ".h")):
        for _, name in INCLUDE.findall(_code(top / source)):
            target = _included(top, source, name)
            if target and target.is_relative_to(CORE):
                yield f"{source} includes {name}, which is the core's own"


def upward_symbols(top: Path, kernel: Kernel, folder: Path) -> Iterator[str]:
    """Finds what a declaration hides from the check of the includes."""
    # The folder also has the objects of sources that have since moved.
    objects = [str(path.with_suffix(".o"))
               for path in _sources(top, CORE, ".c")
               if (folder / path).with_suffix(".o").exists()]
    if not objects:
        yield f"{folder} has no object of the core"
        return
    symbols = [line.split()[:3] for line in run(chroot.command(
        kernel.compiler, [f"{kernel.cross_prefix}nm", "--portability",
                          "--print-file-name", "--extern-only", *objects],
        {MOUNT: folder}, MOUNT), "list the core's symbols").splitlines()]
    homes = {name: Path(file[:-1]) for file, name, kind in symbols
             if kind not in "Uvw"}
    for file, name, _ in symbols:
        ours = _layer(Path(file[:-1]))
        theirs = _layer(homes[name]) if name in homes else None
        if ours is not None and theirs is not None and theirs < ours:
            yield f"{file[:-1]} refers to {name}, of {homes[name]} above it"


def repeated_statics(top: Path) -> Iterator[str]:
    """Such names make stack traces and ftrace's filters ambiguous."""
    for module in (CORE, *(folder.relative_to(top)
                           for folder in backends.folders(top).values())):
        files = defaultdict(set)
        for source in _sources(top, module, ".c"):
            for head in STATIC_FUNCTION.findall(_code(top / source)):
                if name := FUNCTION_NAME.search(head):
                    files[name[1]].add(str(source))
        yield from (f"{name}() is in {' and '.join(sorted(found))}"
                    for name, found in files.items() if len(found) > 1)


def _declarations(text: str) -> Iterator[tuple[str, bool]]:
    """Each one at file scope up to its body, and whether it has a body."""
    text = COMMENT_OR_STRING.sub(
        lambda found: DOCUMENTED if re.match(
            r"/\*\*\s+\* (?!DOC:)", found[0]) else " ", text)
    # A macro's comment goes with the macro.
    text = re.sub(rf"(?:{DOCUMENTED}\s*)?^[ \t]*#(?:\\\n|.)*", "", text,
                  flags=re.M)
    # So does a line that only calls a macro.
    text = re.sub(r"^[A-Z_]+\(.*\)[ \t]*$", "", text, flags=re.M)
    depth = 0
    for part, end in re.findall(r"([^;{}]*)([;{}])", text):
        if not depth:
            yield part.strip(), end == "{"
        depth += {"{": 1, "}": -1, ";": 0}[end]


def undocumented(top: Path) -> Iterator[str]:
    for header in _sources(top, INTERFACE, ".h"):
        for head, has_body in _declarations((top / header).read_text()):
            if head.startswith((DOCUMENTED, "static_assert")):
                continue
            if has_body and (found := TYPE.search(head)):
                yield (f"{header}: {found[1]} {found[2] or '{...}'} has no "
                       "kernel-doc comment")
            elif not head.startswith("typedef") and (
                    found := FUNCTION_NAME.search(head)):
                yield f"{header}: {found[1]}() has no kernel-doc comment"


def kernel_doc(top: Path, kernel: Kernel) -> Iterator[str]:
    """The kernel's script judges the comments, but misses absent ones."""
    yield from undocumented(top)
    try:
        run(chroot.command(
            kernel.compiler,
            [kernel.kdir / "scripts/kernel-doc", "-none", "-Wall", "-Werror",
             *_sources(top, INTERFACE, ".h")],
            {MOUNT: kernel.folder, build.MOUNT: top}, build.MOUNT),
            "pass kernel-doc", tail=1000)
    except Error as error:
        yield from str(error).splitlines()[1:]


def outcome(name: str, faults: Iterable[str]) -> Outcome:
    found = list(faults)
    for fault in found:
        say(fault)
    return (Outcome(name, "fail", found[0]) if found
            else Outcome(name, "pass"))

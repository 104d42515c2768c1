# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fault rules in configfs. Only the kernel knows their keys and values."""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import Error, profile, system

ID = r"\w[\w.-]{0,31}"


class Rule:
    def __init__(self, path: Path, rule_id: str) -> None:
        self.id = rule_id
        self.settings = re.split(r"\s*[;\n]\s*",
                                 system.read(path / "rule").strip())
        self.enabled = system.read(path / "enable") == "1"
        self.matches = int(system.read(path / "matches"))
        self.hits = int(system.read(path / "hits"))


def _folder(name: str) -> Path:
    return profile.folder(name) / "faults"


def _in_folder(name: str) -> list[Path]:
    with contextlib.suppress(FileNotFoundError):
        return list(_folder(name).iterdir())
    return []


def _adapter_of(path: Path) -> str:
    """A rule that acts on no adapter waits for the one its folder names."""
    return system.read(path / "adapter") or path.parent.parent.name


def _paths(name: str) -> dict[str, Path]:
    """By id. A renamed adapter may have rules under its earlier names."""
    homes = []
    with contextlib.suppress(FileNotFoundError):
        homes = os.listdir(system.kernel_folder("configfs"))
    found: dict[str, Path] = {}
    for home in sorted(homes, key=lambda each: (each != name, each)):
        for path in _in_folder(home):
            with contextlib.suppress(FileNotFoundError):
                if _adapter_of(path) == name:
                    taken = path.name in found
                    found[f"{home}/{path.name}" if taken else path.name] = path
    return found


def _in_order(rule_ids: Iterable[str]) -> list[str]:
    return sorted(rule_ids, key=lambda each: (len(each), each))


def ids(name: str) -> list[str]:
    return _in_order(_paths(name))


def read_all(name: str) -> list[Rule]:
    paths = _paths(name)
    return [Rule(paths[rule_id], rule_id) for rule_id in _in_order(paths)]


def _make_folder(name: str, wanted: str | None) -> Path:
    if wanted is not None and not re.fullmatch(ID, wanted, re.ASCII):
        raise Error("an id has up to 32 ASCII letters, digits, '_', '.' and "
                    "'-', and starts with neither of the last two")
    taken = ids(name)
    for rule_id in [wanted] if wanted else map(str, itertools.count(1)):
        if rule_id in taken:
            continue
        profile.folder(name).mkdir(exist_ok=True)
        try:
            (_folder(name) / rule_id).mkdir()
            return _folder(name) / rule_id
        except FileExistsError:
            continue
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise Error(f"{name} has {len(_in_folder(name))} rules, which is "
                        "the limit") from None
    if wanted and wanted not in taken:
        raise Error(f"the id {wanted!r} is held by a rule of "
                    f"{_adapter_of(_folder(name) / wanted)}, which was once "
                    f"named {name}")
    raise Error(f"{name} already has a rule {wanted!r}")


def add(name: str, settings: Sequence[str], wanted: str | None) -> Rule:
    for setting in settings:
        if re.search(r"[#;]", setting) or len(setting.splitlines()) != 1:
            raise Error(f"a setting is one KEY=VALUE, not {setting!r}")
    folder = _make_folder(name, wanted)
    try:
        (folder / "rule").write_bytes(os.fsencode("\n".join(settings)))
        (folder / "enable").write_text("1")
    except OSError as error:
        cause = system.read(folder / "error") or str(error)
        _remove(folder)
        raise Error(cause) from None
    return Rule(folder, folder.name)


def _remove(path: Path) -> None:
    """An adapter's folder that held only rules goes with the last one."""
    path.rmdir()
    home = path.parent.parent
    if not _in_folder(home.name) and not system.read(home / "profile"):
        home.rmdir()


def remove(name: str, rule_ids: Sequence[str]) -> None:
    paths = _paths(name)
    for rule_id in rule_ids:
        _remove(paths[rule_id])


def empty_folder(name: str) -> None:
    """Remove the rules under that name, whichever adapter they act on."""
    for path in _in_folder(name):
        _remove(path)


def outlive(name: str) -> bool:
    return bool(ids(name))

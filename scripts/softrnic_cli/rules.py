# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fault rules in configfs. Only the kernel knows their keys and values."""

import contextlib
import errno
import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import Error, profile, system

ID = re.compile(r"\w[\w.-]{0,31}", re.ASCII)


@dataclass
class Rule:
    id: str
    settings: list[str]
    enabled: bool
    matches: int
    hits: int


def _folder(name: str) -> Path:
    return profile.folder(name) / "faults"


def ids(name: str) -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return sorted(os.listdir(_folder(name)),
                      key=lambda each: (len(each), each))
    return []


def read(name: str, rule_id: str) -> Rule:
    def attribute(which: str) -> str:
        return system.read(_folder(name) / rule_id / which)

    return Rule(rule_id, re.split(r"\s*[;\n]\s*", attribute("rule").strip()),
                attribute("enable") == "1", int(attribute("matches")),
                int(attribute("hits")))


def _make_folder(name: str, wanted: str | None) -> Path:
    if wanted is not None and not ID.fullmatch(wanted):
        raise Error("an id has up to 32 ASCII letters, digits, '_', '.' and "
                    "'-', and starts with neither of the last two")
    profile.folder(name).mkdir(exist_ok=True)
    for rule_id in [wanted] if wanted else map(str, itertools.count(1)):
        try:
            (_folder(name) / rule_id).mkdir()
            return _folder(name) / rule_id
        except FileExistsError:
            continue
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            raise Error(f"{name} has {len(ids(name))} rules, which is the "
                        "limit") from None
    raise Error(f"{name} already has a rule {wanted!r}")


def add(name: str, settings: Sequence[str], wanted: str | None) -> str:
    for setting in settings:
        if re.search(r"[#;]", setting) or len(setting.splitlines()) != 1:
            raise Error(f"a setting is one KEY=VALUE, not {setting!r}")
    folder = _make_folder(name, wanted)
    try:
        (folder / "rule").write_bytes(os.fsencode("\n".join(settings)))
        (folder / "enable").write_text("1")
    except OSError as error:
        cause = system.read(folder / "error") or str(error)
        remove(name, [folder.name])
        raise Error(cause) from None
    return folder.name


def remove(name: str, rule_ids: Sequence[str]) -> None:
    """An adapter's folder that held only rules goes with the last one."""
    for rule_id in rule_ids:
        (_folder(name) / rule_id).rmdir()
    if (rule_ids and not ids(name)
            and not system.read(profile.folder(name) / "profile")):
        profile.folder(name).rmdir()


def outlive(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and bool(ids(name))

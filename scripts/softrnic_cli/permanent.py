# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The files that describe permanent adapters, one NAME.conf for each."""

from __future__ import annotations

import contextlib
import io
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import Error, backend
from .plan import NAME, NAME_RULE, Plan, node_count

FOLDER = Path("/etc/softrnic")
SUFFIX = ".conf"
HEADING = "# A permanent adapter; see softrnic(8).\n"
LONGEST_ALTNAME = 127
# The words that the kernel takes in a profile.
SWITCH = {"on": True, "yes": True, "true": True, "1": True,
          "off": False, "no": False, "false": False, "0": False}


def _switch(value: str) -> bool:
    if value.lower() not in SWITCH:
        raise ValueError("it takes yes or no")
    return SWITCH[value.lower()]


def _netdev(value: str) -> str:
    if not re.fullmatch(r"[^\s/:]+", value):
        raise ValueError("it takes the name of one netdev")
    if len(value.encode()) > LONGEST_ALTNAME:
        raise ValueError(f"no netdev's name has over {LONGEST_ALTNAME} bytes")
    return value


def _mac(value: str) -> str:
    digits = re.sub(r"[:.-]", "", value)
    if not re.fullmatch(r"[0-9a-fA-F]{12}", digits):
        raise ValueError("it takes an address such as 52:54:00:12:34:56")
    return bytes.fromhex(digits).hex(":")


def _subnet(value: str) -> str:
    import ipaddress

    with contextlib.suppress(ValueError):
        if (subnet := ipaddress.IPv4Network(value)).prefixlen == 24:
            return str(subnet)
    raise ValueError("it takes an IPv4 /24 such as 198.18.0.0/24")


# Every other key belongs to the profile, which only the kernel can check.
KEYS: dict[str, Callable[[str], Any]] = {
    "backend": backend.proper_name, "netdev": _netdev, "mac": _mac,
    "pair": _switch, "subnet": _subnet, "nodes": node_count}


def _words(line: str) -> list[str]:
    """As in a shell, a "#" inside a word is part of it.

    Only a netdev's name can hold one, though. After any other value it can
    only start a comment, as it does in a profile.
    """
    words = shlex.split(line, comments=True)
    if not "".join(words).lower().startswith("netdev="):
        return words
    rest = io.StringIO(line)
    lexer = shlex.shlex(rest, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    for word in lexer:
        words.append(word)
        if line[rest.tell():].lstrip().startswith("#"):
            break
    return words


def _setting(line: str) -> tuple[str, Any] | None:
    try:
        text = " ".join(_words(line))
    except ValueError:
        raise Error(f"{line!r} has an open quote or escape") from None
    if not text:
        return None
    key, _, value = map(str.strip, text.partition("="))
    key = key.lower().replace("-", "_")
    if not (NAME.fullmatch(key) and value) or re.search(r"[\s;,].*=", value):
        raise Error(f"{line!r} is not one KEY=VALUE")
    try:
        return key, KEYS.get(key, str.lower)(value)
    except ValueError as error:
        raise Error(f"{key} cannot be {value!r}; {error}") from None


def _settings(text: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        try:
            if not line.startswith(";") and (setting := _setting(line)):
                yield setting
        except Error as error:
            raise Error(f"line {number}: {error}") from None


def read(path: Path) -> Plan:
    """Errors leave it to the caller to name the file."""
    if not NAME.fullmatch(path.stem):
        raise Error(f"the file's name is the adapter's, and {NAME_RULE}")
    try:
        found = dict(_settings(path.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise Error(f"byte {error.start} is not UTF-8; save the file in that "
                    "encoding") from None
    if not found:
        raise Error("it has no settings; for the defaults, write "
                    f"backend={backend.DEFAULT}")
    own = {key: found.pop(key) for key in KEYS if key in found}
    plan = Plan(path.stem, permanent=True, **own,
                settings=[f"{key}={value}" for key, value in found.items()])
    if plan.netdev and (plan.pair or plan.subnet):
        raise Error("pair and subnet are for a private link, and cannot go "
                    "with netdev")
    if plan.nodes and (plan.netdev or plan.pair):
        raise Error("nodes cannot go with netdev or pair")
    if plan.mac and not plan.netdev:
        raise Error("mac needs a netdev line")
    return plan


def lines(plan: Plan) -> list[str]:
    own = {key: getattr(plan, key) for key in KEYS}
    return [*(f"{key}={'yes' if value is True else shlex.quote(str(value))}"
              for key, value in own.items() if value),
            *map(str.strip, plan.settings)]


def save(plan: Plan) -> Path:
    path = FOLDER / f"{plan.name}{SUFFIX}"
    draft = path.with_suffix(".draft")
    FOLDER.mkdir(exist_ok=True)
    draft.write_text(HEADING + "".join(f"{line}\n" for line in lines(plan)),
                     "utf-8")
    draft.replace(path)
    return path


def files() -> list[Path]:
    """Without the backups and lock files of editors."""
    return sorted(path for path in FOLDER.glob("*")
                  if path.suffix.lower() == SUFFIX and path.name[0] != ".")


def readable() -> dict[Path, Plan]:
    """A damaged file is for "restore" to report, and stops nothing else."""
    plans = {}
    for path in files():
        with contextlib.suppress(Error, OSError):
            plans[path] = read(path)
    return plans


def holders() -> dict[str, Path]:
    """The file that lays claim to each name."""
    return {**{name: path for path, plan in readable().items()
               for name in plan.names()},
            **{path.stem: path for path in files()}}

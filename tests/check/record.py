# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The record of a check, and the differences between two."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness.process import Error
from harness.results import RESULT

FORMAT = 1
ABSENT = "(absent)"
FACT = re.compile(r"# (\S+) = (.*)")

Section = dict[str, str]


@dataclass(frozen=True)
class Record:
    setup: Section = field(default_factory=dict)
    behaviour: Section = field(default_factory=dict)
    tests: Section = field(default_factory=dict)
    speed: Section = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"format": FORMAT, **asdict(self)},
                                   indent=1) + "\n")


def load(path: Path) -> Record:
    try:
        sections = json.loads(path.read_bytes())
        if sections["format"] != FORMAT:
            raise Error(f"{str(path)!r} has format {sections['format']!r}, "
                        f"and this program reads format {FORMAT}")
        return Record(**{
            name: {key: str(value) for key, value in sections[name].items()}
            for name in asdict(Record())})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Error(f"{str(path)!r} is not a record of make check: "
                    f"{error!r}") from None


def facts(ktap: str) -> Section:
    """What tools/behaviour has printed, under the names of its cases."""
    found: Section = {}
    pending: Section = {}
    for line in ktap.splitlines():
        if fact := FACT.fullmatch(line):
            pending[fact[1]] = fact[2]
        elif result := RESULT.fullmatch(line):
            found |= {f"{result[3]}.{key}": pending[key] for key in pending}
            if result[2] or result[4]:
                found[result[3]] = result[4] or "could not be observed"
            pending = {}
    return found


def differences(first: Section, second: Section
                ) -> Iterator[tuple[str, str, str]]:
    for key in sorted(first.keys() | second.keys()):
        if first.get(key) != second.get(key):
            yield key, first.get(key, ABSENT), second.get(key, ABSENT)

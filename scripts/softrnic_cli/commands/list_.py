# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""show all softrnic adapters, however they were made"""

import argparse
from dataclasses import asdict, dataclass

from .. import adapter, namespace, output, record

EXAMPLES = """\
  softrnic list
  softrnic list --json | jq -r '.[].name'
"""

HEADER = ("name", "backend", "state", "netdev", "namespace", "from-up",
          "addresses", "management")


@dataclass
class Entry:
    name: str
    backend: str
    state: str
    netdev: str
    namespace: str | None
    from_up: bool
    gids: dict[str, int]
    management: str | None

    def row(self) -> list[str]:
        addresses = [address for address in self.gids
                     if not address.startswith("fe80:")]
        return [self.name, self.backend, self.state, self.netdev,
                self.namespace or "-", "yes" if self.from_up else "no",
                " ".join(addresses) or "-", self.management or "-"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def _entry(name: str, from_up: bool) -> Entry:
    management, inode = adapter.management(name) or (None, None)
    return Entry(name, adapter.backend_of(name), adapter.state(name),
                 adapter.netdev(name),
                 namespace.name_of(inode) if inode else None, from_up,
                 adapter.gids(name), management)


def run(given: argparse.Namespace) -> None:
    identities = adapter.identities()
    from_up = {name for each in record.load_all()
               for name in each.adapters(identities)}
    entries = [_entry(name, name in from_up) for name in adapter.names()]
    output.show(given.json, list(map(asdict, entries)),
                output.table([HEADER, *map(Entry.row, entries)]) if entries
                else ["No adapters; 'softrnic up' makes one."])

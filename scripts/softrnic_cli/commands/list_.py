# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""show all softrnic adapters, however they were made"""

import argparse

from .. import adapter, namespace, output, record

EXAMPLES = """\
  softrnic list
  softrnic list --json | jq -r '.[].name'
"""

HEADER = ("name", "backend", "state", "netdev", "namespace", "from-up",
          "addresses", "management")


class Entry:
    def __init__(self, name: str, from_up: bool) -> None:
        management, inode = adapter.management(name) or (None, None)
        self.name = name
        self.backend = adapter.backend_of(name)
        self.state = adapter.state(name)
        self.netdev = adapter.netdev(name)
        self.namespace = namespace.name_of(inode) if inode else None
        self.from_up = from_up
        self.gids = adapter.gids(name)
        self.management = management

    def row(self) -> list[str]:
        addresses = [address for address in self.gids
                     if not address.startswith("fe80:")]
        return [self.name, self.backend, self.state, self.netdev,
                self.namespace or "-", "yes" if self.from_up else "no",
                " ".join(addresses) or "-", self.management or "-"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(given: argparse.Namespace) -> None:
    records = record.load_all()
    identities = adapter.identities() if records else {}
    from_up = {name for each in records for name in each.adapters(identities)}
    entries = [Entry(name, name in from_up) for name in adapter.names()]
    output.show(given.json, list(map(vars, entries)),
                output.table([HEADER, *map(Entry.row, entries)]) if entries
                else ["No adapters; 'softrnic up' makes one."])

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What each "up" made, kept until reboot so that "down" removes just that."""

from __future__ import annotations

import contextlib
from pathlib import Path

from . import Error, adapter, namespace, system
from .lock import FOLDER


class Record:
    def __init__(self, names: list[str], label: str | None = None,
                 **saved: object) -> None:
        self.names = names
        self.label = label  # as given to --name
        # By name: adapter.identities(), and the inode of the netdev's
        # namespace.
        self.identities: dict[str, str] = {}
        self.homes: dict[str, int] = {}
        self.profiles: list[str] = []
        self.namespaces: list[str] = []
        # The private link.
        self.netdevs: list[str] = []
        self.macs: list[str] = []
        self.subnet: str | None = None
        # The host name of each node, in the order of the adapters.
        self.hosts: list[str] = []
        vars(self).update(saved)

    @property
    def _path(self) -> Path:
        return FOLDER / f"{self.names[0]}.json"

    def save(self) -> None:
        import json

        draft = FOLDER / "draft"
        draft.write_text(json.dumps(vars(self)))
        draft.chmod(0o644)
        draft.replace(self._path)

    def adapters(self, identities: dict[str, str]) -> dict[str, str]:
        """The first name of each surviving adapter, by its present one."""
        first = {identity: name for name, identity in self.identities.items()}
        return {name: first[identity] for name, identity in identities.items()
                if identity in first}

    def undo(self) -> None:
        """Remove what is left. After a failure, it can be run again."""
        from . import network, nodes, profile, rules

        surviving = self.adapters(adapter.identities())
        for name in surviving:
            # Only while it exists do rules under an earlier name lead to it.
            rules.remove(name, rules.ids(name))
            system.run("rdma", "link", "delete", name)
        for name in self.profiles:
            rules.empty_folder(name)
        for inode in set(self.homes.values()) if self.macs else ():
            if home := namespace.find(inode):
                network.delete_veth(self.macs, home)
        for name in self.namespaces:
            namespace.delete(name)
        for host in self.hosts:
            nodes.forget(host)
        for name in self.profiles:
            with contextlib.suppress(FileNotFoundError):
                profile.folder(name).rmdir()
        self._path.unlink(missing_ok=True)


def load_all() -> list[Record]:
    records = []
    for path in sorted(FOLDER.glob("*.json")):
        import json

        try:
            records.append(Record(**json.loads(path.read_bytes())))
        except FileNotFoundError:
            pass  # "list" takes no lock
        except (TypeError, ValueError) as error:
            raise Error(f"{path} is damaged ({error}); remove it") from None
    return records

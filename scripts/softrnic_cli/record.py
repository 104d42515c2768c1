# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What each "up" made, kept until reboot so that "down" removes just that."""

import contextlib
import fcntl
import json
import os
import signal
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import Error, adapter, namespace, network, profile, rules, system

FOLDER = Path("/run/softrnic")
SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


@dataclass
class Record:
    names: list[str]
    label: str | None = None  # as given to --name
    # By name: adapter.identities() and the inode of the netdev's namespace.
    identities: dict[str, str] = field(default_factory=dict)
    homes: dict[str, int] = field(default_factory=dict)
    profiles: list[str] = field(default_factory=list)
    namespaces: list[str] = field(default_factory=list)
    # The private link.
    netdevs: list[str] = field(default_factory=list)
    macs: list[str] = field(default_factory=list)
    subnet: str | None = None

    @property
    def _path(self) -> Path:
        return FOLDER / f"{self.names[0]}.json"

    def save(self) -> None:
        draft = FOLDER / "draft"
        draft.write_text(json.dumps(asdict(self)))
        draft.chmod(0o644)
        draft.replace(self._path)

    def adapters(self, identities: dict[str, str]) -> dict[str, str]:
        """The first name of each surviving adapter, by its present one."""
        first = {identity: name for name, identity in self.identities.items()}
        return {name: first[identity] for name, identity in identities.items()
                if identity in first}

    def undo(self) -> None:
        """Remove what is left. After a failure, it can be run again."""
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
        for name in self.profiles:
            with contextlib.suppress(FileNotFoundError):
                profile.folder(name).rmdir()
        self._path.unlink(missing_ok=True)


def load_all() -> list[Record]:
    records = []
    for path in sorted(FOLDER.glob("*.json")):
        try:
            records.append(Record(**json.loads(path.read_bytes())))
        except FileNotFoundError:
            pass  # "list" takes no lock
        except (TypeError, ValueError) as error:
            raise Error(f"{path} is damaged ({error}); remove it") from None
    return records


@contextlib.contextmanager
def changing() -> Iterator[None]:
    """Keep other runs out, and hold signals back so that no step is cut."""
    FOLDER.mkdir(exist_ok=True)
    FOLDER.chmod(0o755)
    lock = os.open(FOLDER / "lock", os.O_CREAT | os.O_WRONLY, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        os.close(lock)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def check_signals() -> None:
    if any(signal.getsignal(number) != signal.SIG_IGN
           for number in signal.sigpending() & SIGNALS):
        raise Error("interrupted")

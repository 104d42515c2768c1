# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The adapters that a column of the table runs on."""

import contextlib
import ipaddress
import time
from dataclasses import dataclass
from pathlib import Path

from commands import sh, wait_for


@dataclass(frozen=True)
class End:
    device: str
    netdev: str
    ipv4: str
    ipv6: str
    namespace: str = ""

    def command(self, words):
        enter = ["nsenter", f"--net=/run/netns/{self.namespace}"]
        return (enter if self.namespace else []) + [str(w) for w in words]

    def gid_index(self, address=None, kind="RoCE v2"):
        """None if the table has no such entry."""
        wanted = ipaddress.ip_address(address or f"::ffff:{self.ipv4}")
        port = Path("/sys/class/infiniband", self.device, "ports/1")
        for index in map(str, range(16)):
            # Unused entries cannot be read.
            with contextlib.suppress(OSError):
                gid = (port / "gids" / index).read_text().strip()
                found = (port / "gid_attrs/types" / index).read_text()
                if ipaddress.ip_address(gid) == wanted and kind in found:
                    return int(index)
        return None


@dataclass(frozen=True)
class Rig:
    backend: str
    server: End
    client: End

    @property
    def wire(self):
        return self.server != self.client


def _ends(number):
    """Rigs of different numbers can exist at once."""
    def end(side, namespace):
        index, host = 2 * number + side, 16 * number + side + 1
        return End(f"sim{index}", f"net{index}", f"192.0.2.{host}",
                   f"2001:db8:{number}::{host}", namespace)

    return end(0, ""), end(1, f"far{number}")


def add_device(backend, end):
    sh(*end.command(["ip", "-batch", "-"]), text=f"""
        link set lo up
        link set {end.netdev} up
        address add {end.ipv4}/28 dev {end.netdev}
        address add {end.ipv6}/64 dev {end.netdev} nodad
    """)
    link_type = backend if backend == "rxe" else f"softrnic_{backend}"
    sh(*end.command(["rdma", "link", "add", end.device, "type", link_type,
                     "netdev", end.netdev]))


@contextlib.contextmanager
def rig(backend, wire, number=0):
    """One adapter that talks to itself, or two in different namespaces."""
    near, far = _ends(number)
    ends = [near, far] if wire else [near]
    sh("ip", "netns", "add", far.namespace)
    sh("ip", "link", "add", near.netdev, "mtu", 9000, "type", "veth",
       "peer", "name", far.netdev, "mtu", 9000, "netns", far.namespace)
    sh("ip", "-n", far.namespace, "link", "set", far.netdev, "up")
    for end in ends:
        add_device(backend, end)
    for end in ends:
        wait_for(lambda: None not in (end.gid_index(),
                                      end.gid_index(end.ipv6)), "the GIDs")
    # Link-local addresses are unusable until duplicate detection ends.
    while sh("ip", "address", "show", "dev", near.netdev, "tentative"):
        time.sleep(0.2)
    yield Rig(backend, near, ends[-1])
    for end in ends:
        sh("rdma", "link", "delete", end.device)
    sh("ip", "link", "delete", near.netdev)
    sh("ip", "netns", "delete", far.namespace)

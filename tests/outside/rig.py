# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The adapters that a column of the table runs on."""

import contextlib
import ipaddress
import time
from dataclasses import dataclass
from pathlib import Path

from commands import sh, wait_for

LINK_TYPES = {"mlx5": "softrnic_mlx5", "mlx4": "softrnic_mlx4",
              "bnxt": "softrnic_bnxt", "mana": "softrnic_mana", "rxe": "rxe"}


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
    quick: bool

    @property
    def wire(self):
        return self.server != self.client


NEAR = End("sim0", "net0", "192.0.2.1", "2001:db8::1")
FAR = End("sim1", "net1", "192.0.2.2", "2001:db8::2", "far")


def _add(backend, end):
    sh(*end.command(["ip", "-batch", "-"]), text=f"""
        link set lo up
        link set {end.netdev} up
        address add {end.ipv4}/24 dev {end.netdev}
        address add {end.ipv6}/64 dev {end.netdev} nodad
    """)
    sh(*end.command(["rdma", "link", "add", end.device, "type",
                     LINK_TYPES[backend], "netdev", end.netdev]))


@contextlib.contextmanager
def rig(backend, wire, quick):
    """One adapter that talks to itself, or two in different namespaces."""
    ends = [NEAR, FAR] if wire else [NEAR]
    sh("ip", "-batch", "-", text="""
        netns add far
        link add net0 mtu 9000 type veth peer name net1 mtu 9000 netns far
    """)
    sh("ip", "-n", "far", "link", "set", "net1", "up")
    for end in ends:
        _add(backend, end)
    for end in ends:
        wait_for(lambda: None not in (end.gid_index(),
                                      end.gid_index(end.ipv6)), "the GIDs")
    # Link-local addresses are unusable until duplicate detection ends.
    while sh("ip", "address", "show", "dev", "net0", "tentative"):
        time.sleep(0.2)
    yield Rig(backend, NEAR, ends[-1], quick)
    for end in ends:
        sh("rdma", "link", "delete", end.device)
    sh("ip", "-batch", "-", text="link delete net0\nnetns delete far\n")

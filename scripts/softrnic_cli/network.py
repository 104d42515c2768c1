# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Netdevs and addresses: private links, and checks on the user's own."""

from __future__ import annotations

import ipaddress
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import Error, system

MTU = "9000"
# The first is set aside for benchmarks, but some proxies route all of it.
POOLS = ("198.18.0.0/15", "172.31.0.0/16", "10.213.0.0/16")
# Anything as short stands for a default route; VPNs use two halves.
DEFAULT_PREFIX = 7
NO_IPV6 = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
NETDEVS = Path("/sys/class/net")


class NotYet(Error):
    """A netdev is not as wanted, and waiting may help."""


def links(namespace: Path | None = None) -> list[Any]:
    return list(system.query("ip", "-details", "link", "show",
                             namespace=namespace))


def _is_vlan(link: Any) -> bool:
    return bool(link.get("linkinfo", {}).get("info_kind") == "vlan")


def _below_vlans(link: Any, named: dict[str, Any]) -> str:
    """A netdev in another namespace has no name here."""
    while link and _is_vlan(link):
        link = named.get(link.get("link"))
    return repr(link["ifname"]) if link else "its parent in another namespace"


def ethernet_link(typed: str, any_case: bool = False) -> Any:
    found = links()
    named = {name: link for link in found
             for name in (link["ifname"], *link.get("altnames", ()))}
    alike = [name for name in named if name.lower() == typed.lower()]
    link = named.get(alike[0] if any_case and len(alike) == 1 else typed)
    if not link:
        ethernet = [each["ifname"] for each in found
                    if each["link_type"] == "ether" and not _is_vlan(each)]
        raise NotYet(f"there is no netdev {typed!r}; "
                     + (f"choose from: {', '.join(ethernet)}" if ethernet else
                        "name none to get a private link"))
    if link["link_type"] != "ether":
        raise Error(f"{typed!r} is not an Ethernet device; name no netdev to "
                    "get a private link")
    if _is_vlan(link):
        raise Error(f"{typed!r} is a VLAN netdev, which gets no IP GID; use "
                    f"{_below_vlans(link, named)}, whose adapter also has the "
                    "VLAN's addresses")
    return link


def usable_link(typed: str) -> Any:
    """The user's netdev, which is never changed."""
    link = ethernet_link(typed)
    if "UP" not in link["flags"]:
        raise Error(f"{typed!r} is down; bring it up with 'ip link set'")
    if "LOWER_UP" not in link["flags"]:
        raise Error(f"{typed!r} has no carrier")
    return link


def rdma_devices() -> dict[str, str]:
    """The RDMA device on each netdev that carries one."""
    if not any(Path("/sys/class/infiniband").glob("*")):
        return {}
    return {link["netdev"]: link["ifname"]
            for link in system.query("rdma", "link", "show")
            if "netdev" in link}


def _stacked(netdev: str, direction: str) -> Iterator[str]:
    for path in (NETDEVS / netdev).glob(f"{direction}_*"):
        yield (name := path.name.partition("_")[2])
        yield from _stacked(name, direction)


def check_free(netdev: str, devices: Mapping[str, str]) -> None:
    """Foretell the kernel's answer, given the RDMA device on each netdev."""
    for name in (netdev, *_stacked(netdev, "upper"),
                 *_stacked(netdev, "lower")):
        if name in devices:
            where = "" if name == netdev else f", stacked with {netdev},"
            raise Error(f"{name}{where} already carries a RoCE device, "
                        f"{devices[name]}")
    if (NETDEVS / netdev / "device/infiniband").exists():
        raise Error(f"{netdev} is a port of an RDMA card")


def addresses(netdev: str, namespace: Path | None) -> list[str]:
    """The first address of each IP version that a peer could connect to."""
    first: dict[str, str] = {}
    link, = system.query("ip", "address", "show", "dev", netdev,
                         namespace=namespace)
    for address in link["addr_info"]:
        if address["scope"] == "global" and not address.get("dadfailed"):
            first.setdefault(address["family"], address["local"])
    return list(first.values())


def free_netdev_names(taken: Iterable[str]) -> tuple[str, str]:
    used = {*taken, *(link["ifname"] for link in links())}
    pairs = ((f"srn{n}a", f"srn{n}b") for n in itertools.count())
    return next(pair for pair in pairs if used.isdisjoint(pair))


def free_subnet(taken: Iterable[str], wanted: str | None) -> str:
    """A /24 that overlaps no route or address of this namespace."""
    routes = system.query("ip", "-4", "route", "show", "table", "all")
    prefixes = [route["dst"] for route in routes if route["dst"] != "default"]
    prefixes += [f"{address['local']}/{address['prefixlen']}"
                 for link in system.query("ip", "-4", "address", "show")
                 for address in link.get("addr_info", ())]
    used = [ipaddress.IPv4Network(prefix, strict=False)
            for prefix in (*prefixes, *taken)]
    used = [each for each in used if each.prefixlen > DEFAULT_PREFIX]
    for pool in map(ipaddress.IPv4Network, [wanted] if wanted else POOLS):
        for subnet in pool.subnets(new_prefix=24):
            if not any(map(subnet.overlaps, used)):
                return str(subnet)
    if wanted:
        raise Error(f"the subnet {wanted} is in use; choose another")
    raise Error(f"all of {', '.join(POOLS)} is in use; make a link yourself "
                "and name it with --netdev")


def draw_addresses(seed: bytes, ends: int = 2) -> tuple[list[str], str]:
    """A private link's MAC addresses and its unique local IPv6 subnet.

    These need no search to clash with nothing.
    """
    import hashlib

    near, far, site, *more = (hashlib.shake_128(bytes([part]) + seed).digest(5)
                              for part in range(ends + 1))
    return ([(b"\x02" + end).hex(":") for end in (near, far, *more)],
            str(ipaddress.IPv6Network((b"\xfd" + site + bytes(10), 64))))


def add_veth(names: Sequence[str], macs: Sequence[str],
             namespaces: Sequence[str | None]) -> None:
    near, far = ([name, "address", mac, "mtu", MTU,
                  *(["netns", namespace] if namespace else [])]
                 for name, mac, namespace in zip(names, macs, namespaces))
    system.run("ip", "link", "add", *near, "type", "veth", "peer", "name",
               *far)


def add_switch(switch: Path, netdev: str, macs: Mapping[str, str]) -> None:
    """A bridge, with a netdev that has the address in each namespace."""
    lines = [f"link add switch up mtu {MTU} type bridge mcast_snooping 0"]
    for port, (namespace, mac) in enumerate(macs.items()):
        lines += [f"link add port{port} mtu {MTU} type veth peer name "
                  f"{netdev} address {mac} mtu {MTU} netns {namespace}",
                  f"link set port{port} master switch up"]
    system.run("ip", "-batch", "-", namespace=switch,
               text="".join(f"{line}\n" for line in lines))


def _link_local(mac: str) -> str:
    """The address that is also the adapter's first GID."""
    a, b, c, d, e, f = bytes.fromhex(mac.replace(":", ""))
    return str(ipaddress.IPv6Address(
        b"\xfe\x80" + bytes(6) + bytes([a ^ 2, b, c, 0xff, 0xfe, d, e, f])))


def bring_up(netdev: str, mac: str, subnets: Sequence[str], host: int,
             namespace: Path | None) -> None:
    """Give the netdev address number "host" of each subnet."""
    lines = ["link set lo up"] if namespace else []
    wanted = [f"{subnet[host]}/{subnet.prefixlen}"
              for subnet in map(ipaddress.ip_network, subnets)]
    if NO_IPV6.exists() and system.read(NO_IPV6) == "0":
        # Duplicate detection would hold neighbour discovery up for seconds.
        lines.append(f"link set {netdev} addrgenmode none")
        wanted += [f"{_link_local(mac)}/64"] if subnets else []
    else:
        wanted = [address for address in wanted if ":" not in address]
    lines.append(f"link set {netdev} up")
    lines += [f"address add {address} dev {netdev}"
              + (" nodad" if ":" in address else "") for address in wanted]
    system.run("ip", "-batch", "-", namespace=namespace,
               text="".join(f"{line}\n" for line in lines))


def delete_veth(macs: Sequence[str], namespace: Path) -> None:
    """By address: a name could be somebody else's by now."""
    for link in links(namespace):
        if (link.get("address") in macs
                and link.get("linkinfo", {}).get("info_kind") == "veth"):
            system.run("ip", "link", "delete", "dev", link["ifname"],
                       namespace=namespace)
            return

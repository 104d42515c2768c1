# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Carries out a plan, recording each step so that it can be undone."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import (Error, adapter, backend, lock, namespace, network, nodes,
               output, permanent, profile, record, system)
from .plan import NAME, NAME_RULE, Plan
from .record import Record

WAIT_SECONDS = 20


class Made:
    def __init__(self, name: str, backend: str, netdev: str) -> None:
        self.name = name
        self.backend = backend
        self.netdev = netdev
        self.namespace: str | None = None
        self.profile = False
        self.gids: dict[str, int] = {}
        self.host: str | None = None

    @property
    def home(self) -> Path | None:
        return namespace.NAMED / self.namespace if self.namespace else None

    def headline(self) -> str:
        return (f"{self.name} ({self.backend}) is up on {self.netdev}"
                + (f" of {self.host}" if self.host else "")
                + (f" in namespace {self.namespace}" if self.namespace else "")
                + (", with a profile" if self.profile else ""))


def _obstacle(name: str, plan: Plan, records: Sequence[Record]) -> str | None:
    if not NAME.fullmatch(name):
        return NAME_RULE
    if name in adapter.device_names():
        return "an RDMA device has that name"
    if any(name in (*each.names, each.label) for each in records):
        return f"an earlier 'up' holds that name; run 'softrnic down {name}'"
    if plan.namespaces and (namespace.NAMED
                            / (namespace.PREFIX + name)).exists():
        return f"the namespace {namespace.PREFIX}{name} exists"
    if not profile.exists(name):
        return None
    # A profile of the user's own applies only when asked for by name.
    theirs = profile.MOUNTED / name
    if plan.permanent:
        return f"the profile {theirs} would not last past a reboot; remove it"
    if plan.settings or plan.name is None:
        return (f"--set would overwrite {theirs}; remove that profile, or "
                "leave --set out to use it")
    return None


def _choose_names(plan: Plan, records: Sequence[Record]) -> list[str]:
    if plan.name is None:
        held = permanent.holders()
        free = (name for name in map("sim{}".format, itertools.count())
                if name not in held and not _obstacle(name, plan, records))
        return list(itertools.islice(free, plan.namespaces or 1))
    for name in (plan.name, *plan.names()):
        if obstacle := _obstacle(name, plan, records):
            raise Error(f"cannot make {name!r}: {obstacle}")
    return plan.names()


def _check_sharing(in_namespaces: bool) -> None:
    # Asking would load ib_core, and only root may look at init's namespace.
    if not (backend.LOADED / "ib_core").exists():
        return
    if in_namespaces or not (os.geteuid() or namespace.is_initial()):
        if "netns exclusive" in system.run("rdma", "system", "show"):
            raise Error("adapters in namespaces need 'rdma system set netns "
                        "shared', and this system is set to exclusive")


def _add_profiles(own: Record, text: bytes) -> None:
    for name in own.names:
        profile.folder(name).mkdir()
        own.profiles.append(name)
        own.save()
        profile.write(name, text)


def _add_namespaces(own: Record, made: Sequence[Made]) -> None:
    for each in made:
        each.namespace = namespace.PREFIX + each.name
        own.namespaces.append(each.namespace)
        own.save()
        own.homes[each.name] = namespace.add(each.namespace)


def _choose_subnet(plan: Plan, others: Sequence[Record]) -> str:
    taken = [other.subnet for other in others]
    if not plan.subnet:
        taken += [other.subnet for other in permanent.readable().values()]
    return network.free_subnet(filter(None, taken), plan.subnet)


def _seed(own: Record, plan: Plan) -> bytes:
    """A GUID follows from the MAC address, so the name must settle that."""
    return own.names[0].encode() if plan.permanent else os.urandom(16)


def _add_link(own: Record, made: Sequence[Made], plan: Plan,
              others: Sequence[Record]) -> None:
    """A veth pair. With one adapter, the far end only gives it a carrier."""
    own.netdevs = list(network.free_netdev_names(
        name for other in others for name in other.netdevs))
    own.macs, ipv6_subnet = network.draw_addresses(_seed(own, plan))
    own.save()
    network.add_veth(own.netdevs, own.macs,
                     [made[0].namespace, made[-1].namespace])
    subnets = list(filter(None, (own.subnet, ipv6_subnet)))
    for end, (netdev, mac) in enumerate(zip(own.netdevs, own.macs)):
        if end < len(made):
            made[end].netdev = netdev
            network.bring_up(netdev, mac, subnets, end + 1, made[end].home)
        else:
            network.bring_up(netdev, mac, [], 0, None)


def _add_nodes(own: Record, made: Sequence[Made], plan: Plan,
               others: Sequence[Record]) -> None:
    """The switch has its own namespace, away from this machine's firewall."""
    macs, ipv6_subnet = network.draw_addresses(_seed(own, plan), len(made))
    homes = dict(zip(own.namespaces, macs))
    # No adapter's name has a "+".
    switch = f"{made[0].namespace}+switch"
    own.namespaces.append(switch)
    own.hosts = nodes.free_names(
        len(made), [host for other in others for host in other.hosts])
    own.save()
    namespace.add(switch)
    network.add_switch(namespace.NAMED / switch, nodes.NETDEV, homes)
    subnets = list(filter(None, (own.subnet, ipv6_subnet)))
    for index, each in enumerate(made):
        each.netdev, each.host = nodes.NETDEV, own.hosts[index]
        network.bring_up(each.netdev, macs[index], subnets, index + 1,
                         each.home)
    nodes.describe(own.hosts, subnets[0])


def _add_adapter(own: Record, made: Made) -> None:
    made.profile = profile.folder(made.name).exists()
    with system.kernel_explains():
        system.run("rdma", "link", "add", made.name, "type",
                   backend.PREFIX + made.backend, "netdev", made.netdev,
                   namespace=made.home)
    own.identities[made.name] = adapter.identities().get(made.name, "")
    own.save()


def _wait_until_usable(made: Made) -> None:
    """The RDMA core fills the GID table from a work queue."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        lock.check_signals()
        wanted = network.addresses(made.netdev, made.home)
        gids, state = adapter.gids(made.name), adapter.state(made.name)
        missing = [address for address in wanted if address not in gids]
        if state == "active" and not missing:
            made.gids = {address: gids[address] for address in wanted}
            return
        if time.monotonic() > deadline:
            raise Error(f"after {WAIT_SECONDS} s, {made.name} " + (
                f"has no GID for {missing[0]}" if state == "active"
                else f"is {state or 'gone'}"))
        time.sleep(0.05)


def _build(own: Record, made: Sequence[Made], plan: Plan,
           others: Sequence[Record]) -> None:
    if plan.settings:
        _add_profiles(own, profile.compose(plan.backend, plan.settings))
    if plan.namespaces:
        _add_namespaces(own, made)
    else:
        own.homes[made[0].name] = namespace.current()
    if plan.nodes:
        _add_nodes(own, made, plan, others)
    elif not plan.netdev:
        _add_link(own, made, plan, others)
    for each in made:
        _add_adapter(own, each)


def check(plan: Plan, others: Sequence[Record], old: Record | None = None,
          dry_run: bool = False) -> Record:
    """Refuse what cannot be made, and choose the names and the subnet.

    This only loads modules, and in a dry run not even that. The plan may keep
    what "old" holds, as if that had been undone.
    """
    backend.load(plan.backend, dry_run)
    _check_sharing(bool(plan.namespaces))
    own = Record(old.names if old else _choose_names(plan, others), plan.name)
    profile.compose(plan.backend, plan.settings)
    if plan.netdev:
        return own
    if old and old.subnet and plan.subnet in (None, old.subnet):
        own.subnet = old.subnet
    else:
        own.subnet = _choose_subnet(plan, others)
    return own


@contextlib.contextmanager
def adapters(plan: Plan,
             wait: bool = True) -> Iterator[tuple[list[Made], Record]]:
    """Within lock.changing(). A failure in the body also undoes it all."""
    others = record.load_all()
    own = check(plan, others)
    made = [Made(name, plan.backend, plan.netdev or "") for name in own.names]
    try:
        _build(own, made, plan, others)
        for each in made if wait else ():
            _wait_until_usable(each)
        lock.check_signals()
        yield made, own
    except BaseException:
        try:
            own.undo()
        except (Error, OSError) as error:
            output.warn(f"{error}; 'softrnic down' will remove what is left")
        raise

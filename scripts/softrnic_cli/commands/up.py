# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make a working adapter, or a pair, and say what to try next"""

import argparse
import itertools
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .. import (Error, adapter, backend, namespace, network, output, profile,
                record, system)
from ..record import Record

EXAMPLES = """\
  sudo softrnic up
  sudo softrnic up --pair
  sudo softrnic up mlx5 --name lab --netdev eth0
  sudo softrnic up --set odp=off --set max_mr_size=64M

'softrnic caps' shows an adapter's keys, and a wrong key lists them all.
"""

NAME = re.compile(r"\w[\w.-]{0,62}", re.ASCII)
NAMESPACE_PREFIX = "softrnic-"
WAIT_SECONDS = 20


@dataclass
class Made:
    name: str
    backend: str
    netdev: str = ""
    namespace: str | None = None
    profile: bool = False
    gids: dict[str, int] = field(default_factory=dict)

    @property
    def home(self) -> Path | None:
        return namespace.NAMED / self.namespace if self.namespace else None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backend", nargs="?", default=backend.DEFAULT,
                        metavar="BACKEND",
                        help="the card to emulate (default: %(default)s)")
    parser.add_argument("--name", help="default: the first free simN; "
                        "a pair becomes NAME0 and NAME1")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--netdev", metavar="DEV",
                       help="use this netdev, not a new private link")
    where.add_argument("--pair", action="store_true",
                       help="make two adapters, each in a new namespace")
    parser.add_argument("--set", action="append", default=[],
                        metavar="KEY=VALUE",
                        help="turn a feature on or off, or lower a limit")


def _obstacle(name: str, given: argparse.Namespace,
              records: Sequence[Record]) -> str | None:
    if not NAME.fullmatch(name):
        return ("a name has up to 63 ASCII letters, digits, '_', '.' and '-', "
                "and starts with neither of the last two")
    if name in adapter.device_names():
        return "an RDMA device has that name"
    if any(name in (*each.names, each.label) for each in records):
        return f"an earlier 'up' holds that name; run 'softrnic down {name}'"
    if given.pair and (namespace.NAMED / (NAMESPACE_PREFIX + name)).exists():
        return f"the namespace {NAMESPACE_PREFIX}{name} exists"
    # A profile of the user's own applies only when asked for by name.
    if (given.set or given.name is None) and profile.folder(name).exists():
        return (f"--set would overwrite /sys/kernel/config/softrnic/{name}; "
                "remove that profile, or leave --set out to use it")
    return None


def _choose_names(given: argparse.Namespace,
                  records: Sequence[Record]) -> list[str]:
    if given.name is None:
        free = (name for name in map("sim{}".format, itertools.count())
                if not _obstacle(name, given, records))
        return list(itertools.islice(free, 2 if given.pair else 1))
    names = [given.name + end for end in (("0", "1") if given.pair else ("",))]
    for name in (given.name, *names):
        if obstacle := _obstacle(name, given, records):
            raise Error(f"cannot make {name!r}: {obstacle}")
    return names


def _check_sharing(pair: bool) -> None:
    if pair or not namespace.is_initial():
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
        each.namespace = NAMESPACE_PREFIX + each.name
        own.namespaces.append(each.namespace)
        own.save()
        own.homes[each.name] = namespace.add(each.namespace)


def _add_link(own: Record, made: Sequence[Made],
              others: Sequence[Record]) -> None:
    """A veth pair. With one adapter, the far end only gives it a carrier."""
    own.netdevs = list(network.free_netdev_names(
        name for other in others for name in other.netdevs))
    own.macs = [network.random_mac(), network.random_mac()]
    own.subnet = network.free_subnet(other.subnet for other in others
                                     if other.subnet)
    own.save()
    network.add_veth(own.netdevs, own.macs,
                     [made[0].namespace, made[-1].namespace])
    subnets = [own.subnet, network.random_ipv6_subnet()]
    for end, (netdev, mac) in enumerate(zip(own.netdevs, own.macs)):
        if end < len(made):
            made[end].netdev = netdev
            network.bring_up(netdev, mac, subnets, end + 1, made[end].home)
        else:
            network.bring_up(netdev, mac, [], 0, None)


def _add_adapter(own: Record, made: Made) -> None:
    made.profile = profile.folder(made.name).exists()
    with system.kernel_explains():
        system.run("rdma", "link", "add", made.name, "type",
                   backend.PREFIX + made.backend, "netdev", made.netdev,
                   namespace=made.home)
    own.identities[made.name] = adapter.identities().get(made.name, "")
    own.save()
    if made.profile and made.netdev in own.netdevs:
        current = {row[0]: row[-1] for row in adapter.caps(made.name)}
        network.fit_mtu(made.netdev, int(current["max_mtu"]), made.home)


def _wait_until_usable(made: Made) -> None:
    """The RDMA core fills the GID table from a work queue."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        record.check_signals()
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


def _make(given: argparse.Namespace, kind: str) -> list[Made]:
    others = record.load_all()
    own = Record(_choose_names(given, others), given.name)
    netdev = "" if given.netdev is None else network.usable_netdev(
        given.netdev)
    made = [Made(name, kind, netdev) for name in own.names]
    try:
        if given.set:
            _add_profiles(own, profile.compose(kind, given.set))
        if given.pair:
            _add_namespaces(own, made)
        else:
            own.homes[made[0].name] = namespace.current()
        if not netdev:
            _add_link(own, made, others)
        for each in made:
            _add_adapter(own, each)
        for each in made:
            _wait_until_usable(each)
        record.check_signals()
    except BaseException:
        try:
            own.undo()
        except (Error, OSError) as error:
            output.warn(f"{error}; 'softrnic down' will remove what is left")
        raise
    return made


def _suggestions(made: Sequence[Made]) -> Iterator[str]:
    here = namespace.name_of(namespace.current())

    def on(each: Made, command: str) -> str:
        place = each.namespace or here
        return (f"ip netns exec {shlex.quote(place)} {command}" if place
                else command)

    server, client = made[-1], made[0]
    yield f"ibv_devinfo -d {client.name}"
    if server.gids:
        address = next(iter(server.gids))
        listen, connect = (
            on(each, f"ibv_rc_pingpong -d {each.name} "
                     f"-g {next(iter(each.gids.values()))}")
            for each in (server, client))
        yield f"{listen} & sleep 1; {connect} {address}"
    yield f"softrnic caps {client.name}"
    yield f"softrnic log {client.name}"
    yield f"softrnic down {client.name}"


def _describe(made: Sequence[Made], commands: Sequence[str]) -> Iterator[str]:
    for each in made:
        yield (f"{each.name} ({each.backend}) is up on {each.netdev}"
               + (f" in namespace {each.namespace}" if each.namespace else "")
               + (", with a profile" if each.profile else ""))
        for address, index in each.gids.items():
            yield f"  GID index {index}: {address}"
        if not each.gids:
            yield "  The netdev has no address yet; most programs need one."
    yield ""
    yield "Try, as root:"
    yield from (f"  {command}" for command in commands)


def run(given: argparse.Namespace) -> None:
    system.require_root("making an adapter")
    kind = backend.load(given.backend)
    _check_sharing(given.pair)
    with record.changing():
        made = _make(given, kind)
    commands = list(_suggestions(made))
    output.show(given.json,
                {"adapters": list(map(asdict, made)), "try": commands},
                _describe(made, commands))

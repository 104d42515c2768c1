# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make a working adapter, or a pair, and say what to try next"""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import (Error, backend, lock, making, namespace, network, output,
                permanent, system)
from ..making import Made
from ..plan import MAX_NODES, Plan, node_count

EXAMPLES = """\
  sudo softrnic up
  sudo softrnic up --pair
  sudo softrnic up --nodes 4
  sudo softrnic up mlx5 --name lab --netdev eth0 --permanent
  sudo softrnic up --set odp=off --set max_mr_size=64M

'softrnic caps' shows an adapter's keys, and a wrong key lists them all.
"""


def _nodes(text: str) -> int:
    try:
        return node_count(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("backend", nargs="?", default=backend.DEFAULT,
                        metavar="BACKEND",
                        help="the card to emulate (default: %(default)s)")
    parser.add_argument("--name", help="default: the first free simN; "
                        "several become NAME0, NAME1 and so on")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--netdev", metavar="DEV",
                       help="use this netdev, not a new private link")
    where.add_argument("--pair", action="store_true",
                       help="make two adapters, each in a new namespace")
    where.add_argument("--nodes", type=_nodes, default=0, metavar="N",
                       help=f"make up to {MAX_NODES} hosts on one switch, "
                            "each with an adapter")
    parser.add_argument("--set", action="append", default=[],
                        metavar="KEY=VALUE",
                        help="turn a feature on or off, or lower a limit")
    parser.add_argument("--permanent", action="store_true",
                        help="make it again at every boot")


def _check_permanence(plan: Plan) -> None:
    if plan.permanent and not namespace.is_initial():
        raise Error("--permanent works only in the initial namespace, since "
                    "no other exists at boot")
    if plan.permanent and plan.namespaces and plan.name is None:
        raise Error("a permanent pair needs --name" if plan.pair
                    else "permanent nodes need --name")
    held = permanent.holders()
    for name in (plan.name, *plan.names()) if plan.name else ():
        if name in held:
            raise Error(f"cannot make {name!r}: {held[name]} holds that name; "
                        "run 'softrnic restore', or remove the file")


def _plan(given: argparse.Namespace) -> Plan:
    plan = Plan(given.name, backend.load(given.backend), pair=given.pair,
                settings=given.set, permanent=given.permanent,
                nodes=given.nodes)
    _check_permanence(plan)
    if given.netdev is None:
        return plan
    link = network.usable_link(given.netdev)
    return plan._replace(netdev=link["ifname"], mac=link["address"])


def _suggestions(made: Sequence[Made]) -> Iterator[str]:
    here = namespace.name_of(namespace.current())

    def on(each: Made, command: str) -> str:
        if each.host:
            return f"softrnic exec {each.host} -- {command}"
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


def _describe(made: Sequence[Made], file: Path | None,
              commands: Sequence[str]) -> Iterator[str]:
    for each in made:
        yield each.headline()
        for address, index in each.gids.items():
            yield f"  GID index {index}: {address}"
        if not each.gids:
            yield "  The netdev has no address yet; most programs need one."
    if file:
        yield f"Wrote {file}, which softrnic.service reads at boot."
    yield ""
    yield "Try, as root:"
    yield from (f"  {command}" for command in commands)


def run(given: argparse.Namespace) -> None:
    system.require_root("making an adapter")
    plan, file = _plan(given), None
    with lock.changing(), making.adapters(plan) as (made, own):
        if plan.permanent:
            file = permanent.save(plan._replace(
                name=plan.name or made[0].name, subnet=own.subnet))
    commands = list(_suggestions(made))
    output.show(given.json,
                {"adapters": list(map(vars, made)), "try": commands,
                 "file": file and str(file)},
                _describe(made, file, commands))

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""run a command on one of the hosts that 'up --nodes' made"""

import argparse
import os
import sys

from .. import Error, adapter, namespace, nodes, record, system

EXAMPLES = """\
  sudo softrnic up --nodes 4
  sudo softrnic exec node2 -- ibv_devinfo
  sudo softrnic exec node0 -- mpirun --allow-run-as-root --mca pml ucx ./my-job
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--shell] NODE -- COMMAND [ARG]..."
    parser.add_argument("--shell", action="store_true",
                        help="join the words for a shell, as ssh does")
    parser.add_argument("node", metavar="NODE", help="a host name")
    parser.add_argument("program", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)


def _owner(host: str) -> record.Record:
    records = record.load_all()
    for each in records:
        if host in each.hosts:
            return each
    known = ", ".join(name for each in records for name in each.hosts)
    raise Error(f"there is no node {host!r}; "
                + (f"choose from: {known}" if known
                   else "'softrnic up --nodes N' makes some"))


def run(given: argparse.Namespace) -> None:
    program = given.program[given.program[:1] == ["--"]:]
    if not program:
        raise Error("name the command to run, after --")
    if given.shell:
        program = ["sh", "-c", " ".join(program)]
    system.require_root("entering a node")
    own = _owner(host := given.node.lower())
    first = own.names[own.hosts.index(host)]
    nodes.enter(host, home := namespace.NAMED / (namespace.PREFIX + first))
    present = {then: now for now, then
               in own.adapters(adapter.identities()).items()}
    if first not in present:
        raise Error(f"the adapter of {host} is gone; run 'softrnic down "
                    f"{first}', and make the nodes again")
    nodes.show_only(present[first], home)
    settings = nodes.mpi_settings(host, os.path.abspath(sys.argv[0]))
    try:
        os.execvpe(program[0], program, {**settings, **os.environ})
    except OSError as error:
        raise Error(f"cannot run {program[0]!r}: {error.strerror}") from None

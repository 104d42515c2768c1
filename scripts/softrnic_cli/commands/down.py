# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""remove what 'up' made: adapters, links, namespaces and profiles"""

import argparse
import shlex
from collections.abc import Sequence

from .. import Error, adapter, lock, output, permanent, record, system
from ..record import Record

EXAMPLES = """\
  sudo softrnic down         everything that 'up' made
  sudo softrnic down sim0    one adapter, and its partner if it has one
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="default: all")


def _owner(name: str, records: Sequence[Record]) -> Record:
    identities = adapter.identities()
    # A renamed adapter may have taken the first name of another.
    owners = ([each for each in records if name in each.adapters(identities)]
              or [each for each in records
                  if name in (*each.names, each.label)])
    if owners:
        return owners[0]
    if name in identities:
        raise Error(f"'softrnic up' did not make {name!r}; to remove it, run: "
                    f"rdma link delete {shlex.quote(name)}")
    known = ", ".join(first for each in records for first in each.names)
    raise Error(f"there is no adapter {name!r}; 'softrnic up' made "
                f"{known or 'none'}")


def _describe(removed: Sequence[str]) -> list[str]:
    holders = permanent.holders()
    files = sorted({holders[name] for name in removed if name in holders})
    return [f"Removed what 'up' made for {', '.join(removed)}.",
            *(f"{path.stem} returns at boot unless you remove {path}."
              for path in files)]


def run(given: argparse.Namespace) -> None:
    system.require_root("removing an adapter")
    removed, failures = [], []
    with lock.changing():
        records = record.load_all()
        named = [_owner(name, records) for name in given.names]
        for each in records:
            if named and each not in named:
                continue
            try:
                each.undo()
                removed += each.names
            except (Error, OSError) as error:
                failures.append(f"cannot remove {each.names[0]}: {error}")
    output.show(given.json, {"removed": removed},
                _describe(removed) if removed
                else [] if failures else ["Nothing to remove."])
    if failures:
        raise Error("; ".join(failures))

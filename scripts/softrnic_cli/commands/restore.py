# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""make the permanent adapters that are not up, as happens at boot"""

from __future__ import annotations

import argparse
import contextlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import (Error, adapter, lock, making, network, output, permanent,
                record, system)
from ..making import Made
from ..plan import Plan
from ..record import Record

EXAMPLES = """\
  sudo softrnic up --permanent    writes /etc/softrnic/sim0.conf
  softrnic restore --dry-run      checks the files
  sudo softrnic down sim0; sudo softrnic restore    applies an edit
"""

POLL_SECONDS = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", type=Path,
                        help=f"default: {permanent.FOLDER}/*.conf")
    parser.add_argument("--wait", type=int, default=0, metavar="SECONDS",
                        help="how long a netdev may take to appear")
    parser.add_argument("-n", "--dry-run", action="store_true",
                        help="only check the files, and show what they say")


@contextlib.contextmanager
def _noting(failures: dict[Path, str], path: Path) -> Iterator[None]:
    """One bad file must not cost the machine its other adapters."""
    failures.pop(path, None)
    try:
        yield
    except Error as error:
        failures[path] = str(error)
    except OSError as error:
        failures[path] = error.strerror or str(error)


def _with_netdev(plan: Plan) -> Plan:
    """Bonds, bridges and udev set the address after the netdev appears."""
    if not plan.netdev:
        return plan
    link = network.ethernet_link(plan.netdev, any_case=True)
    if plan.mac not in (None, link["address"]):
        raise network.NotYet(
            f"{link['ifname']} has the address {link['address']}, not "
            f"{plan.mac}, so the GUID would change; to accept that, remove "
            "the mac line")
    return plan._replace(netdev=link["ifname"])


def _record_of(plan: Plan, records: Iterable[Record]) -> Record | None:
    return next((old for old in records if old.names == plan.names()), None)


def _make(plan: Plan) -> list[Made]:
    if old := _record_of(plan, record.load_all()):
        if old.adapters(adapter.identities()):
            return []
        # The adapter went with its netdev or its module.
        old.undo()
    # A netdev of the user's may get its carrier and addresses at any time.
    with making.adapters(plan, wait=not plan.netdev) as (made, _):
        return made


def _restore(plans: dict[Path, Plan], seconds: int,
             failures: dict[Path, str]) -> Iterator[Made]:
    deadline = time.monotonic() + seconds
    while True:
        for path in list(plans):
            with _noting(failures, path):
                plan = _with_netdev(plans[path])
                del plans[path]
                with lock.changing():
                    made = _make(plan)
                yield from made
        if not plans or time.monotonic() >= deadline:
            return
        time.sleep(POLL_SECONDS)


def _rehearse(plan: Plan, records: list[Record],
              devices: dict[str, str]) -> None:
    """Check a plan, and add to the last two what it would take.

    An adapter that is up is taken to be down, so that an edit is checked.
    """
    old = _record_of(plan, records)
    own = making.check(plan, records, old, dry_run=True)
    if plan.netdev:
        ours = {*old.names, *old.adapters(adapter.identities())} if old else ()
        network.check_free(plan.netdev, {
            netdev: name for netdev, name in devices.items()
            if name not in ours})
        devices[plan.netdev] = own.names[0]
    records.append(own)


def _dry_run(plans: dict[Path, Plan], seconds: int,
             failures: dict[Path, str]) -> Iterator[Plan]:
    records, devices = record.load_all(), network.rdma_devices()
    for path, plan in plans.items():
        with _noting(failures, path):
            try:
                found = _with_netdev(plan)
            except network.NotYet as error:
                if seconds <= 0:
                    raise
                output.warn(f"{path} would wait up to {seconds} s: {error}")
                found = plan
            _rehearse(found, records, devices)
            yield plan


def run(given: argparse.Namespace) -> None:
    if not given.dry_run:
        system.require_root("making an adapter")
    plans: dict[Path, Plan] = {}
    failures: dict[Path, str] = {}
    for path in given.files or permanent.files():
        with _noting(failures, path):
            plans[path] = permanent.read(path)
    if given.dry_run:
        good = list(_dry_run(plans, given.wait, failures))
        data: object = [plan._asdict() for plan in good]
        lines = [f"{plan.name}: {' '.join(permanent.lines(plan))}"
                 for plan in good]
    else:
        made = list(_restore(plans, given.wait, failures))
        data = {"adapters": list(map(vars, made))}
        lines = [each.headline() for each in made]
    output.show(given.json, data,
                lines if lines or failures else ["Nothing to restore."])
    if failures:
        raise Error("; ".join(f"{path}: {cause}"
                              for path, cause in failures.items()))

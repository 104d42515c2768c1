# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""add, list and remove rules that make an adapter fail on purpose"""

import argparse

from .. import Error, adapter, lock, output, rules, system

EXAMPLES = """\
  sudo softrnic fault add sim0 error status=retry_exc_err nth=10
  sudo softrnic fault add sim0 drop probability=1% seed=7 comm=ib_write_bw
  sudo softrnic fault add sim0 refuse op=create_qp errno=ENOMEM nth=3
  sudo softrnic fault add sim0 drop peer=192.0.2.2 start=2s duration=5s
  sudo softrnic fault add sim0 device_fatal
  sudo softrnic fault list sim0
  sudo softrnic fault clear sim0

actions:
  error status=S [delivered=yes]    delay_completion delay=10ms    rnr
  drop    duplicate    corrupt    delay delay=10ms    reject
  refuse op=VERB errno=E    count counter=NAME [amount=N]
  qp_fatal    cq_error    port_down    port_up    device_fatal
what matches:   qp=N  nth_qp=N  pid=N  comm=NAME  peer=ADDRESS  op=OP
                direction=send|receive|both
when it fires:  nth=N  every=N  probability=P  seed=N  times=N
                start=2s  duration=500ms  period=5s
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True)

    def step(name: str, purpose: str) -> argparse.ArgumentParser:
        made = steps.add_parser(
            name, help=purpose, description=purpose, epilog=parser.epilog,
            formatter_class=parser.formatter_class)
        made.add_argument("name", metavar="NAME", help="an adapter")
        output.add_json_option(made)
        return made

    add = step("add", "add a rule and enable it")
    add.add_argument("action", metavar="ACTION")
    add.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    add.add_argument("--id", help="default: the first free number")
    step("list", "show the rules, with their matches and hits")
    step("del", "remove rules").add_argument("ids", nargs="+", metavar="ID")
    step("clear", "remove all rules")


def _add(given: argparse.Namespace) -> None:
    # As in a rule's own text, the action may also come with its key.
    action = given.action if "=" in given.action else f"action={given.action}"
    rule = rules.add(given.name, [action, *given.settings], given.id)
    output.show(given.json, vars(rule),
                [f"Added rule {rule.id} to {given.name}."])


def _list(given: argparse.Namespace) -> None:
    found = rules.read_all(given.name)
    rows = [[rule.id, "yes" if rule.enabled else "no", str(rule.matches),
             str(rule.hits), " ".join(rule.settings)] for rule in found]
    output.show(given.json, list(map(vars, found)),
                output.table([["id", "enabled", "matches", "hits", "rule"],
                              *rows]) if rows else ["No rules."])


def _remove(given: argparse.Namespace) -> None:
    known = rules.ids(given.name)
    wanted = list(dict.fromkeys(given.ids)) if given.step == "del" else known
    for rule_id in wanted:
        if rule_id not in known:
            raise Error(f"{given.name} has no rule {rule_id!r}; it has "
                        f"{', '.join(known) or 'none'}")
    rules.remove(given.name, wanted)
    output.show(given.json, {"removed": wanted},
                [f"Removed {', '.join(wanted)}." if wanted else "No rules."])


def run(given: argparse.Namespace) -> None:
    system.require_root("working with fault rules")
    # Rules outlive an adapter that 'rdma link delete' has removed.
    if given.step == "add" or not rules.outlive(given.name):
        adapter.require(given.name)
    with lock.changing():
        {"add": _add, "list": _list}.get(given.step, _remove)(given)

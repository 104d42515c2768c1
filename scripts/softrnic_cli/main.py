# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Parses the command line and runs one subcommand."""

import argparse
import functools
import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterable
from types import ModuleType

from . import Error, output

# A subcommand is a module with a one-line docstring, EXAMPLES,
# add_arguments(parser) and run(arguments).
COMMANDS = {"up": "up", "down": "down", "restore": "restore", "list": "list_",
            "log": "log", "caps": "caps", "fault": "fault", "dump": "dump",
            "collect": "collect", "sanitize": "sanitize", "exec": "exec_"}

EXAMPLES = """\
  sudo softrnic up                     one adapter on a private link
  sudo softrnic up --pair              two, with a wire between them
  sudo softrnic up --nodes 4           four hosts on one switch
  sudo softrnic exec node0 -- mpirun   run a command on one of them
  sudo softrnic up --set atomics=off   as on a card without atomics
  sudo softrnic up --permanent         and again at every boot
  softrnic sanitize -- ./my-test       name its mistakes with verbs
  sudo softrnic fault add sim0 drop    lose its packets from now on
  sudo softrnic log sim0               why did that fail?
  sudo softrnic collect sim0           an archive for a bug report
  sudo softrnic down                   remove what 'up' made
  softrnic up --help                   more on one command
"""


def _module(command: str) -> ModuleType:
    return importlib.import_module(f".commands.{COMMANDS[command]}",
                                   __package__)


def _parser(names: Iterable[str]) -> argparse.ArgumentParser:
    # Without a width, argparse loads shutil and its compressors to find one.
    raw = functools.partial(argparse.RawDescriptionHelpFormatter, width=79)
    parser = argparse.ArgumentParser(
        prog="softrnic", formatter_class=raw, epilog=f"examples:\n{EXAMPLES}",
        description="Make and inspect RoCE adapters that are all software.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name in names:
        module = _module(name)
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__,
            formatter_class=raw, epilog=f"examples:\n{module.EXAMPLES}")
        module.add_arguments(command)
        output.add_json_option(command)
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin"
    # Loading every subcommand takes an emulated CPU over a second.
    words = [word for word in sys.argv[1:3] if word != "--json"]
    parser = _parser(COMMANDS.keys() & words[:1] or COMMANDS)
    # What has been loaded is no garbage, and need not be searched at the exit.
    gc.freeze()
    gc.enable()
    arguments = parser.parse_args()
    if not arguments.command:
        parser.print_help(sys.stderr)
        sys.exit(2)
    try:
        _module(arguments.command).run(arguments)
    except (Error, OSError) as error:
        output.warn(str(error))
        sys.exit(1)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""run a program with late timing, and report its mistakes with verbs"""

import argparse
import contextlib
import sys
from pathlib import Path

from .. import Error
from ..sanitizer import runner

EXAMPLES = """\
  softrnic sanitize -- ./my-rdma-test
  softrnic sanitize --suppressions known.supp -- mpirun -n 2 ./my-job
  softrnic sanitize --json -- ./my-rdma-test | jq '.findings[].kind'
  softrnic sanitize --stop -- gdb --args ./my-rdma-test

The exit status is 66 if there was an error, and otherwise the command's.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION]... -- COMMAND [ARG]..."
    parser.add_argument("--suppressions", type=Path, action="append",
                        default=[], metavar="FILE",
                        help="ignore the findings that its KIND:PATTERN "
                             "lines match")
    parser.add_argument("--output", type=Path, metavar="FILE",
                        help="write the report there")
    parser.add_argument("--stop", action="store_true",
                        help="stop the process at the first error, for a "
                             "debugger")
    parser.add_argument("program", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)


def run(given: argparse.Namespace) -> None:
    program = given.program[given.program[:1] == ["--"]:]
    if not program:
        raise Error("name the command to run, after --")
    with (given.output.open("w") if given.output
          else contextlib.nullcontext()) as file:
        status = runner.sanitize(given, program, file)
    sys.exit(status)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of scripts/vm."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

from softrnic_cli.plan import MAX_NODES, NAME, NAME_RULE

from . import arch, attach, guest, image, kernel, process

DESCRIPTION = """\
Run a command, or a shell, in a throw-away QEMU guest. It has the adapter sim0
(192.0.2.1, 2001:db8::1) and shares the current folder, writable."""
EPILOG = """\
The status is the command's; 124 if the time ran out; 125 if the guest could
not be made, crashed, warned, leaked or ran out of memory. KVM is used where
it is available, unless ACCEL=tcg is set. DEBIAN_MIRROR names a mirror."""
COMMAND_TIMEOUT = 1800
MIN_MEMORY_MIB = 256


def _number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {low} to {high}")
        return int(text)

    return parse


def _memory(text: str) -> int:
    match = re.fullmatch(r"(\d+)([MG])(?:I?B)?", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a size such as 512M or 4G")
    mib = int(match[1]) * (1024 if match[2] == "G" else 1)
    if mib < MIN_MEMORY_MIB:
        raise argparse.ArgumentTypeError(
            f"a guest needs at least {MIN_MEMORY_MIB}M, not {text}")
    return mib


def _arch(text: str) -> arch.Arch:
    for each in arch.KNOWN.values():
        if text.lower() in (each.name, each.machine, each.debian):
            return each
    raise argparse.ArgumentTypeError(
        f"{text!r} is none of {', '.join(arch.KNOWN)}")


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text).resolve()


def _name(text: str) -> str:
    if text and not NAME.fullmatch(text):
        raise argparse.ArgumentTypeError(NAME_RULE)
    return text


seconds = _number(0, 1 << 30)


def add_guest_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arch", type=_arch, default=arch.HOST,
                        metavar=f"{{{','.join(arch.KNOWN)}}}",
                        help="the last has pages of 16 KiB (default: this "
                             "machine's)")
    parser.add_argument("--kernel", choices=kernel.SUITES,
                        default=kernel.DEFAULT,
                        help="Linux series (default: %(default)s)")
    parser.add_argument("--debug", action="store_true",
                        help="build that kernel with KASAN, UBSAN, lockdep "
                             "and kmemleak, and use it")
    parser.add_argument("--rdma-core", choices=image.SUITES,
                        default=image.DEFAULT,
                        help="user space of Debian bookworm, trixie or sid "
                             "(default: %(default)s)")
    parser.add_argument("--backend", choices=guest.BACKENDS,
                        default=guest.VENDORS[0],
                        help="what sim0 is; none installs the modules but "
                             "adds no adapter (default: %(default)s)")
    parser.add_argument("--timing", choices=guest.TIMINGS,
                        help="when adapters execute requests, unless their "
                             "profile says so (default: sampled)")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/vm", usage="%(prog)s [OPTION]... [-- COMMAND [ARG]...]",
        description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)
    add_guest_options(parser)
    parser.add_argument("--package", action="append", default=[],
                        dest="packages", metavar="DEB",
                        help="add a Debian package, by name or as a .deb file")
    parser.add_argument("--share", action="append", default=[], type=_folder,
                        dest="shares", metavar="DIR",
                        help="share this folder too, writable")
    parser.add_argument("--nodes", type=_number(2, MAX_NODES), default=0,
                        metavar="N",
                        help="make N hosts on one switch, each with an "
                             "adapter, and start on node0")
    parser.add_argument("--memory", type=_memory, default="2G",
                        dest="memory_mib", metavar="SIZE",
                        help="default: %(default)s")
    parser.add_argument("--cpus", type=_number(1, 255), default=2, metavar="N",
                        help="default: %(default)s")
    parser.add_argument("--hugepages", type=_number(0, 1 << 20), default=0,
                        metavar="N", help="2 MiB pages to reserve")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS",
                        help="limit from boot, 0 for none (default: "
                             f"{COMMAND_TIMEOUT} for a command, none for a "
                             "shell)")
    parser.add_argument("--name", type=_name, default="",
                        help="for --attach (default: the first free number)")
    parser.add_argument("--attach", action="store_true",
                        help="use a guest that is running, not a new one")
    parser.add_argument("command", nargs="*", help=argparse.SUPPRESS)
    return parser


def main() -> int:
    parser = _parser()
    options = vars(parser.parse_args())
    command = options["command"]
    if not command and not sys.stdin.isatty():
        parser.error("a shell needs a terminal; give a command after --")
    if options.pop("attach"):
        if any(options[key] != value for key, value
               in vars(parser.parse_args([])).items()
               if key not in ("attach", "command", "name")):
            parser.error("the guest is made already, so --attach takes only "
                         "--name")
        return attach.run(options["name"], command)
    if options["nodes"] and options["backend"] not in guest.VENDORS:
        parser.error("--nodes needs one of these back ends: "
                     f"{', '.join(guest.VENDORS)}")
    if options["timeout"] is None and command:
        options["timeout"] = COMMAND_TIMEOUT
    options["timeout"] = options["timeout"] or math.inf
    return guest.run(guest.Job(**options, reads_input=True)).status


if __name__ == "__main__":
    process.main(main)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of scripts/vm."""

import argparse
import math
import re
import sys
from collections.abc import Callable

from . import guest, image, kernel, process

DESCRIPTION = """\
Run a command, or a shell, in a throw-away QEMU guest. It has the adapter sim0
(192.0.2.1, 2001:db8::1) and shares the current folder, writable."""
EPILOG = """\
The status is the command's; 124 if the time ran out; 125 if the guest could
not be made, crashed, warned, leaked or ran out of memory. ACCEL=kvm uses KVM
instead of emulation, and DEBIAN_MIRROR names a mirror."""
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


seconds = _number(0, 1 << 30)


def add_guest_options(parser: argparse.ArgumentParser) -> None:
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


def parse(argv: list[str] | None = None) -> guest.Job:
    parser = argparse.ArgumentParser(
        prog="scripts/vm", usage="%(prog)s [OPTION]... [-- COMMAND [ARG]...]",
        description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)
    add_guest_options(parser)
    parser.add_argument("--package", action="append", default=[],
                        dest="packages", metavar="DEB",
                        help="add a Debian package, by name or as a .deb file")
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
    parser.add_argument("command", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args(argv)
    if not options.command and not sys.stdin.isatty():
        parser.error("a shell needs a terminal; give a command after --")
    if options.timeout is None and options.command:
        options.timeout = COMMAND_TIMEOUT
    options.timeout = options.timeout or math.inf
    return guest.Job(**vars(options))


if __name__ == "__main__":
    process.main(lambda: guest.run(parse()).status)

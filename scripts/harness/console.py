# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads a guest's console for signs that its kernel is in trouble."""

import bisect
import re

# The first line to match any of these names the cause.
SIGNS = (
    ("ran out of memory", r"Out of memory:|System is deadlocked on memory"),
    ("hung", r"(?:watchdog: )?BUG: (?:soft|workqueue) lockup|"
             r"INFO: task .* blocked for more|rcu: INFO: \w+ .*stall|"
             r"unregister_netdevice: waiting for"),
    ("had a KASAN report", r"BUG: KASAN"),
    ("had a UBSAN report", r"UBSAN: "),
    ("had a lockdep report",
     r"WARNING: (?:possible .*(?:lock|dependency)|inconsistent lock|"
     r"suspicious RCU|bad unlock|held lock|lock held|.* lock order|"
     r".*still has locks held)|\[ BUG: Invalid wait|"
     r"INFO: trying to register non-static key"),
    ("crashed", r"Oops|Internal error:|Unable to handle kernel|"
                r"Kernel panic|kernel BUG at|general protection fault|"
                r"BUG: (?:unable to handle|kernel NULL)|"
                r"[\w ]+: [0-9a-f]{4} \[#\d+\]"),
    ("had a kernel warning", r"WARNING:|BUG[: ]|ODEBUG:|kmemleak: .*disabled"),
)
PREFIX = re.compile(r"\[ *\d+\.\d+\] ")
INT3 = re.compile(r"(?:Oops: )?int3: 0000 \[#1\]")
# The instruction pointer of a trap is just past the byte that raised it.
BEFORE_IP = re.compile(r"Code: .*?([0-9a-f]{2}) <[0-9a-f]{2}>")


def _first_sign(console: str) -> tuple[str, str] | None:
    for line in console.splitlines():
        message = PREFIX.split(line, 1)[-1]
        for cause, pattern in SIGNS:
            if re.match(pattern, message):
                return cause, message
    return None


def trouble(console: str) -> str | None:
    """Say what went wrong first, if anything did."""
    sign = _first_sign(console)
    return f"the guest {sign[0]}: {sign[1]}" if sign else None


def is_stale_breakpoint(console: str) -> bool:
    """Whether the first trouble is the emulator's own.

    The kernel patches its code by way of a temporary int3, which another
    emulated CPU may still run after it has gone from memory. An int3 that
    the oops shows to be still there, such as padding, is a real crash.
    """
    sign = _first_sign(console)
    if not sign or not INT3.match(sign[1]):
        return False
    code = BEFORE_IP.search(console, console.index(sign[1]))
    return code is not None and code[1] != "cc"


def name_addresses(report: str, kallsyms: str) -> str:
    """Name the bare addresses that an unloaded module leaves in a report."""
    symbols = sorted((int(fields[0], 16), " ".join(fields[2:]))
                     for fields in map(str.split, kallsyms.splitlines()))

    def name(match: re.Match[str]) -> str:
        address = int(match[1], 16)
        start, symbol = symbols[
            bisect.bisect(symbols, address, key=lambda entry: entry[0]) - 1]
        function, _, module = symbol.partition(" ")
        if not module:
            return match[0]
        return f" {function}+{address - start:#x} {module}"

    return re.sub(r" (0xffffffff[0-9a-f]{8})$", name, report, flags=re.M)

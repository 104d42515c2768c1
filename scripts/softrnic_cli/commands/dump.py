# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""decode a file from 'ethtool -w', on any machine"""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path

from .. import Error, dumpfile, output
from ..dumpfile import Context, Dump

EXAMPLES = """\
  sudo ethtool -W sim0 2; sudo ethtool -w sim0 data sim0.dump
  softrnic dump sim0.dump
  softrnic dump sim0.dump --json | jq '.failed.qps[].error'
"""

# The kernel writes none that is larger, and /dev/zero would never end.
MAX_SIZE = 1 << 30
# read() allocates all that it is asked for, whatever the file has.
CHUNK = 1 << 20
KINDS = {"qps": "QPs", "cqs": "CQs", "srqs": "SRQs", "mrs": "MRs"}
FLAGS = {0: "live objects", 1: "snapshot at a fatal error", 2: "driver dump"}
IN_HEADLINE = {"number", "failed", "time", "pid", "command", "reason", "type",
               "state", "error", "refused"}
HEXADECIMAL = {"dest_qp_num", "access", "qkey", "send_cq", "recv_cq", "srq",
               "sq_psn", "next_psn", "unacked_psn", "rq_psn", "psn", "start",
               "address", "key", "qp"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path)


def _fields(context: Context, leaving: set[str]) -> list[str]:
    return textwrap.wrap(
        " ".join(f"{key}={value:#x}" if key in HEXADECIMAL
                 else f"{key}={value}"
                 for key, value in context.items() if key not in leaving),
        width=79, initial_indent="    ", subsequent_indent="    ",
        break_long_words=False)


def _culprit(error: Context) -> str:
    if error["side"] == "qp":
        return ""
    which = ("the peer's" if error["side"] == "request"
             else f"wqe {error['index']}")
    where = (f" at {error['address']:#x} with rkey {error['key']:#x}"
             if error["address"] or error["key"] else "")
    return (f"{which} {error['operation']} of {error['length']} bytes{where}, "
            f"psn {error['psn']:#x}: {error['status']}: ")


def _describe(kind: str, context: Context) -> Iterator[str]:
    owner = (f"pid {context['pid']} ({context['command']})" if context["pid"]
             else "the kernel")
    state = f" {context['type']} {context['state']}" if kind == "qps" else ""
    yield (f"  {kind[:-1]} {context['number']:#x}{state} of {owner}"
           + (f": {context['reason']}" if context["reason"] else ""))
    if error := context.get("error"):
        yield f"    {_culprit(error)}{error['text']}"
    if refused := context.get("refused"):
        yield (f"    refused {refused['length']} bytes at "
               f"{refused['address']:#x} under key {refused['key']:#x} to qp "
               f"{refused['qp']:#x}")
    yield from _fields(context, IN_HEADLINE)


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *lines] if lines else []


def _heading(about: Context) -> Iterator[str]:
    def get(key: str) -> str:
        return str(about.get(key, "?"))

    if "product" in about:
        yield (f"softrnic {get('version')}, {get('link_type')} "
               f"{get('adapter')} on {get('host')} (Linux {get('kernel')}), "
               f"{get('time')}: {FLAGS.get(about.get('flag', -1), '?')}")
        yield f"Profile: {' '.join(about.get('profile', ())) or 'none'}"
    if about.get("omitted"):
        yield f"Incomplete: {get('omitted')} objects or texts did not fit."


def _lines(dump: Dump) -> Iterator[str]:
    yield from _heading(dump.about)
    for title, contexts in ("Failed", dump.failed), ("Live", dump.live):
        for kind, noun in KINDS.items():
            yield from _section(f"{title} {noun}", [
                line for context in contexts[kind]
                for line in _describe(kind, context)])
    yield from _section("Multicast groups", [
        f"  {group['gid']}: " + ", ".join(
            f"qp {member['qp']:#x}"
            + (" (blocks loopback)" if member["blocks_loopback"] else "")
            for member in group["members"]) for group in dump.groups])
    yield from _section("Capabilities", [
        f"  {line}" for line in output.table(dump.caps)])
    yield from _section("Log", [f"  {line}" for line in dump.log])
    yield from _section("Segments that were skipped", [
        "  component {component:#x}, id {id}: {length} bytes at {offset}"
        .format(**segment) for segment in dump.segments
        if not segment["known"]])


def run(given: argparse.Namespace) -> None:
    with given.file.open("rb") as file:
        data = bytearray(file.read(4))
        # Whatever else it is, it may be huge.
        if data == b"sEgM":
            while len(data) < MAX_SIZE and (chunk := file.read(CHUNK)):
                data += chunk
    dump = dumpfile.decode(bytes(data))
    output.show(given.json, vars(dump), _lines(dump))
    if dump.problems:
        raise Error(f"{given.file}: " + "; ".join(
            "at offset {offset}: {text}".format(**problem)
            for problem in dump.problems))

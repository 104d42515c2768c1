# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Decodes a dump. include/softrnic/dump.h has the layouts."""

import ipaddress
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

FORMAT = "format 1"
SEGMENT_HEADER = struct.Struct("<4sII12xI36x")
VERSION_SEGMENT = struct.Struct("<32x16s16s16s16s")
RECORD = struct.Struct("<16x32s6H260xI700x")
DRIVER_COMPONENT = 0xD
CONTEXT_ALIGNMENT = 64
BLOCKS_LOOPBACK = 1 << 30
LOG, ABOUT, CAPS, GROUPS = 255, 0x5300, 0x5301, 0x5302
FAILED = {256: "qps", 258: "cqs", 257: "srqs", 270: "mrs"}
LIVE = {0x5310: "qps", 0x5312: "cqs", 0x5311: "srqs", 0x5313: "mrs"}

OBJECT = "size:H failed:H number:I time:Q pid:I command:16s reason:28s "
LAYOUTS = {
    "qps": OBJECT + """type:B state:B timeout:B retry_cnt:B rnr_retry:B
        min_rnr_timer:B max_rd_atomic:B max_dest_rd_atomic:B peer_gid:16s
        gid_index:B retries_used:B rnr_retries_used:B reads_in_flight:B
        dest_qp_num:I path_mtu:I access:I qkey:I pd:I send_cq:I recv_cq:I srq:I
        max_send_wr:I max_recv_wr:I sends_taken:I sends_completed:I
        recvs_taken:I sq_psn:I next_psn:I unacked_psn:I rq_psn:I msn:I :28x
        error.side:B error.status:B :2x error.index:I error.psn:I
        error.length:I error.address:Q error.key:I error.operation:28s
        error.text:136s""",
    "srqs": OBJECT + "pd:I max_wr:I max_sge:I limit:I taken:Q",
    "cqs": OBJECT + "written:Q entries:I arming:B broken:?",
    "mrs": OBJECT + """start:Q length:Q access:I kind:B valid:? :2x
        refused.address:Q refused.length:I refused.key:I refused.qp:I""",
}
# The names of the values from 0 on. DCI is 0xf0.
NAMES = {
    "type": f"- GSI RC UC UD - - - - XRC_SEND XRC_RECV {'- ' * 229} DCI DCT",
    "state": "RESET INIT RTR RTS SQD SQE ERR",
    "arming": "none solicited any",
    "kind": "user dma fast window_1 window_2 indirect",
    "error.side": "qp send receive request",
    "error.status": """SUCCESS LOC_LEN_ERR LOC_QP_OP_ERR - LOC_PROT_ERR
        WR_FLUSH_ERR MW_BIND_ERR BAD_RESP_ERR LOC_ACCESS_ERR REM_INV_REQ_ERR
        REM_ACCESS_ERR REM_OP_ERR RETRY_EXC_ERR RNR_RETRY_EXC_ERR - -
        REM_ABORT_ERR - - FATAL_ERR - GENERAL_ERR""",
}
FIELDS = {kind: [word.split(":") for word in layout.split()]
          for kind, layout in LAYOUTS.items()}
STRUCTS = {kind: struct.Struct("<" + "".join(code for _, code in fields))
           for kind, fields in FIELDS.items()}
NOT_ZERO = re.compile(rb"[^\0]")

Context = dict[str, Any]


def _no_contexts() -> dict[str, list[Context]]:
    return {kind: [] for kind in FAILED.values()}


@dataclass
class Dump:
    about: dict[str, Any] = field(default_factory=dict)
    failed: dict[str, list[Context]] = field(default_factory=_no_contexts)
    live: dict[str, list[Context]] = field(default_factory=_no_contexts)
    caps: list[list[str]] = field(default_factory=list)
    groups: list[Context] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    segments: list[Context] = field(default_factory=list)
    problems: list[Context] = field(default_factory=list)


class Damage(Exception):
    """Its arguments are the offset, and what is wrong there."""


def _text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="backslashreplace")


def _gid(raw: bytes) -> str:
    address = ipaddress.IPv6Address(raw)
    return str(address.ipv4_mapped or address)


def _convert(name: str, value: Any) -> Any:
    if name == "peer_gid":
        return _gid(value)
    if name == "failed":
        return bool(value)
    if name in NAMES:
        known = dict(enumerate(NAMES[name].split())).get(value, "-")
        return str(value) if known == "-" else known
    return _text(value) if isinstance(value, bytes) else value


def _context(kind: str, data: bytes, offset: int) -> Context:
    context: Context = {}
    for name, value in zip((name for name, _ in FIELDS[kind] if name),
                           STRUCTS[kind].unpack_from(data, offset)):
        group, _, key = name.rpartition(".")
        into = context.setdefault(group, {}) if group else context
        into[key] = _convert(name, value)
    for group in context.keys() & {"error", "refused"}:
        context[group] = context[group] if context["reason"] else None
    return context


def _contexts(kind: str, data: bytes, start: int, end: int
              ) -> Iterator[Context]:
    while found := NOT_ZERO.search(data, start, end):
        start += (found.start() - start) // CONTEXT_ALIGNMENT \
            * CONTEXT_ALIGNMENT
        size = int.from_bytes(data[start:start + 2], "little")
        if (size % CONTEXT_ALIGNMENT
                or not STRUCTS[kind].size <= size <= end - start):
            raise Damage(start, f"a context among the {kind} claims {size} "
                                f"bytes, and {end - start} are left")
        context = _context(kind, data, start)
        del context["size"]
        yield context
        start += size


def _groups(data: bytes, start: int, end: int) -> Iterator[Context]:
    while start < end:
        count = int.from_bytes(data[start + 16:start + 20], "little")
        if start + 20 + 4 * count > end:
            raise Damage(start, "a multicast group is longer than its segment")
        yield {"gid": _gid(data[start:start + 16]), "members": [
            {"entry": entry, "qp": entry & 0xffffff,
             "blocks_loopback": bool(entry & BLOCKS_LOOPBACK)}
            for entry in struct.unpack_from(f"<{count}I", data, start + 20)]}
        start += 20 + 4 * count


def _read_about(dump: Dump, lines: list[str]) -> None:
    blank = lines.index("") if "" in lines else len(lines)
    for key, _, value in (line.partition("=") for line in lines[:blank]):
        number = key in ("flag", "omitted") and value.isdecimal()
        dump.about.setdefault(key, int(value[:10]) if number else value)
    dump.about["profile"] = lines[blank + 1:]


def _read_segment(dump: Dump, number: int, data: bytes, start: int,
                  end: int) -> bool:
    """Return whether it is a known one. What comes before damage is kept."""
    def lines() -> list[str]:
        zero = data.find(b"\0", start, end)
        return _text(data[start:end if zero < 0 else zero]).splitlines()

    readers: dict[int, Callable[[], None]] = {
        LOG: lambda: dump.log.extend(lines()),
        CAPS: lambda: dump.caps.extend(map(str.split, lines())),
        ABOUT: lambda: _read_about(dump, lines()),
        GROUPS: lambda: dump.groups.extend(_groups(data, start, end)),
    }
    if number in readers:
        readers[number]()
    elif kind := FAILED.get(number) or LIVE.get(number):
        (dump.failed if number in FAILED else dump.live)[kind].extend(
            _contexts(kind, data, start, end))
    return number in readers or number in FAILED or number in LIVE


def _identify(dump: Dump, data: bytes, start: int, end: int) -> None:
    names = (VERSION_SEGMENT.unpack_from(data, start)
             if end - start >= VERSION_SEGMENT.size else (b"",) * 4)
    product, version, form, link_type = map(_text, names)
    if product != "softrnic":
        raise Damage(start, "this is not softrnic's dump, so its segments "
                            "are only listed; it may be a real card's")
    dump.about.update(product=product, version=version, format=form,
                      link_type=link_type)
    if form != FORMAT:
        raise Damage(start, f"this dump has {form!r}; decode it with "
                            f"softrnic {version} or a later one")


def _read_record(dump: Dump, data: bytes, offset: int) -> None:
    if len(data) - offset < RECORD.size:
        raise Damage(offset, "the file ends within the closing record")
    host, *time, segments = RECORD.unpack_from(data, offset)
    dump.about.update(host=_text(host), time="{:04}-{:02}-{:02}T{:02}:{:02}:"
                                             "{:02}Z".format(*time))
    if segments != len(dump.segments):
        raise Damage(offset, f"the record counts {segments} segments, and "
                             f"the file has {len(dump.segments)}")


def _walk(dump: Dump, data: bytes, note: Callable[[Damage], None]) -> None:
    offset = 0
    while not data.startswith(b"cOrE", offset) or not offset:
        header = data[offset:offset + SEGMENT_HEADER.size]
        if not b"sEgM".startswith(header[:4]):
            raise Damage(offset, "no segment starts here" if offset
                         else "this is not an ethtool dump")
        if len(header) < SEGMENT_HEADER.size:
            raise Damage(offset, "the file ends before its closing record")
        _, component, number, length = SEGMENT_HEADER.unpack(header)
        start = offset + SEGMENT_HEADER.size
        end = min(start + length, len(data))
        segment = {"offset": offset, "component": component, "id": number,
                   "length": length, "known": True}
        dump.segments.append(segment)
        try:
            if not offset:
                _identify(dump, data, start, end)
            else:
                segment["known"] = (
                    dump.about.get("format") == FORMAT
                    and component == DRIVER_COMPONENT
                    and _read_segment(dump, number, data, start, end))
        except Damage as damage:
            if end == start + length:
                note(damage)
        if end < start + length:
            raise Damage(end, f"the file ends within segment {number}, which "
                              f"starts at {offset} and has {length} bytes")
        offset = end
    _read_record(dump, data, offset)


def decode(data: bytes) -> Dump:
    """Never fails: what is wrong is among the problems."""
    dump = Dump()

    def note(damage: Damage) -> None:
        dump.problems.append(dict(zip(("offset", "text"), damage.args)))

    try:
        _walk(dump, data, note)
    except Damage as damage:
        note(damage)
    return dump

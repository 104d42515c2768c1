# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A session with the kernel's sanitizer.

drivers/core/sanitizer/record.h gives the layout of what it returns.
"""

from __future__ import annotations

import ctypes
import io
import os
import struct
from dataclasses import dataclass

from .. import Error

DEVICE = "/dev/softrnic-sanitizer"
VERSION = 1
FINDING = struct.Struct("=IIQQQIIqB??5x24s24s16s64s256s")
STACK = struct.Struct("=56sQIIII")
CONTEXTS = struct.Struct("=Q")
READ_SIZE = 1 << 18
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    path: str


@dataclass(frozen=True)
class Snapshot:
    """A thread's registers and the top of its stack."""
    label: str
    pid: int
    registers: bytes
    pointer: int
    memory: bytes
    mappings: tuple[Mapping, ...]


@dataclass(frozen=True)
class Record:
    """A later record with the same id has a newer count, and no stacks."""
    id: int
    count: int
    address: int
    length: int
    pid: int
    qp: int
    wqe: int
    is_warning: bool
    stopped: bool
    kind: str
    operation: str
    command: str
    adapter: str
    text: str
    snapshots: tuple[Snapshot, ...]


def _text(field: bytes) -> str:
    return os.fsdecode(field.partition(b"\0")[0])


def _mapping(entry: bytes) -> Mapping:
    start, end, offset, path = os.fsdecode(entry).split(" ", 3)
    return Mapping(int(start, 16), int(end, 16), int(offset, 16), path)


def _snapshot(data: io.BytesIO) -> Snapshot:
    label, pointer, pid, *sizes = STACK.unpack(data.read(STACK.size))
    registers, memory, mappings = map(data.read, sizes)
    return Snapshot(_text(label), pid, registers, pointer, memory,
                    tuple(map(_mapping, mappings.split(b"\0")[:-1])))


def _record(data: io.BytesIO) -> Record:
    (version, number, count, address, length, pid, qp, wqe, stacks, warning,
     stopped, *texts) = FINDING.unpack(data.read(FINDING.size))
    if version != VERSION:
        raise Error("the loaded modules are of another release than this "
                    "command; load them again")
    kind, operation, command, adapter, text = map(_text, texts)
    return Record(number, count, address, length, pid, qp, wqe, warning,
                  stopped, kind, operation, command, adapter, text,
                  tuple(_snapshot(data) for _ in range(stacks)))


class Session:
    """While it lasts, the children that this process starts are checked."""

    def __init__(self) -> None:
        # A daemon must stay a descendant, and none may gain privileges.
        for option in PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS:
            ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        try:
            self._fd = os.open(DEVICE, os.O_RDWR)
        except FileNotFoundError:
            raise Error(f"{DEVICE} is missing; add an adapter with 'sudo "
                        "softrnic up', and pass the device to a container "
                        "that should use it") from None
        self.contexts = 0

    def fileno(self) -> int:
        """Readable while there is a finding that was never read."""
        return self._fd

    def stop_at_errors(self, stops: bool) -> None:
        os.write(self._fd, b"1" if stops else b"0")

    def read(self) -> Record | None:
        data = os.read(self._fd, READ_SIZE)
        if len(data) > CONTEXTS.size:
            return _record(io.BytesIO(data))
        (self.contexts,) = CONTEXTS.unpack(data)
        return None

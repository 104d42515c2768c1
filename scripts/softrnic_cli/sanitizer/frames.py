# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Turns a copy of a stack into source lines, with elfutils."""

from __future__ import annotations

import ctypes
import functools
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from ctypes import (CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_int,
                    c_uint64, c_void_p)
from dataclasses import dataclass
from typing import Any

from .session import Mapping, Snapshot

MAX_FRAMES = 64
# Where struct pt_regs has each register, in DWARF's order, and the program
# counter.
REGISTERS = {
    "x86_64": ((10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16), 16),
    "aarch64": (tuple(range(32)), 32)}
# Above an address, pointer authentication keeps a signature.
ADDRESS_MASK = (1 << 48) - 1
ELF_HEADER = struct.Struct("=4s28xQ14xHH")
PROGRAM_HEADER = struct.Struct("=IIQQ")
PT_LOAD, PF_X = 1, 1
LOCATION = re.compile(r"(.*?):(\d+)(?::\d+)?")


@dataclass(frozen=True)
class Frame:
    function: str | None
    file: str | None
    line: int | None
    module: str | None
    address: int  # within the module, if that is known


@functools.cache
def _libdw() -> Any:
    return ctypes.CDLL("libdw.so.1")


def available() -> bool:
    """The program is linked with the library, so it stands for both."""
    return bool(shutil.which("eu-addr2line"))


@functools.cache
def _bias(mapping: Mapping) -> int | None:
    """What was added to the file's addresses; None if it is gone or no ELF."""
    try:
        with open(mapping.path, "rb") as file:
            magic, table, size, count = ELF_HEADER.unpack(
                file.read(ELF_HEADER.size))
            for index in range(count if magic == b"\x7fELF" else 0):
                file.seek(table + index * size)
                kind, flags, offset, address = PROGRAM_HEADER.unpack(
                    file.read(PROGRAM_HEADER.size))
                if kind == PT_LOAD and flags & PF_X:
                    return int(mapping.start - mapping.offset + offset
                               - address)
    except (OSError, struct.error):
        pass
    return None


def _table(*functions: Any) -> Any:
    return (c_void_p * len(functions))(
        *(ctypes.cast(function, c_void_p) for function in functions))


def _walk(dwfl: c_void_p, snapshot: Snapshot) -> list[int]:
    """libdw asks for registers and memory, and names each frame in turn."""
    libdw, addresses = _libdw(), []
    saved = memoryview(snapshot.registers).cast("Q")
    order, counter = REGISTERS[os.uname().machine]
    registers = (c_uint64 * len(order))(
        *(saved[index] & ADDRESS_MASK for index in order))

    def read_word(_dwfl: int, address: int, word: Any, _data: int) -> bool:
        offset = address - snapshot.pointer
        if not 0 <= offset <= len(snapshot.memory) - 8:
            return False
        (value,) = struct.unpack_from("=Q", snapshot.memory, offset)
        word[0] = value & ADDRESS_MASK
        return True

    def set_registers(thread: int, _data: int) -> bool:
        libdw.dwfl_thread_state_register_pc(c_void_p(thread),
                                            c_uint64(saved[counter]))
        return bool(libdw.dwfl_thread_state_registers(
            c_void_p(thread), 0, len(registers), registers) & 0xff)

    def take_frame(frame: int, _data: int) -> int:
        address = c_uint64()
        libdw.dwfl_frame_pc(c_void_p(frame), byref(address), None)
        # Each address is that of the instruction after the call or the store.
        addresses.append(address.value - 1)
        return len(addresses) == MAX_FRAMES

    callbacks = (
        CFUNCTYPE(c_int)(lambda: 1), None,
        CFUNCTYPE(c_bool, c_void_p, c_uint64, POINTER(c_uint64), c_void_p)(
            read_word),
        CFUNCTYPE(c_bool, c_void_p, c_void_p)(set_registers), None, None)
    table = _table(*callbacks)
    libdw.dwfl_attach_state(dwfl, None, 1, table, None)
    libdw.dwfl_getthread_frames(
        dwfl, 1, CFUNCTYPE(c_int, c_void_p, c_void_p)(take_frame), None)
    libdw.dwfl_end(dwfl)
    return addresses


def _unwind(snapshot: Snapshot) -> list[int]:
    libdw = _libdw()
    table = _table(libdw.dwfl_linux_proc_find_elf,
                   libdw.dwfl_standard_find_debuginfo, None, None)
    libdw.dwfl_begin.restype = c_void_p
    dwfl = c_void_p(libdw.dwfl_begin(table))
    # Patching its code splits a file's mapping, and libdw drops a file that
    # is reported twice.
    for name, bias in {(each.path, _bias(each)) for each in snapshot.mappings}:
        if bias is not None:
            path = c_char_p(os.fsencode(name))
            libdw.dwfl_report_elf(dwfl, path, path, -1, c_uint64(bias), True)
    libdw.dwfl_report_end(dwfl, None, None)
    return _walk(dwfl, snapshot)


def _frame(module: str, address: int, name: str, location: str) -> Frame:
    function = name.partition(" inlined at ")[0]
    place = LOCATION.fullmatch(location)
    known = place if place and place[1] != "??" else None
    return Frame(None if function == "??" else function,
                 known[1] if known else None, int(known[2]) if known else None,
                 module, address)


class Symbols:
    """Remembers what it has looked up, since findings share most frames."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], list[Frame]] = {}

    def _look_up(self, module: str, addresses: Sequence[int]) -> None:
        """An address in inlined code gives several frames."""
        text = os.fsdecode(subprocess.run(
            ["eu-addr2line", "--addresses", "--functions", "--inlines",
             "--demangle", f"--exe={module}", *map(hex, addresses)],
            stdin=subprocess.DEVNULL, capture_output=True).stdout)
        answers = re.split(r"^0x[0-9a-f]+\n", text, flags=re.MULTILINE)[1:]
        for address, answer in zip(addresses, answers):
            lines = answer.splitlines()
            self._known[module, address] = [
                _frame(module, address, name, location)
                for name, location in zip(lines[::2], lines[1::2])]

    def frames(self, snapshot: Snapshot) -> tuple[Frame, ...]:
        places = [_place(snapshot, address) for address in _unwind(snapshot)]
        missing = [place for place in places if place not in self._known]
        for module in {module for module, _ in missing if module}:
            self._look_up(module, [address for each, address in missing
                                   if each == module])
        return tuple(frame for module, address in places
                     for frame in self._known.get((module, address))
                     or [Frame(None, None, None, module or None, address)])


def _place(snapshot: Snapshot, address: int) -> tuple[str, int]:
    for mapping in snapshot.mappings:
        if mapping.start <= address < mapping.end:
            return mapping.path, address - (_bias(mapping) or 0)
    return "", address

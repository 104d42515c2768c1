# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A command or a shell that is attached to a running guest.

The host imports this file for its messages. The guest runs it, once for each
session: session.py PORT [PREFIX...]. A virtio port is a bare stream of bytes,
so each message has its kind and its length in front.
"""

import contextlib
import fcntl
import json
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
from collections.abc import Iterator
from typing import IO

# An INPUT with no bytes ends the input. RESIZE holds a struct winsize.
START, INPUT, RESIZE, OUTPUT, ERRORS, STATUS = range(6)
HEADER = struct.Struct("=BI")
CHUNK = 1 << 14


def message(kind: int, data: bytes) -> bytes:
    return HEADER.pack(kind, len(data)) + data


def messages(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while len(header := stream.read(HEADER.size)) == HEADER.size:
        kind, size = HEADER.unpack(header)
        yield kind, stream.read(size)


def write_all(fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(fd, data):]


def _feed(received: Iterator[tuple[int, bytes]], fd: int) -> None:
    for kind, data in received:
        # The command need not read its input.
        with contextlib.suppress(OSError):
            if kind == RESIZE:
                fcntl.ioctl(fd, termios.TIOCSWINSZ, data)
            elif data:
                write_all(fd, data)
            elif not os.isatty(fd):
                os.close(fd)


def _relay(child: subprocess.Popen[bytes], outputs: dict[int, int],
           port: int) -> None:
    """A process that the command leaves behind does not hold the status up."""
    ended = os.pidfd_open(child.pid)
    while ready := set(select.select([ended, *outputs], [], [])[0]) - {ended}:
        for fd in ready:
            data = b""
            # A terminal ends with an error, and a pipe with an empty read.
            with contextlib.suppress(OSError):
                data = os.read(fd, CHUNK)
            if data:
                write_all(port, message(outputs[fd], data))
            else:
                del outputs[fd]
    status = child.wait()
    write_all(port, message(
        STATUS, bytes([128 - status if status < 0 else status])))


def _start(command: list[str], size: str | None
           ) -> tuple[subprocess.Popen[bytes], int, dict[int, int]]:
    """Return the child, the way to its input, and the kinds of its outputs."""
    if size:
        ours, terminal = os.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, bytes.fromhex(size))
        to_child, outputs, theirs = ours, {ours: OUTPUT}, [terminal] * 3
    else:
        (stdin, to_child), out, err = os.pipe(), os.pipe(), os.pipe()
        outputs = {out[0]: OUTPUT, err[0]: ERRORS}
        theirs = [stdin, out[1], err[1]]
    child = subprocess.Popen(["setsid", *["-c"] * bool(size), *command],
                             stdin=theirs[0], stdout=theirs[1],
                             stderr=theirs[2])
    for fd in set(theirs):
        os.close(fd)
    return child, to_child, outputs


def _serve(path: str, prefix: list[str]) -> None:
    port = os.open(path, os.O_RDWR)
    received = messages(open(port, "rb"))
    request = json.loads(next(received)[1])
    # The shell that started this file in the background ignores some signals.
    child, to_child, outputs = _start(
        [*prefix, "env", "--default-signal", "--", f"TERM={request['term']}",
         *request["command"]], request["size"])
    threading.Thread(target=_feed, args=(received, to_child)).start()
    threading.Thread(target=_relay, args=(child, outputs, port)).start()
    hangup = select.poll()
    hangup.register(port, select.POLLHUP)
    hangup.poll()
    if child.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGHUP)
    # Either thread may be waiting for the host, which has gone.
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1], sys.argv[2:])

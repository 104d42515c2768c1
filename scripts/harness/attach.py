# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Finding a running guest by its name, and running a command in it.

A guest has a port for each session, with a socket on the host. A client takes
one by making the file SLOT.busy, and names it on the port "wake". The guest
then starts session.py on it, and removes the file when that has ended.
"""

import contextlib
import fcntl
import itertools
import json
import os
import signal
import socket
import termios
import threading
import time
import tty
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import cache, session
from .process import Error

SLOTS = [f"session{index}" for index in range(8)]
# QEMU's back end for each port, from the job's folder.
PORTS = {"wake": "pipe,path=attach/wake",
         **{slot: f"socket,server=on,wait=off,path=attach/{slot}"
            for slot in SLOTS}}
# A script may attach at once to a guest that it has started in the background.
START_SECONDS = 5
POLL_SECONDS = 0.1
FREE_ATTEMPTS = 30


def _guests() -> Path:
    folder = cache.root() / "guests"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextlib.contextmanager
def announced(wanted: str, job: Path) -> Iterator[str]:
    """Hold the name for the job, or if it is empty, the first free number."""
    (job / "attach").mkdir(mode=0o700)
    for end in "in", "out":
        os.mkfifo(job / f"attach/wake.{end}")
    for name in [wanted] if wanted else map(str, itertools.count(1)):
        with open(_guests() / f"{name}.lock", "wb") as lock:
            try:
                os.lockf(lock.fileno(), os.F_TLOCK, 0)
            except OSError:
                continue
            link = _guests() / f"{name}.guest"
            link.unlink(missing_ok=True)
            link.symlink_to(job / "attach")
            try:
                yield name
            finally:
                link.unlink()
            return
    raise Error(f"a guest named {wanted!r} is running already")


def _running() -> list[str]:
    """The lock tells, since a runner that was killed leaves its link."""
    names = []
    for link in sorted(_guests().glob("*.guest")):
        with open(link.with_suffix(".lock"), "ab") as lock:
            try:
                os.lockf(lock.fileno(), os.F_TEST, 0)
            except OSError:
                names.append(link.stem)
    return names


def _find(wanted: str) -> Path:
    """Wait until the guest is ready."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        running = _running()
        found = [name for name in running if wanted in ("", name)]
        if len(found) > 1:
            raise Error(f"choose a guest with --name: {', '.join(found)}")
        if found and (_guests() / f"{found[0]}.guest/ready").exists():
            return _guests() / f"{found[0]}.guest"
        if not found and time.monotonic() > deadline:
            raise Error(f"no guest {wanted!r} is running; choose from: "
                        f"{', '.join(running)}" if running
                        else "no guest is running; scripts/vm starts one")
        time.sleep(POLL_SECONDS)


def _connect(folder: Path) -> socket.socket:
    # A socket's path has to be short.
    os.chdir(folder)
    # The guest needs a moment to free the slot of a session that has ended.
    for _ in range(FREE_ATTEMPTS):
        for slot in SLOTS:
            with contextlib.suppress(FileExistsError):
                Path(f"{slot}.busy").touch(exist_ok=False)
                port = socket.socket(socket.AF_UNIX)
                port.connect(slot)
                Path("wake.in").write_text(f"{slot}\n")
                return port
        time.sleep(POLL_SECONDS)
    raise Error(f"the guest has {len(SLOTS)} sessions, which is the limit")


def standard_input() -> Iterator[bytes]:
    """A job in the background of a terminal gets none, and is not stopped."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTIN})
    with contextlib.suppress(OSError):
        while data := os.read(0, session.CHUNK):
            yield data


def _window() -> bytes:
    return fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))


@contextlib.contextmanager
def _raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def run(name: str, command: Sequence[str]) -> int:
    """The command gets a terminal if this program has one."""
    terminal, sending = os.isatty(0) and os.isatty(1), threading.Lock()

    def send(kind: int, data: bytes) -> None:
        with sending, contextlib.suppress(OSError):
            port.sendall(session.message(kind, data))

    def feed() -> None:
        for data in itertools.chain(standard_input(), [b""]):
            send(session.INPUT, data)

    def resize(*_: object) -> None:
        threading.Thread(target=send, args=(session.RESIZE, _window()),
                         daemon=True).start()

    with (_connect(_find(name)) as port,
          _raw_terminal() if terminal else contextlib.nullcontext()):
        send(session.START, json.dumps({
            "command": command or ["bash", "-i"],
            "term": os.environ.get("TERM", "dumb"),
            "size": _window().hex() if terminal else None}).encode())
        threading.Thread(target=feed, daemon=True).start()
        if terminal:
            signal.signal(signal.SIGWINCH, resize)
        for kind, data in session.messages(port.makefile("rb")):
            if kind == session.STATUS:
                return data[0]
            session.write_all(1 if kind == session.OUTPUT else 2, data)
    raise Error("the guest stopped before the command had finished")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Keeps runs of the command from changing the system at the same time."""

import contextlib
import fcntl
import os
import signal
from collections.abc import Iterator
from pathlib import Path

from . import Error

FOLDER = Path("/run/softrnic")
SIGNALS = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM}


@contextlib.contextmanager
def changing() -> Iterator[None]:
    """Keep other runs out, and hold signals back so that no step is cut."""
    FOLDER.mkdir(exist_ok=True)
    FOLDER.chmod(0o755)
    lock = os.open(FOLDER / "lock", os.O_CREAT | os.O_WRONLY, 0o600)
    fcntl.flock(lock, fcntl.LOCK_EX)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        os.close(lock)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def check_signals() -> None:
    if any(signal.getsignal(number) != signal.SIG_IGN
           for number in signal.sigpending() & SIGNALS):
        raise Error("interrupted")

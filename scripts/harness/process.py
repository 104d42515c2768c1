# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Progress lines, errors, and the running of host programs."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

Command = Sequence[str | Path]

# As timeout(1) and env(1) have it, to stay clear of a command's own statuses.
STATUS_TIMEOUT = 124
STATUS_FAILED = 125


class Error(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    print(f"softrnic: {message}", file=sys.stderr, flush=True)


def run(command: Command, purpose: str, *, cwd: Path | None = None,
        text: str = "", tail: int = 40) -> str:
    """Feed a command some text and return what it prints."""
    done = subprocess.run(command, cwd=cwd, input=text, capture_output=True,
                          errors="replace", check=False)
    if done.returncode:
        lines = (done.stdout.splitlines()[-tail:]
                 + done.stderr.splitlines()[-tail:])
        detail = "\n".join(lines) or shlex.join(map(str, command))
        raise Error(f"could not {purpose}:\n{detail}")
    return done.stdout


def main(function: Callable[[], int]) -> NoReturn:
    """Exit with a command's status, cleaning up after it on any signal."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        sys.exit(function())
    except (Error, OSError) as error:
        say(str(error))
        sys.exit(STATUS_FAILED)

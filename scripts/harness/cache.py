# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cache folder, which any number of checkouts may use at once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import CHECKOUT
from .process import say


def root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base).resolve() / "softrnic"


def digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w", encoding="ascii") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another run to finish with {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    """Return the folder that fill() makes from these inputs, making it once.

    An entry appears whole and never changes, so its readers need no lock.
    """
    folder = root() / f"{name}-{digest(inputs)}"
    if folder.exists():
        return folder
    with locked(folder):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


@contextmanager
def build_folder(name: str) -> Iterator[Path]:
    """Lock a folder in which this checkout builds incrementally."""
    folder = root() / "build" / f"{CHECKOUT.name}-{digest(CHECKOUT)}" / name
    with locked(folder):
        folder.mkdir(exist_ok=True)
        yield folder

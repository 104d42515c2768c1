# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the command, and looking at the system without its help."""

import contextlib
import glob
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

PROFILES = Path("/sys/kernel/config/softrnic")
TIME_LIMIT = 60
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"

# Undoes what the current case set up.
cleanup = contextlib.ExitStack()


def attempt(command):
    return subprocess.run(["bash", "-ec", command], capture_output=True,
                          errors="surrogateescape", timeout=TIME_LIMIT)


def sh(command, undo=None):
    done = attempt(command)
    assert not done.returncode, f"{command}:\n{done.stdout}{done.stderr}"
    if undo:
        cleanup.callback(sh, undo)
    return done.stdout


def ask(command):
    return json.loads(sh(f"{command} --json"))


def same(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def has(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in {text!r}"


def refused(command, *words):
    """It fails with one line that has these words, and changes nothing."""
    before = state()
    done = attempt(command)
    has(done.stderr, "softrnic: ", *words)
    same((done.returncode, done.stdout, done.stderr.count("\n")), (1, "", 1))
    same(state(), before)


def state():
    return sorted(path for folder in (
        "/sys/class/infiniband/*", "/sys/class/net/*", "/run/netns/*",
        f"{PROFILES}/*", "/run/softrnic/*.json") for path in glob.glob(folder))


def adapters():
    return sorted(os.listdir("/sys/class/infiniband"))


def own_netdev(name="mine", address="192.0.2.1/24"):
    sh(f"ip link add {name} up type dummy;"
       f"ip address add {address} dev {name}", f"ip link delete {name}")


def sabotaged(tool, words, action):
    """A prefix for a command whose call of a tool first runs an action."""
    folder = cleanup.enter_context(tempfile.TemporaryDirectory())
    script = Path(folder, tool)
    script.write_text(f'#!/bin/sh\ncase "$*" in *{shlex.quote(words)}*) '
                      f'{action};; esac\nexec {shutil.which(tool)} "$@"\n')
    script.chmod(0o755)
    return f"PATH={folder}:$PATH"


@contextlib.contextmanager
def leaving_nothing():
    before = state()
    with cleanup:
        try:
            yield
        finally:
            if glob.glob("/run/softrnic/*.json"):
                sh("softrnic down")
    same(state(), before)

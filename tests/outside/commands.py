# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running programs, alone or as server and client, and judging them."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

# Seconds for one case, ample on a busy host. Sanitizers slow everything down.
LIMIT = 300 if Path("/sys/kernel/debug/kmemleak").exists() else 60
TCP_LISTEN = "0A"
# The names of the cases that are known never to end on the present rig.
HANGING = set()


class Failure(Exception):
    pass


class Skip(Exception):
    pass


def attempt(name, case, *arguments, **options):
    """Return (name, verdict, detail), which is what the parts yield."""
    if name in HANGING:
        return name, "hang", ""
    try:
        case(*arguments, **options)
    except (Failure, OSError) as failure:
        return name, "fail", str(failure)
    except Skip as reason:
        return name, "skip", str(reason)
    return name, "pass", ""


def wait_for(condition, what):
    deadline = time.monotonic() + LIMIT
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited {LIMIT} s for {what}")
        time.sleep(0.05)


def expect(pattern, output):
    if not re.search(pattern, output, re.M):
        raise Failure(f"no match for {pattern!r} in:\n{output}")


def sh(*words, text=""):
    """Return the standard output of a command that must succeed."""
    words = [str(word) for word in words]
    try:
        done = subprocess.run(words, input=text, capture_output=True,
                              errors="replace", timeout=LIMIT, check=False)
    except subprocess.TimeoutExpired as expired:
        raise Failure(str(expired)) from None
    if done.returncode:
        raise Failure(f"{shlex.join(words)}: status {done.returncode}\n"
                      f"{done.stdout}{done.stderr}")
    return done.stdout


class Background(contextlib.AbstractContextManager):
    def __init__(self, words):
        self.words = words
        self.log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=self.log,
            stderr=subprocess.STDOUT, start_new_session=True)

    def __exit__(self, *_):
        if self.status is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.log.close()

    def __str__(self):
        state = "running" if self.status is None else f"status {self.status}"
        return f"{shlex.join(self.words)}: {state}\n{self.output[-3000:]}"

    @property
    def status(self):
        return self.process.poll()

    @property
    def output(self):
        return Path(self.log.name).read_text(errors="replace")


def tcp_listener(pid):
    proc = Path(f"/proc/{pid}")
    files = {os.readlink(path) for path in (proc / "fd").iterdir()}
    sockets = [line.split() for name in ("tcp", "tcp6")
               for line in (proc / "net" / name).read_text().splitlines()]
    return any(fields[3] == TCP_LISTEN and f"socket:[{fields[9]}]" in files
               for fields in sockets)


def cm_listener(pid):
    return re.search(rf"state LISTEN .*pid {pid} ",
                     sh("rdma", "resource", "show", "cm_id"))


def pair(rig, server_words, client_words, listening=tcp_listener):
    """Run both to their end, and return the client's output."""
    def ready():
        with contextlib.suppress(OSError):
            return server.status is not None or listening(server.process.pid)

    def over():
        statuses = server.status, client.status
        return any(statuses) or None not in statuses

    with Background(rig.server.command(server_words)) as server:
        wait_for(ready, f"{server_words[0]} to listen")
        if server.status is not None:
            raise Failure(str(server))
        with Background(rig.client.command(client_words)) as client:
            with contextlib.suppress(Failure):
                wait_for(over, "the end")
            if (server.status, client.status) != (0, 0):
                raise Failure(f"{server}\n{client}")
            return client.output

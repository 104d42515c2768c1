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
STOCK = Path(__file__).resolve().parents[1] / "selftests/tools/stock"
STOCK_PORT = 18515
UCX_PORT = 13337


class Failure(Exception):
    pass


def wait_for(condition, what):
    deadline = time.monotonic() + LIMIT
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited {LIMIT} s for {what}")
        time.sleep(0.05)


def expect(pattern, output):
    if not re.search(pattern, output, re.M):
        raise Failure(f"no match for {pattern!r} in:\n{output}")


def sh(*words, text="", limit=LIMIT):
    """Return the standard output of a command that must succeed."""
    words = [str(word) for word in words]
    try:
        done = subprocess.run(words, input=text, capture_output=True,
                              errors="replace", timeout=limit, check=False)
    except subprocess.TimeoutExpired as expired:
        raise Failure(str(expired)) from None
    if done.returncode:
        raise Failure(f"{shlex.join(words)}: status {done.returncode}\n"
                      f"{done.stdout}{done.stderr}")
    return done.stdout


@contextlib.contextmanager
def fault(end, rule):
    sh("softrnic", "fault", "add", end.device, *rule.split())
    try:
        yield
    finally:
        sh("softrnic", "fault", "clear", end.device)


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


def ucx_listener(pid):
    """UCX may listen on other ports first, and in a child."""
    return f":{UCX_PORT:04X} 00000000:0000 0A" in Path(
        f"/proc/{pid}/net/tcp").read_text()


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


def stock(rig, program, gid_index=lambda end: end.gid_index()):
    """Run and judge a program of rdma-core or perftest as the selftests do."""
    # The script has time limits of its own, after which it shows the output.
    sh(STOCK, *(f"{end.device},{gid_index(end)},{end.namespace}"
                for end in (rig.client, rig.server)),
       rig.server.ipv4, rig.server.ipv4, STOCK_PORT, *program.split(),
       limit=None)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running programs on this machine, or on another through ssh."""

import contextlib
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.process import Error, run

START_SECONDS = 60
# [USER@]HOST[:DEVICE], as scp has it, with an IPv6 address in brackets.
PEER = re.compile(r"(?P<user>[^:\s]+@)?(?:\[(?P<literal>[^]\s]+)\]|"
                  r"(?P<name>[^]@:[\s]+))(?::(?P<device>[^/\s]+))?")


@dataclass(frozen=True)
class Machine:
    name: str = "this machine"
    # At which the other machine reaches it with TCP.
    address: str = "127.0.0.1"
    ssh: Sequence[str] = ()
    folder: str = ""  # ours, on another machine

    def command(self, words: Sequence[str], *options: str) -> list[str]:
        if not self.ssh:
            return list(words)
        return [*self.ssh, *options, "--", self.name, shlex.join(words)]

    def output(self, *words: str) -> str:
        return run(self.command(words), f"run {words[0]} on {self.name}")


class Background:
    """A program in the background, which ends with this context."""

    def __init__(self, machine: Machine, words: Sequence[str]) -> None:
        self.log = tempfile.NamedTemporaryFile()
        # With a terminal, the far side is hung up when ssh ends.
        self.process = subprocess.Popen(
            machine.command(words, "-qtt"), stdin=subprocess.DEVNULL,
            stdout=self.log, stderr=subprocess.STDOUT)

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self.log.close()

    @property
    def output(self) -> str:
        return Path(self.log.name).read_text(errors="replace")

    def wait_until(self, ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise Error(f"{what} did not start:\n{self.output.strip()}")
            time.sleep(0.1)


def parse_peer(text: str) -> tuple[str | None, str | None]:
    """Return ssh's destination, unless that is this machine, and a device."""
    match = PEER.fullmatch(text)
    if not match or text.startswith("-"):
        raise Error(f"PEER must be [USER@]HOST[:DEVICE[,ADDRESS]], not "
                    f"{text!r}")
    host = (match["user"] or "") + (match["literal"] or match["name"])
    return None if host == "localhost" else host, match["device"]


@contextlib.contextmanager
def connect(host: str, scratch: Path) -> Iterator[Machine]:
    """Log in once, and remove our folder there at the end."""
    ssh = ["ssh", "-S", str(scratch / "ssh").replace("%", "%%")]
    # Should we be killed, the connection still ends by itself.
    said = run([*ssh, "-M", "-o", "ControlPersist=600", "--", host,
                "printenv SSH_CONNECTION && mktemp -d"], f"log in to {host}")
    connection, folder = said.splitlines()[-2:]
    machine = Machine(host, connection.split()[2], ssh, folder)
    try:
        yield machine
    finally:
        for command in (machine.command(["rm", "-r", "--", folder]),
                        [*ssh, "-q", "-O", "exit", "--", host]):
            subprocess.run(command, stdin=subprocess.DEVNULL, check=False)


@contextlib.contextmanager
def lend(machine: Machine, agent: Path, arguments: Sequence[str],
         socket: Path) -> Iterator[Background]:
    """Start the agent there, with its socket forwarded to this one."""
    program, theirs = f"{machine.folder}/agent", f"{machine.folder}/socket"
    with agent.open("rb") as file:
        copy = ["sh", "-c", 'cat >"$0" && chmod 700 "$0"', program]
        if subprocess.run(machine.command(copy), stdin=file,
                          check=False).returncode:
            raise Error(f"could not copy the agent to {machine.name}")
    run([*machine.ssh, "-O", "forward", "-L", f"{socket}:{theirs}", "--",
         machine.name], f"forward a socket to {machine.name}")
    with Background(machine, ["env", f"AGENT_SOCKET={theirs}", program,
                              *arguments]) as server:
        server.wait_until(lambda: "# listening" in server.output,
                          f"the agent on {machine.name}")
        yield server

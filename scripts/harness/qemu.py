# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One boot of a guest: QEMU's command line, its output and its time limit."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from . import tree
from .kernel import Kernel
from .process import Command, Error

# Without ERMS and FSRM the kernel avoids "rep movsb", which emulates slowly.
CPUS = {"tcg": "max,-erms,-fsrm", "kvm": "host"}
# The host sends an NMI at the time limit, to get every CPU's backtrace and
# the blocked tasks.
KERNEL_OPTIONS = ("console=ttyS0 loglevel=5 panic=-1 oops=panic "
                  "unknown_nmi_panic panic_print=0xc0 mitigations=off "
                  "no_timer_check tsc=reliable cryptomgr.notests "
                  "sysrq_always_enabled printk.devkmsg=on")
BACKTRACE_SECONDS = 5


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    initramfs: Path
    root_image: Path
    folder: Path
    memory_mib: int
    cpus: int
    interactive: bool
    link: socket.socket | None = None


def accelerator() -> str:
    name = os.environ.get("ACCEL") or "tcg"
    if name not in CPUS:
        raise Error(f"ACCEL must be tcg or kvm, not {name!r}")
    return name


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")


def _share(tag: str, path: Path, options: str = "") -> list[str]:
    return ["-virtfs", f"local,mount_tag={tag},security_model=none,"
                       f"multidevs=remap,{options}path={_quote(path)}"]


def _ports(machine: Machine, job: Path) -> list[str]:
    if machine.interactive:
        return ["-chardev", "stdio,id=shell,signal=off",
                "-device", "virtconsole,chardev=shell"]
    return [option for name in ("out", "err") for option in (
        "-chardev", f"file,id={name},path={_quote(job / name)}",
        "-device", f"virtserialport,chardev={name},name={name}")]


def _network(link: socket.socket | None) -> list[str]:
    if not link:
        return []
    return ["-netdev", f"socket,id=link,fd={link.fileno()}",
            "-device", "virtio-net-pci,netdev=link,romfile="]


def emulator() -> Command:
    """A machine with no devices yet."""
    tools = tree.tools()
    return [
        # Never outlive the runner, however that ends.
        "setpriv", "--pdeathsig", "KILL",
        *tree.program(tools, "usr/bin/qemu-system-x86_64"),
        "-L", tools / "usr/share/qemu", "-L", tools / "usr/share/seabios",
        "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
        "-nic", "none", "-accel", accelerator(), "-cpu", CPUS[accelerator()],
        "-machine", "q35,sata=off,smbus=off,i8042=off"]


def command(machine: Machine, job: Path, monitor_fd: int) -> Command:
    return [
        "env", f"TMPDIR={job}", *emulator(),
        "-smp", str(machine.cpus), "-m", f"{machine.memory_mib}M",
        "-kernel", machine.kernel.folder / "vmlinuz",
        "-initrd", machine.initramfs, "-append", KERNEL_OPTIONS,
        "-drive", "if=virtio,format=raw,snapshot=on,"
                  f"file={_quote(machine.root_image)}",
        *_share("job", job), *_share("folder", machine.folder),
        *_share("modules", machine.kernel.modules / "kernel", "readonly=on,"),
        "-chardev", f"file,id=console,path={_quote(job / 'console')}",
        "-serial", "chardev:console",
        "-chardev", f"socket,id=monitor,fd={monitor_fd}", "-mon", "monitor",
        "-device", "virtio-serial", *_ports(machine, job),
        *_network(machine.link)]


def _follow(qemu: subprocess.Popen[bytes], job: Path, seconds: float) -> bool:
    """Relay the guest's output; return whether the guest ended in time."""
    deadline = time.monotonic() + seconds
    with open(job / "out", "rb") as out, open(job / "err", "rb") as err:
        while True:
            ended = qemu.poll() is not None
            for file, stream in (out, sys.stdout), (err, sys.stderr):
                stream.buffer.write(file.read())
                stream.buffer.flush()
            if ended or time.monotonic() > deadline:
                return ended
            time.sleep(0.05)


def boot(machine: Machine, job: Path, seconds: float
         ) -> tuple[str, str | None]:
    """Return the console, and the backtraces if the time ran out."""
    console = job / "console"
    for name in "console", "out", "err":
        (job / name).write_bytes(b"")
    monitor, theirs = socket.socketpair()
    with monitor, theirs, subprocess.Popen(
            command(machine, job, theirs.fileno()),
            pass_fds=[end.fileno() for end in (theirs, machine.link) if end],
            stdin=None if machine.interactive else subprocess.DEVNULL) as qemu:
        try:
            ended = _follow(qemu, job, seconds)
            text = console.read_text(errors="replace")
            if ended:
                if qemu.returncode:
                    raise Error(f"QEMU failed with status {qemu.returncode}")
                return text, None
            monitor.sendall(b"nmi\n")
            with contextlib.suppress(subprocess.TimeoutExpired):
                qemu.wait(BACKTRACE_SECONDS)
            return text, console.read_text(errors="replace")[len(text):]
        finally:
            # Not SIGKILL: QEMU has the terminal to restore.
            qemu.terminate()

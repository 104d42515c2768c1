# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One boot of a guest: QEMU's command line, its output and its time limit."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import attach, tree
from .arch import ARM64, X86_64, Arch
from .kernel import Kernel
from .process import Command, Error


class Board(NamedTuple):
    machine: str
    emulated_cpu: str
    kernel_options: str
    # The monitor's command that makes the kernel panic at the time limit, for
    # every CPU's backtrace and the blocked tasks.
    interrupt: str


BOARDS = {
    # Without ERMS and FSRM the kernel avoids "rep movsb", which is slow here.
    X86_64.machine: Board(
        "q35,sata=off,smbus=off,i8042=off", "max,-erms,-fsrm",
        "console=ttyS0 unknown_nmi_panic no_timer_check tsc=reliable", "nmi"),
    # The standard algorithm of pointer authentication is slow here too. This
    # board has no NMI, but a break on its console starts a SysRq.
    ARM64.machine: Board(
        "virt,gic-version=max", "max,pauth-impdef=on,sve128=on,sme=off",
        "console=ttyAMA0", "chardev-send-break console"),
}
KERNEL_OPTIONS = ("loglevel=5 panic=-1 oops=panic panic_print=0xc0 "
                  "mitigations=off cryptomgr.notests sysrq_always_enabled "
                  "printk.devkmsg=on default_hugepagesz=2M")
SYSRQ_CRASH = b"c"
BACKTRACE_SECONDS = 5
CRASHES = (-signal.SIGABRT, -signal.SIGSEGV)
KVM = "/dev/kvm"


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    initramfs: Path
    root_image: Path
    shares: Sequence[Path]
    memory_mib: int
    cpus: int
    interactive: bool
    link: socket.socket | None = None
    input: socket.socket | None = None
    attachable: bool = False


class Boot(NamedTuple):
    console: str
    backtraces: str | None = None  # set if a time limit ended the guest
    # The boot stalled, or QEMU crashed in it.
    never_up: bool = False


def accelerator(arch: Arch) -> str:
    usable = not arch.is_foreign and os.access(KVM, os.R_OK | os.W_OK)
    name = os.environ.get("ACCEL") or ("kvm" if usable else "tcg")
    if name not in ("tcg", "kvm"):
        raise Error(f"ACCEL must be tcg or kvm, not {name!r}")
    if name == "kvm" and not usable:
        raise Error(f"KVM needs access to {KVM}, and a guest of this "
                    "machine's architecture; ACCEL=tcg needs neither")
    return name


def kernel_options(arch: Arch) -> str:
    return f"{BOARDS[arch.machine].kernel_options} {KERNEL_OPTIONS}"


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")


def _share(tag: str, path: Path, options: str = "") -> list[str]:
    return ["-virtfs", f"local,mount_tag={tag},security_model=none,"
                       f"multidevs=remap,{options}path={_quote(path)}"]


def _ports(machine: Machine) -> list[str]:
    ports = dict(attach.PORTS) if machine.attachable else {}
    options = []
    if machine.input:
        ports["in"] = f"socket,fd={machine.input.fileno()}"
    if machine.interactive:
        options = ["-chardev", "stdio,id=shell,signal=off",
                   "-device", "virtconsole,chardev=shell"]
    else:
        ports.update(out="file,path=out", err="file,path=err")
    for name, backend in ports.items():
        options += ["-chardev", f"{backend},id={name}",
                    "-device", f"virtserialport,chardev={name},name={name}"]
    return options


def _network(link: socket.socket | None) -> list[str]:
    if not link:
        return []
    return ["-netdev", f"socket,id=link,fd={link.fileno()}",
            "-device", "virtio-net-pci,netdev=link,romfile="]


def emulator(arch: Arch) -> Command:
    """A machine with no devices yet."""
    tools, board = tree.tools(arch), BOARDS[arch.machine]
    mode = accelerator(arch)
    return [
        # Never outlive the runner, however that ends.
        "setpriv", "--pdeathsig", "KILL",
        *tree.program(tools, f"usr/bin/qemu-system-{arch.machine}"),
        "-L", tools / "usr/share/qemu", "-L", tools / "usr/share/seabios",
        "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
        "-nic", "none", "-accel", mode, "-machine", board.machine,
        "-cpu", "host" if mode == "kvm" else board.emulated_cpu]


def command(machine: Machine, job: Path, monitor_fd: int) -> Command:
    """It runs in the job's folder, since a socket's path has to be short."""
    arch = machine.kernel.arch
    return [
        "env", f"TMPDIR={job}", *emulator(arch),
        "-smp", str(machine.cpus), "-m", f"{machine.memory_mib}M",
        "-kernel", machine.kernel.folder / "vmlinuz",
        "-initrd", machine.initramfs, "-append", kernel_options(arch),
        "-drive", "if=virtio,format=raw,snapshot=on,"
                  f"file={_quote(machine.root_image)}",
        *_share("job", job), *_share("bin", job / "bin", "readonly=on,"),
        *_share("modules", machine.kernel.modules / "kernel", "readonly=on,"),
        *(option for index, path in enumerate(machine.shares)
          for option in _share(f"share{index}", path)),
        "-chardev", "file,id=console,path=console,input-path=keys",
        "-serial", "chardev:console",
        "-chardev", f"socket,id=monitor,fd={monitor_fd}", "-mon", "monitor",
        "-device", "virtio-serial", *_ports(machine), *_network(machine.link)]


def _follow(qemu: subprocess.Popen[bytes], job: Path, seconds: float,
            boot_seconds: float) -> bool:
    """Relay the guest's output; return whether the guest ended in time."""
    start = time.monotonic()
    with open(job / "out", "rb") as out, open(job / "err", "rb") as err:
        while True:
            ended = qemu.poll() is not None
            for file, stream in (out, sys.stdout), (err, sys.stderr):
                stream.buffer.write(file.read())
                stream.buffer.flush()
            elapsed = time.monotonic() - start
            if ended or elapsed > seconds or (
                    elapsed > boot_seconds and not has_booted(job)):
                return ended
            time.sleep(0.05)


def has_booted(job: Path) -> bool:
    """The guest says so before it loads our modules or runs the job."""
    return (job / "booted").exists()


def _interrupt(qemu: subprocess.Popen[bytes], arch: Arch, job: Path,
               monitor: socket.socket) -> None:
    monitor.sendall(f"{BOARDS[arch.machine].interrupt}\n".encode())
    with (open(job / "keys", "r+b", buffering=0) as keys,
          contextlib.suppress(subprocess.TimeoutExpired)):
        # The break has to arrive first.
        time.sleep(0.5)
        keys.write(SYSRQ_CRASH)
        qemu.wait(BACKTRACE_SECONDS)


def boot(machine: Machine, job: Path, seconds: float,
         boot_seconds: float) -> Boot:
    console, arch = job / "console", machine.kernel.arch
    for name in "console", "out", "err":
        (job / name).write_bytes(b"")
    (job / "keys").unlink(missing_ok=True)
    os.mkfifo(job / "keys", 0o600)
    monitor, theirs = socket.socketpair()
    # QEMU would wait for a writer when it opens the FIFO.
    with (monitor, theirs, open(job / "keys", "r+b", buffering=0),
          subprocess.Popen(
              command(machine, job, theirs.fileno()), cwd=job,
              pass_fds=[end.fileno() for end
                        in (theirs, machine.link, machine.input) if end],
              stdin=None if machine.interactive else subprocess.DEVNULL)
          as qemu):
        try:
            ended = _follow(qemu, job, seconds, boot_seconds)
            text = console.read_text(errors="replace")
            # QEMU's CPU threads can race with the set-up of a PCI device.
            if ended and qemu.returncode in CRASHES and not has_booted(job):
                return Boot(text, never_up=True)
            if ended and qemu.returncode:
                raise Error(f"QEMU failed with status {qemu.returncode}" + (
                    "; ACCEL=tcg does without KVM"
                    * (accelerator(arch) == "kvm")))
            if ended:
                return Boot(text)
            stalled = boot_seconds < seconds and not has_booted(job)
            _interrupt(qemu, arch, job, monitor)
            return Boot(text, console.read_text(errors="replace")[len(text):],
                        stalled)
        finally:
            # Not SIGKILL: QEMU has the terminal to restore.
            qemu.terminate()

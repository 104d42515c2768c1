# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs one job in a fresh guest and judges how it went."""

import contextlib
import math
import os
import shlex
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import (CHECKOUT, GUEST_FILES, attach, backends, build, cache, console,
               debug_kernel, image, kernel, qemu, session, tree)
from .arch import HOST, Arch
from .process import STATUS_FAILED, STATUS_TIMEOUT, Error, say

VENDORS = tuple(backends.folders())
BACKENDS = {**{name: f"softrnic_{name}" for name in VENDORS},
            "rxe": "rdma_rxe", "none": ""}
TIMINGS = ("immediate", "sampled", "late")
# Where the guest sees the job's folder.
JOB = "/run/vm"
# A shared folder appears at its own path, where these would hide the guest.
SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/run/vm", "/sys", "/usr/bin",
                  "/usr/lib", "/usr/sbin", "/usr/share")
# Each takes a PCI slot.
MAX_SHARES = 16
# The time for each attempt to boot. It grows, since the host may just be slow.
BOOT_SECONDS = (45, 90, 360)
DEBUG_SLOWDOWN = 4


@dataclass(frozen=True)
class Job:
    command: Sequence[str] = ()  # none means a shell
    arch: Arch = HOST
    kernel: str = kernel.DEFAULT
    debug: bool = False
    rdma_core: str = image.DEFAULT
    backend: str = VENDORS[0]
    adapter: bool = True
    nodes: int = 0  # if set, these replace the one adapter
    timing: str | None = None  # None leaves the modules' default
    packages: Sequence[str] = ()
    memory_mib: int = 2048
    cpus: int = 2
    hugepages: int = 0
    timeout: float = math.inf
    folder: Path = field(default_factory=Path.cwd)
    shares: Sequence[Path] = ()  # beside that folder
    reads_input: bool = False
    # For attaching; the empty name stands for any that is free.
    name: str | None = None
    # C tests to compile: a name under JOB for each folder of the checkout.
    programs: Mapping[str, str] = field(default_factory=dict)
    # Folders of the checkout with a Kbuild of their own.
    test_modules: Sequence[Path] = ()
    # One of a pair of sockets, as the cable from eth0 to another guest.
    link: socket.socket | None = None
    # Console lines that contain this text fail nothing.
    tolerated: str | None = None


@dataclass(frozen=True)
class Result:
    status: int
    output: str = ""
    trouble: str | None = None  # set if the guest itself failed


def get_kernel(job: Job) -> kernel.Kernel:
    return (debug_kernel.get if job.debug else kernel.stock)(job.kernel,
                                                             job.arch)


def _shares(job: Job) -> list[Path]:
    """Sorted, so that a folder is mounted before those inside it."""
    folders = sorted({job.folder, *job.shares})
    if len(folders) > MAX_SHARES:
        raise Error(f"a guest can share {MAX_SHARES} folders, not "
                    f"{len(folders)}; share a folder above them")
    for folder in folders:
        for system in map(Path, SYSTEM_FOLDERS):
            if system.is_relative_to(folder) or folder.is_relative_to(system):
                raise Error(f"cannot share {str(folder)!r}, which would hide "
                            f"the guest's {system}; use another folder")
    return folders


def _install_modules(job: Job, linux: kernel.Kernel, folder: Path) -> None:
    """Index ours with the kernel's own here, where it is fast."""
    modules = folder / "lib/modules" / linux.release
    (modules / "updates").mkdir(parents=True)
    for index in linux.modules.glob("modules.*"):
        shutil.copy(index, modules)
    tops = [*([] if job.backend == "rxe" else [CHECKOUT]), *job.test_modules]
    for top in tops:
        uses_core = top != CHECKOUT and CHECKOUT in tops
        with build.modules(linux, top, uses_core) as built:
            for module in built:
                shutil.copy(module, modules / "updates")
    if tops:
        (modules / "kernel").symlink_to(linux.modules / "kernel")
        tree.depmod(folder, linux.release)
        (modules / "kernel").unlink()
    (modules / "kernel").mkdir()


def _install_command(job: Job, folder: Path) -> None:
    shutil.copytree(CHECKOUT / "scripts/softrnic_cli",
                    folder / "bin/softrnic_cli",
                    ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "scripts/softrnic", folder / "bin")
    image.compile_python(folder / "bin", job.rdma_core)


def _write_settings(job: Job, linux: kernel.Kernel, folder: Path) -> None:
    size = shutil.get_terminal_size()
    settings = {
        "backend_module": BACKENDS[job.backend] if job.adapter else "",
        "folder": job.folder,
        "hugepages": job.hugepages,
        "nodes": job.nodes,
        "release": linux.release,
        "term_size": f"rows {size.lines} cols {size.columns}",
        "timing": job.timing or "",
        "TERM": os.environ.get("TERM", "dumb"),
    }
    (folder / "settings").write_bytes(os.fsencode("".join(
        f"{name}={shlex.quote(str(value))}\n"
        for name, value in settings.items())
        + f"shares=({shlex.join(map(str, _shares(job)))})\n"
        + f"command=({shlex.join(job.command)})\n"))
    shutil.copy(GUEST_FILES / "init", folder)
    shutil.copy(session.__file__, folder)


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _judge(job: Job, folder: Path, boot: qemu.Boot) -> Result:
    log, backtraces, never_up = boot
    output, leaks = _read(folder / "out"), _read(folder / "leaks")
    judged = "\n".join(line for line in log.splitlines()
                       if not (job.tolerated and job.tolerated in line))
    trouble = console.trouble(judged) or _read(folder / "failure").strip()
    status = STATUS_FAILED
    if not trouble:
        if never_up:
            trouble = f"the guest did not come up in {len(BOOT_SECONDS)} boots"
        elif backtraces is not None:
            status = STATUS_TIMEOUT
            trouble = f"the guest hung: still running after {job.timeout:g} s"
        elif leaks:
            trouble = ("the guest leaked kernel memory: kmemleak found "
                       f"{leaks.count('unreferenced object')} objects")
            log += console.name_addresses(leaks, _read(folder / "symbols"))
        elif finished := _read(folder / "status"):
            return Result(int(finished), output)
        else:
            trouble = "the guest stopped before its command had finished"
    say("the guest's console:")
    print(log, file=sys.stderr)
    if backtraces:
        say("what the guest was doing when it was stopped:")
        print(backtraces, file=sys.stderr)
    say(trouble)
    return Result(status, output, trouble)


@contextlib.contextmanager
def _input(job: Job, taken: threading.Event) -> Iterator[socket.socket | None]:
    """A socket that yields our standard input, for a command that reads it."""
    def feed() -> None:
        with contextlib.suppress(OSError):
            for data in attach.standard_input():
                taken.set()
                ours.sendall(data)
            ours.shutdown(socket.SHUT_WR)

    if not (job.reads_input and job.command):
        yield None
        return
    ours, theirs = socket.socketpair()
    with ours, theirs:
        threading.Thread(target=feed, daemon=True).start()
        yield theirs


def _boot_until_up(job: Job, machine: qemu.Machine, folder: Path) -> qemu.Boot:
    """Nothing of ours or of the user's has run until the guest is up."""
    for attempt, seconds in enumerate(BOOT_SECONDS, 1):
        seconds *= DEBUG_SLOWDOWN if job.debug else 1
        for report in "attach/ready", "booted", "failure", "leaks", "status":
            (folder / report).unlink(missing_ok=True)
        boot = qemu.boot(machine, folder, job.timeout, seconds)
        if not boot.never_up or attempt == len(BOOT_SECONDS):
            break
        say(("QEMU crashed in the boot" if boot.backtraces is None else
             f"the guest has not come up in {seconds} s") + "; booting again")
    return boot


def _boot(job: Job, machine: qemu.Machine, folder: Path,
          input_taken: threading.Event) -> Result:
    boot = _boot_until_up(job, machine, folder)
    if (qemu.accelerator(job.arch) == "tcg"
            and console.is_stale_breakpoint(boot.console)):
        lost = input_taken.is_set() and qemu.has_booted(folder)
        say("QEMU ran a breakpoint that the kernel had already removed "
            "(Oops: int3). That is the emulator's fault; "
            + ("the input is gone, so run the command again yourself" if lost
               else "booting again, once"))
        if not lost:
            boot = _boot_until_up(job, machine, folder)
    return _judge(job, folder, boot)


def _prepare(job: Job, linux: kernel.Kernel, folder: Path) -> None:
    folder.chmod(0o755)
    _install_modules(job, linux, folder)
    _install_command(job, folder)
    for target, source in job.programs.items():
        build.programs(source, job.rdma_core, job.arch, folder / target)
    _write_settings(job, linux, folder)


def run(job: Job) -> Result:
    mode = "with KVM" if qemu.accelerator(job.arch) == "kvm" else "emulated"
    shares, input_taken = _shares(job), threading.Event()
    cache.root().mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        folder = Path(held.enter_context(
            tempfile.TemporaryDirectory(prefix="job-", dir=cache.root())))
        name = None if job.name is None else held.enter_context(
            attach.announced(job.name, folder))
        root_image = image.root_image(job.rdma_core, job.arch, job.packages)
        linux = get_kernel(job)
        _prepare(job, linux, folder)
        machine = qemu.Machine(
            linux, image.initramfs(linux), root_image, shares, job.memory_mib,
            job.cpus, interactive=not job.command, link=job.link,
            input=held.enter_context(_input(job, input_taken)),
            attachable=bool(name))
        say(f"booting Linux {linux.release} with Debian "
            f"{image.SUITES[job.rdma_core]}, {mode}"
            + (f", as guest {name}" if name else ""))
        return _boot(job, machine, folder, input_taken)

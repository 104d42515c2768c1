# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs one job in a fresh guest and judges how it went."""

import math
import os
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import (CHECKOUT, GUEST_FILES, backends, build, cache, console,
               debug_kernel, image, kernel, qemu, tree)
from .process import STATUS_FAILED, STATUS_TIMEOUT, Error, say

VENDORS = tuple(backends.folders())
BACKENDS = {**{name: f"softrnic_{name}" for name in VENDORS},
            "rxe": "rdma_rxe", "none": ""}
TIMINGS = ("immediate", "sampled", "late")
# Where the guest sees the job's folder.
JOB = "/run/vm"
# The shared folder appears at its own path, where these would hide the guest.
SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/run/vm", "/sys", "/usr/bin",
                  "/usr/lib", "/usr/sbin", "/usr/share")


@dataclass(frozen=True)
class Job:
    command: Sequence[str] = ()  # none means a shell
    kernel: str = kernel.DEFAULT
    debug: bool = False
    rdma_core: str = image.DEFAULT
    backend: str = VENDORS[0]
    adapter: bool = True
    timing: str | None = None  # None leaves the modules' default
    packages: Sequence[str] = ()
    memory_mib: int = 2048
    cpus: int = 2
    hugepages: int = 0
    timeout: float = math.inf
    folder: Path = field(default_factory=Path.cwd)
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


def get_kernel(series: str, debug: bool) -> kernel.Kernel:
    return debug_kernel.get(series) if debug else kernel.stock(series)


def _check_folder(folder: Path) -> None:
    for system in map(Path, SYSTEM_FOLDERS):
        if system.is_relative_to(folder) or folder.is_relative_to(system):
            raise Error(f"cannot share {str(folder)!r}, which would hide the "
                        f"guest's {system}; start from another folder")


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


def _install_command(folder: Path) -> None:
    shutil.copytree(CHECKOUT / "scripts/softrnic_cli",
                    folder / "bin/softrnic_cli")
    shutil.copy(CHECKOUT / "scripts/softrnic", folder / "bin")


def _write_settings(job: Job, linux: kernel.Kernel, folder: Path) -> None:
    size = shutil.get_terminal_size()
    settings = {
        "backend_module": BACKENDS[job.backend] if job.adapter else "",
        "folder": job.folder,
        "hugepages": job.hugepages,
        "release": linux.release,
        "term_size": f"rows {size.lines} cols {size.columns}",
        "timing": job.timing or "",
        "TERM": os.environ.get("TERM", "dumb"),
    }
    (folder / "settings").write_bytes(os.fsencode("".join(
        f"{name}={shlex.quote(str(value))}\n"
        for name, value in settings.items())
        + f"command=({shlex.join(job.command)})\n"))
    shutil.copy(GUEST_FILES / "init", folder)


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _judge(job: Job, folder: Path, log: str, backtraces: str | None) -> Result:
    output, leaks = _read(folder / "out"), _read(folder / "leaks")
    judged = "\n".join(line for line in log.splitlines()
                       if not (job.tolerated and job.tolerated in line))
    trouble = console.trouble(judged) or _read(folder / "failure").strip()
    status = STATUS_FAILED
    if not trouble:
        if backtraces is not None:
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
        say("what the guest was doing when an NMI stopped it:")
        print(backtraces, file=sys.stderr)
    say(trouble)
    return Result(status, output, trouble)


def _boot(job: Job, machine: qemu.Machine, folder: Path) -> Result:
    log, backtraces = qemu.boot(machine, folder, job.timeout)
    if qemu.accelerator() == "tcg" and console.is_stale_breakpoint(log):
        say("QEMU ran a breakpoint that the kernel had already removed "
            "(Oops: int3). That is the emulator's fault; booting again, once")
        for report in "failure", "leaks", "status":
            (folder / report).unlink(missing_ok=True)
        log, backtraces = qemu.boot(machine, folder, job.timeout)
    return _judge(job, folder, log, backtraces)


def run(job: Job) -> Result:
    qemu.accelerator()
    _check_folder(job.folder)
    root_image = image.root_image(job.rdma_core, job.packages)
    linux = get_kernel(job.kernel, job.debug)
    machine = qemu.Machine(linux, image.initramfs(linux), root_image,
                           job.folder, job.memory_mib, job.cpus,
                           interactive=not job.command, link=job.link)
    with tempfile.TemporaryDirectory(prefix="job-", dir=cache.root()) as name:
        folder = Path(name)
        folder.chmod(0o755)
        _install_modules(job, linux, folder)
        _install_command(folder)
        for target, source in job.programs.items():
            build.programs(source, job.rdma_core, folder / target)
        _write_settings(job, linux, folder)
        say(f"booting Linux {linux.release} with Debian "
            f"{image.SUITES[job.rdma_core]}")
        return _boot(job, machine, folder)

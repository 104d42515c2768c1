# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The test suites. Each runs with the same options and returns outcomes."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import (CHECKOUT, guest, image, kernel, lint, module_checks, results,
               structure)
from .process import Command, run
from .results import Outcome

OUTSIDE_PACKAGES = ("fio", "hwloc-nox", "libfabric-bin", "nfs-kernel-server",
                    "open-iscsi", "openmpi-bin", "pciutils",
                    "prometheus-node-exporter", "python3-mpi4py",
                    "python3-pyverbs", "python3-scapy", "rdma-core", "tshark",
                    "ucx-utils")
HUGEPAGES = 32
SOAK_MINUTES = 30
SOAK_CPUS = 4
# The parts that every release of rdma-core runs, with no further package.
PORTABLE_PARTS = ("pingpong", "cm", "perftest")
# The parts that are applications, and that make no mistake on purpose.
SANITIZED_PARTS = (*PORTABLE_PARTS, "ucx", "libfabric", "mpi")


@dataclass(frozen=True)
class Options:
    job: guest.Job
    full: bool = False
    tests: Sequence[str] = ()
    # For the targets that cover every back end unless one is named.
    backends: Sequence[str] = guest.VENDORS
    # For the targets that run at random, or for a time.
    seed: int | None = None
    minutes: float | None = None

    def on(self, *, series: str | None = None, backend: str | None = None,
           rdma_core: str | None = None, debug: bool = False) -> "Options":
        job = self.job
        return replace(self, job=replace(
            job, kernel=series or job.kernel, backend=backend or job.backend,
            rdma_core=rdma_core or job.rdma_core, debug=debug or job.debug))


def on_host(command: Command) -> list[Outcome]:
    lines = []
    with subprocess.Popen(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, errors="replace") as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return results.from_run("".join(lines), process.returncode)


def in_guest(job: guest.Job) -> list[Outcome]:
    done = guest.run(replace(job, adapter=False, folder=CHECKOUT))
    return results.from_run(done.output, done.status, done.trouble)


def pytest(suite: str, words: Sequence[str], option: str = "--only"
           ) -> list[str]:
    """Each of the words chooses tests, unless it is an option itself."""
    # Debian's pytest is for Debian's Python, whatever the PATH has first.
    return ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "/usr/bin/python3",
            "-B", "-m", "pytest", f"tests/{suite}", "--ktap", "-qq",
            "--no-summary", *(word if word.startswith("-")
                              else f"{option}={word}" for word in words)]


def style(_: Options) -> list[Outcome]:
    rules = {"no include from a layer above":
             structure.upward_includes(CHECKOUT),
             "no static name twice": structure.repeated_statics(CHECKOUT),
             "kernel-doc":
             structure.kernel_doc(CHECKOUT, kernel.stock(kernel.DEFAULT))}
    return [*lint.style(), *map(structure.outcome, rules, rules.values())]


def modules(options: Options) -> list[Outcome]:
    return module_checks.check(kernel.stock(options.job.kernel,
                                            options.job.arch))


def unit(_: Options) -> list[Outcome]:
    run([CHECKOUT / "scripts/need", "make", "gcc", "libc6-dev",
         "libibverbs-dev", "binutils-aarch64-linux-gnu",
         "binutils-x86-64-linux-gnu"], "install what the unit tests need")
    # make cannot take a path with a space, and the cache's may have one.
    with tempfile.TemporaryDirectory() as folder:
        uapi = Path(folder, "uapi")
        uapi.mkdir()
        sources = kernel.stock("6.12").folder / "root/usr/src"
        (uapi / "rdma").symlink_to(next(sources.glob("*/include/uapi/rdma")))
        return on_host(["make", "-s", "-C", "tests/unit", f"O={folder}",
                        f"UAPI={uapi}", "check"])


def harness(options: Options) -> list[Outcome]:
    run([CHECKOUT / "scripts/need", "python3-pytest"], "install pytest")
    return on_host(pytest("harness", options.tests))


def selftests(options: Options, *settings: str) -> list[Outcome]:
    if options.seed is not None:
        settings += (f"SOAK_SEED={options.seed}",)
    return in_guest(replace(
        options.job, programs={"selftests": "tests/selftests"},
        test_modules=[path.parent for path
                      in CHECKOUT.glob("tests/selftests/*/Kbuild")],
        command=[f"SELFTEST_BIN={guest.JOB}/selftests", *settings,
                 "tests/selftests/run", "--backend", options.job.backend,
                 *(["--full"] if options.full else []), *options.tests]))


def soak(options: Options) -> list[Outcome]:
    """All the back ends share one guest, and so the core's locks."""
    seconds = round(60 * (SOAK_MINUTES if options.minutes is None
                          else options.minutes))
    job = replace(options.job, timeout=options.job.timeout + seconds,
                  cpus=SOAK_CPUS)
    return selftests(replace(options, job=job, tests=["soak"]),
                     f"SOAK_SECONDS={seconds}",
                     f"SOAK_BACKENDS={' '.join(options.backends)}")


def command(options: Options) -> list[Outcome]:
    return in_guest(replace(options.job, backend="none",
                            command=pytest("command", options.tests)))


def outside(options: Options, *prefix: str) -> list[Outcome]:
    job, parts = options.job, options.tests
    if job.rdma_core == image.DEFAULT:
        job = replace(job, packages=OUTSIDE_PACKAGES, hugepages=HUGEPAGES)
        if job.backend != guest.VENDORS[0]:
            parts = ["--alone", *parts]
    else:
        parts = ["--alone", *(parts or PORTABLE_PARTS)]
    return in_guest(replace(job, command=[*prefix, *pytest("outside", [
        f"--backend={job.backend}", *([] if options.full else ["--quick"]),
        *parts], "--part")]))


def sanitized(options: Options) -> list[Outcome]:
    """An error that the suppressions do not explain fails the run."""
    parts = options.tests or (
        SANITIZED_PARTS if options.job.backend == guest.VENDORS[0]
        else PORTABLE_PARTS)
    return outside(replace(options, full=True, tests=["--alone", *parts]),
                   "sh", "-c", 'modprobe softrnic && exec "$@"', "-",
                   "softrnic", "sanitize", "--suppressions",
                   "tests/outside/expected/sanitize.supp", "--")

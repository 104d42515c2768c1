# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Coverage-guided fuzzing of the parsers, with the programs in tests/fuzz."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from . import CHECKOUT, cache, chroot, tree
from .process import Command, Error, run, say
from .results import Outcome
from .suites import Options

TOOLS = (*tree.BASE, "clang", "libcapstone-dev", "libclang-rt-dev",
         "libzydis-dev", "make")
SOURCES = Path("tests/fuzz")
FINDINGS = Path("build/fuzz-findings")
MINUTES = 2
# libFuzzer takes 0 as "any", and has 32 bits.
SEEDS = range(1, 1 << 32)
# The parsers allocate nothing, and the leak check needs ptrace.
SANITIZERS = "ASAN_OPTIONS=detect_leaks=0:allow_addr2line=1:handle_abort=1"
# The largest WQE fits, and values near a compared limit count as progress.
LIMITS = ("-max_len=1100", "-len_control=20", "-use_value_profile=1",
          "-timeout=20")
FIGURES = re.compile(r"^#(\d+)\s+DONE\s+cov: (\d+).*"
                     r"^stat::accepted_inputs: (\d+)", re.M | re.S)
PROGRESS = re.compile(r"^(#\d+\s|INFO:|Dictionary:).*\n", re.M)


def chosen(options: Options) -> list[str]:
    known = sorted(path.stem for path in (CHECKOUT / SOURCES).glob("*.c"))
    for name in options.tests:
        if name not in known:
            raise Error(f"no fuzzer {name!r}; there are: {' '.join(known)}")
    return list(options.tests) or known


def limits(options: Options, fuzzers: int) -> list[str]:
    """The fuzzers share the time evenly."""
    seed = SEEDS[0] if options.seed is None else options.seed
    minutes = MINUTES if options.minutes is None else options.minutes
    if seed not in SEEDS:
        raise Error(f"SEED must be from {SEEDS[0]} to {SEEDS[-1]}, not {seed}")
    if not 0 < minutes < 1e6:
        raise Error(f"MINUTES must be above 0 and below 1e6, not {minutes:g}")
    seconds = max(1, round(minutes * 60 / fuzzers))
    return [f"-seed={seed}", f"-max_total_time={seconds}", *LIMITS]


def judge(name: str, status: int, log: str) -> Outcome:
    figures = FIGURES.search(log)
    if status or not figures:
        print(PROGRESS.sub("", log), flush=True)
        saved = re.search(r"Test unit written to (\S+)", log)
        return Outcome(name, "fail", f"on the input {saved[1]}" if saved
                       else f"exit status {status}")
    inputs, edges, accepted = map(int, figures.groups())
    detail = f"{inputs} inputs, {accepted} accepted, {edges} edges"
    say(f"{name}: {detail}")
    return Outcome(name, "pass" if accepted else "fail", detail)


def _run(name: str, flags: list[str], enter: Callable[[Command], Command]
         ) -> Outcome:
    """Earlier findings are its first inputs, so they fail until mended."""
    words = SOURCES / f"{name}.dict"
    if (CHECKOUT / words).exists():
        flags = [*flags, f"-dict={words}"]
    findings = FINDINGS / name
    (CHECKOUT / findings).mkdir(parents=True, exist_ok=True)
    if earlier := [str(path.relative_to(CHECKOUT))
                   for path in sorted((CHECKOUT / findings).iterdir())]:
        flags = [*flags, f"-seed_inputs={','.join(earlier)}"]
    done = subprocess.run(
        enter([SANITIZERS, f"/build/{name}", *flags,
               f"-artifact_prefix={findings}/"]),
        stdin=subprocess.DEVNULL, capture_output=True, errors="replace",
        check=False)
    return judge(name, done.returncode, done.stderr)


def fuzz(options: Options) -> list[Outcome]:
    names = chosen(options)
    flags = limits(options, len(names))
    tools = tree.get("fuzz-tools", "trixie", TOOLS)
    with cache.build_folder(tools.name) as folder:
        def enter(command: Command) -> Command:
            return chroot.command(tools, command,
                                  {"/src": CHECKOUT, "/build": folder}, "/src")

        run(enter(["make", "-s", chroot.JOBS, "-C", SOURCES, "O=/build"]),
            "build the fuzzers")
        say(f"fuzzing with {' '.join(flags)}")
        return [_run(name, flags, enter) for name in names]

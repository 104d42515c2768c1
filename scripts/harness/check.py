# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The Makefile's test targets: which suites each runs, and the total."""

import argparse
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from . import (CHECKOUT, GUEST_FILES, arch, build, compile_commands, fuzzing,
               guest, image, installing, kernel, process, results, suites,
               two_guests, vm)
from .results import Outcome
from .suites import Options

Suite = Callable[[Options], list[Outcome]]
Plan = Iterator[tuple[Suite, Options]]

TIMEOUT = 3600
# An emulated CPU takes two seconds to start Python, for each call of a test.
QUICK_COMMAND_TESTS = ("refusals.bad_settings", "refusals.failed_negotiation",
                       "lifetime.advice_for_a_pair_works", "inspecting.log",
                       "inspecting.caps_follow*", "faults.from_a_rule*")


# What "make test" runs on each back end after the first, beside any own test.
QUICK_SELFTESTS = ("--path", "ab4", "cq", "features", "datagram", "errors",
                   "flush", "notify", "srq", "transfer", "vendors",
                   "fault_errors", "dumps:live*,failures*", "bad_input",
                   "soak", "counters", "vendor_counters",
                   "statistics:own*")
# With the pages of x86-64, only these meet code that is arm64's own.
ARCH_SELFTESTS = ("doorbell", "devx", "pci", "sanitize")
STEADY_SELFTESTS = ("bad_input", "allocations", "teardown")


def _with_errors(options: Options, backend: str) -> Options:
    """libmana's handling of errors is at its strictest in the latest."""
    return options.on(backend=backend,
                      rdma_core="latest" if backend == "mana" else None)


def lint(options: Options) -> Plan:
    yield suites.style, options
    yield suites.modules, options


def _quick(options: Options, backend: str) -> Options:
    own = [path.stem for path
           in CHECKOUT.glob(f"tests/selftests/adapter/{backend}*.c")]
    return replace(_with_errors(options, backend),
                   tests=(*QUICK_SELFTESTS, *own))


def test_arm64(options: Options) -> Plan:
    first = options.backends[0]
    for each in arch.ARM64, arch.ARM64_16K:
        on = replace(options, tests=(), job=replace(options.job, arch=each))
        yield suites.selftests, (
            on if each == arch.ARM64_16K else
            replace(on, tests=(*QUICK_SELFTESTS, *ARCH_SELFTESTS)))
        yield suites.outside, replace(on, full=True, tests=(
            "--alone", "pingpong",
            *("rdma-core", "rdma-core-mlx5", "ucx") * (first == "mlx5")))
        for backend in options.backends[1:]:
            yield suites.selftests, _quick(on, backend)
            yield suites.outside, replace(on.on(backend=backend),
                                          tests=["pingpong"])


def test(options: Options) -> Plan:
    options = replace(options, tests=())
    yield from lint(options)
    yield suites.modules, replace(options, job=replace(
        options.job, arch=arch.ARM64_16K if options.job.arch == arch.X86_64
        else arch.X86_64))
    for suite in suites.unit, suites.harness, suites.selftests, suites.outside:
        yield suite, options
    for backend in options.backends[1:]:
        yield suites.selftests, _quick(options, backend)
    if options.job.backend != "rxe":
        yield suites.command, replace(options, tests=QUICK_COMMAND_TESTS)


def test_outside(options: Options) -> Plan:
    options = replace(options, full=True)
    releases = [options.job.rdma_core]
    if not options.tests and options.job.rdma_core == image.DEFAULT:
        releases += sorted(image.SUITES.keys() - {image.DEFAULT})
    for backend in options.backends:
        for release in releases:
            yield suites.outside, options.on(backend=backend,
                                             rdma_core=release)


def soak(options: Options) -> Plan:
    options = replace(options.on(debug=True), full=True)
    tests = options.tests or ("soak", *STEADY_SELFTESTS)
    if "soak" in tests:
        yield suites.soak, options
    if rest := [name for name in tests if name != "soak"]:
        for backend in options.backends:
            yield suites.selftests, replace(options.on(backend=backend),
                                            tests=rest)


def test_all(options: Options) -> Plan:
    options = replace(options, full=False, tests=())
    for suite in suites.style, suites.unit, fuzzing.fuzz, suites.harness:
        yield suite, options
    for series in kernel.SUITES:
        full = replace(options.on(series=series), full=True)
        yield suites.modules, full
        yield installing.install, full
        yield suites.command, options.on(series=series)
        for backend in options.backends:
            yield suites.selftests, _with_errors(full, backend)
            if series != options.job.kernel:
                yield suites.outside, options.on(series=series,
                                                 backend=backend)
    yield suites.selftests, options.on(backend="mana")
    # Only there does rxe work across namespaces.
    yield suites.selftests, options.on(series="7.3", backend="rxe")
    yield two_guests.check, options
    yield from test_arm64(options)
    yield from test_outside(options)
    yield suites.sanitized, options
    late = replace(options, job=replace(options.job, timing="late"))
    for backend in options.backends:
        yield suites.selftests, _with_errors(late, backend)
    yield from test_outside(late)
    for backend in options.backends:
        yield suites.selftests, _with_errors(options.on(debug=True), backend)
    for backend in options.backends:
        yield suites.outside, options.on(debug=True, backend=backend)


def only(suite: Suite) -> Callable[[Options], Plan]:
    return lambda options: iter([(suite, options)])


PLANS: dict[str, Callable[[Options], Plan]] = {
    "fuzz": only(fuzzing.fuzz),
    "lint": lint,
    "selftests": only(suites.selftests),
    "soak": soak,
    "test": test,
    "test-all": test_all,
    "test-arm64": test_arm64,
    "test-check": only(two_guests.check),
    "test-command": only(suites.command),
    "test-debug": lambda options: only(suites.selftests)(
        options.on(debug=True)),
    "test-harness": only(suites.harness),
    "test-install": only(installing.install),
    "test-outside": test_outside,
    "test-sanitize": only(suites.sanitized),
    "test-unit": only(suites.unit),
}


def _title(suite: Suite, job: guest.Job) -> str:
    linux = (f"Linux {job.kernel}" + " debug" * job.debug
             + f" for {job.arch.name}" * (job.arch != arch.HOST))
    if suite in (suites.modules, installing.install, suites.command):
        return f"{suite.__name__} ({linux})"
    if suite in (suites.selftests, suites.outside, suites.sanitized):
        timing = f", timing {job.timing}" if job.timing else ""
        return (f"{suite.__name__} ({job.backend}, {linux}, "
                f"rdma-core {job.rdma_core}{timing})")
    return suite.__name__


def run_plan(plan: Plan) -> int:
    """Run every suite, whatever became of the ones before it."""
    outcomes, totals = [], []
    for suite, options in plan:
        title, start = _title(suite, options.job), time.monotonic()
        process.say(f"== {title}")
        try:
            found = suite(options)
        except process.Error as error:
            process.say(str(error))
            found = [Outcome("run", "fail", str(error).splitlines()[0])]
        outcomes += results.within(title, found)
        totals.append(f"{title} took {time.monotonic() - start:.0f} s: "
                      f"{results.summary(found)}")
    failures = results.failures(outcomes)
    print("", *totals, sep="\n")
    for each in failures:
        print(f"FAILED {each.name} {each.detail}", *each.notes, sep="\n    ")
    print(results.summary(outcomes), flush=True)
    return 1 if failures else 0


def demo(options: Options) -> int:
    script = (GUEST_FILES / "demo").relative_to(CHECKOUT)
    return guest.run(replace(options.job, command=[str(script)],
                             backend="mlx5", folder=CHECKOUT,
                             programs={"examples": "examples"})).status


def bench(options: Options) -> int:
    return guest.run(replace(
        options.job, adapter=False, folder=CHECKOUT, memory_mib=3072,
        programs={"selftests": "tests/selftests"},
        test_modules=[CHECKOUT / "tests/bench/kernel"],
        packages=suites.OUTSIDE_PACKAGES,
        # rxe warns on slow links, and is here only for comparison.
        tolerated="WARNING: drivers/infiniband/sw/rxe/",
        command=[f"SELFTEST_BIN={guest.JOB}/selftests",
                 "PYTHONPATH=tests/outside", "tests/bench/run",
                 *(f"--backend={name}" for name in options.backends),
                 *options.tests])).status


def guest_modules(options: Options) -> int:
    linux = guest.get_kernel(options.job)
    process.say(f"headers: {linux.headers}")
    with build.modules(linux) as built:
        print(*built, sep="\n")
    return 0


def for_clangd(options: Options) -> int:
    compile_commands.write(guest.get_kernel(options.job))
    return 0


def main() -> int:
    actions = {"bench": bench, "compile_commands.json": for_clangd,
               "demo": demo, "guest-modules": guest_modules}
    parser = argparse.ArgumentParser(prog="make")
    parser.add_argument("target", choices=[*actions, *PLANS])
    parser.add_argument("tests", nargs="*")
    vm.add_guest_options(parser)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--timeout", type=vm.seconds, default=TIMEOUT)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--minutes", type=float)
    parser.set_defaults(backend=None)
    given = parser.parse_intermixed_args()
    backends = [given.backend] if given.backend else guest.VENDORS
    # The tests' counts and time limits are made for an emulated CPU.
    os.environ["ACCEL"] = os.environ.get("ACCEL") or "tcg"
    job = guest.Job(arch=given.arch, kernel=given.kernel, debug=given.debug,
                    rdma_core=given.rdma_core, backend=backends[0],
                    timing=given.timing, timeout=given.timeout or math.inf)
    options = Options(job, given.full, given.tests, backends, given.seed,
                      given.minutes)
    if given.target in actions:
        return actions[given.target](options)
    return run_plan(PLANS[given.target](options))


if __name__ == "__main__":
    process.main(main)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line behind the Makefile's test targets."""

import argparse
import sys

from . import CHECKOUT, build, guest, process, results, vm
from .results import Outcome


def selftests(options: argparse.Namespace) -> list[Outcome]:
    done = guest.run(guest.Job(
        command=[f"SELFTEST_BIN={guest.JOB}/selftests", "tests/selftests/run",
                 "--backend", options.backend,
                 *(["--full"] if options.full else []), *options.tests],
        kernel=options.kernel, debug=options.debug,
        rdma_core=options.rdma_core, backend=options.backend, adapter=False,
        timeout=options.timeout, folder=CHECKOUT,
        programs={"selftests": "tests/selftests"}))
    return results.from_run(done.output, done.status, done.trouble)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("step", choices=["modules", "selftests"])
    parser.add_argument("tests", nargs="*")
    vm.add_guest_options(parser)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--timeout", type=int, default=1800)
    options = parser.parse_intermixed_args()
    if options.step == "modules":
        linux = guest.get_kernel(options.kernel, options.debug)
        process.say(f"headers: {linux.headers}")
        with build.modules(linux) as built:
            print(*built, sep="\n")
        return 0
    outcomes = selftests(options)
    for failure in results.failures(outcomes):
        print(f"FAILED {failure.name} {failure.detail}")
    print(results.summary(outcomes))
    return 1 if results.failures(outcomes) else 0


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    process.main(main)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The manual's MPI job on four nodes, from one command."""

import re
import shlex
import subprocess

from harness import CHECKOUT, suites


def test_the_manuals_job_runs_across_the_adapters():
    manual = (CHECKOUT / "Documentation/guest.md").read_text()
    program, *words = shlex.split(re.search(
        r"^    (scripts/vm --nodes 4 .*)", manual.replace("\\\n", ""),
        re.M)[1])
    # With these, the guest shares its image with the outside suites.
    packages = [f"--package={name}" for name in suites.OUTSIDE_PACKAGES]
    done = subprocess.run([program, "--timeout=400", *packages, *words],
                          cwd=CHECKOUT, input="", capture_output=True,
                          text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    lines = re.findall(r"rank (\d) on (\w+) has the sum 6000000, and its "
                       r"(\w+) sent (\d+) MB", done.stdout)
    assert sorted(line[:3] for line in lines) == [
        (f"{rank}", f"node{rank}", f"sim{rank}") for rank in range(4)]
    # Shared memory or TCP would leave the adapters idle.
    assert all(int(line[3]) >= 4 for line in lines), done.stdout

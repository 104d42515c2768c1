# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The suite that installs softrnic as its users do: see tests/install/."""

import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import CHECKOUT, apt, cache, console, kernel, results, tree
from .arch import X86_64
from .disk import Disk
from .process import Command, Error, run, say
from .results import Outcome
from .suites import Options, on_host

TESTS = "tests/install"
# What the system starts with, beside a kernel and its headers.
BASE = ("ccache", "git", "initramfs-tools", "iproute2", "make", "man-db",
        "openssl", "passwd", "sudo", "systemd-sysv", "udev", "zstd")
# What its apt can install later.
AVAILABLE = ("apt", "debhelper", "dh-dkms", "dh-python", "dkms", "elfutils",
             "ethtool", "ibverbs-providers", "ibverbs-utils", "perftest",
             "python3", "rdma-core", "rdmacm-utils")
# Each script's stages, and where they run: in a chroot, or on which kernel.
SCENARIOS = {
    "package": {"install": "chroot", "use": "old", "reboot": "old",
                "upgrade": "chroot", "upgraded": "new", "removed": "chroot"},
    "source": {"install": "chroot", "use": "old", "remove": "chroot"},
    "upgrade": {"release": "chroot", "use": "old", "upgrade": "chroot",
                "upgraded": "old"},
}
# The commit of 0.1.0, from which the scenario "upgrade" starts.
RELEASE = "9bc8a54"
BOOT_SECONDS = 600


@dataclass(frozen=True)
class Pool:
    """A cache entry with an apt repository that has two kernels."""

    folder: Path

    def release(self, age: str) -> str:
        return (self.folder / age).read_text()


def _pool(series: str) -> Pool:
    def fill(folder: Path) -> None:
        say(f"fetching Debian {kernel.SUITES[series]} with its cloud kernel")
        with apt.archive(kernel.SUITES[series]) as archive:
            # With just one cloud kernel on offer, come from the generic one.
            *_, old, new = (kernel.releases(archive, series, "amd64")[-1],
                            *kernel.releases(archive, series, "cloud-amd64"))
            for deb in archive.closure([
                    *tree.BASE, *BASE, *AVAILABLE,
                    *(f"linux-{part}-{release}" for release in (old, new)
                      for part in ("image", "headers"))]):
                # apt would take the % of an epoch for an escape.
                shutil.copy(deb, folder / deb.name.replace("%", "_"))
        (folder / "old").write_text(old)
        (folder / "new").write_text(new)
        (folder / "Packages").write_text(run(
            ["apt-ftparchive", "packages", "."], "index packages", cwd=folder))

    return Pool(cache.entry(f"pool-{series}", (BASE, AVAILABLE), fill))


def _in_chroot(disk: Disk, pool: Pool, *command: str) -> Command:
    # DKMS compiles the same files many times. The system's users all write
    # here, so the folder above keeps the host's other users out.
    ccache = cache.root() / "ccache/shared"
    ccache.parent.mkdir(mode=0o700, exist_ok=True)
    ccache.mkdir(exist_ok=True)
    ccache.chmod(0o777)
    return disk.chroot(
        [f"OLD={pool.release('old')}", f"NEW={pool.release('new')}", *command],
        {"/mnt/src": CHECKOUT, "/mnt/pool": pool.folder,
         "/mnt/ccache": ccache})


def _clean_system(pool: Pool) -> Disk:
    def fill(folder: Path) -> None:
        say(f"installing Debian with Linux {pool.release('old')}")
        disk = Disk(folder)
        disk.bootstrap(pool.folder, BASE)
        run(_in_chroot(disk, pool, f"/mnt/src/{TESTS}/prepare"),
            "prepare the system")

    script = (CHECKOUT / TESTS / "prepare").read_text()
    return Disk(cache.entry("system", (pool.folder.name, script), fill))


def _boot(disk: Disk, release: str, script: str, stage: str) -> list[Outcome]:
    say(f"booting Linux {release}")
    done = disk.boot(release, f"systemd.setenv=SCRIPT={script} "
                              f"systemd.setenv=STAGE={stage}", BOOT_SECONDS)
    print(done.output, end="", flush=True)
    trouble = console.trouble(done.console)
    if done.status:
        trouble = trouble or f"the guest still ran after {BOOT_SECONDS} s"
    if not re.search(r"^1\.\.\d+$", done.output, re.M):
        trouble = trouble or "the guest stopped before its tests had finished"
    if trouble:
        print(done.console, file=sys.stderr)
    return results.from_run(done.output, 0, trouble)


def run_stage(disk: Disk, pool: Pool, script: str,
              stage: str) -> list[Outcome]:
    where = SCENARIOS[script][stage]
    say(f"{script}: {stage}")
    return results.within(f"{script}: {stage}", (
        on_host(_in_chroot(disk, pool, f"/mnt/src/{TESTS}/{script}", stage))
        if where == "chroot"
        else _boot(disk, pool.release(where), script, stage)))


def install(options: Options) -> list[Outcome]:
    if X86_64.is_foreign:
        return [Outcome("run", "skip", "its system needs an x86-64 host")]
    if unknown := set(options.tests) - SCENARIOS.keys():
        raise Error(f"there is no scenario {min(unknown)!r}; choose from: "
                    f"{', '.join(SCENARIOS)}")
    run([CHECKOUT / "scripts/need", "apt-utils", "mmdebstrap"],
        "install what makes a Debian system")
    scripts = options.tests or list(SCENARIOS)
    if "upgrade" in scripts:
        (CHECKOUT / "build").mkdir(exist_ok=True)
        run(["git", "archive", "--output=build/release.tar", RELEASE],
            "find the first release in the history", cwd=CHECKOUT)
    pool = _pool(options.job.kernel)
    clean = _clean_system(pool)
    outcomes = []
    for script in scripts:
        with tempfile.TemporaryDirectory(prefix="job-",
                                         dir=cache.root()) as name:
            disk = clean.copy(Path(name))
            for stage in SCENARIOS[script]:
                outcomes += (found := run_stage(disk, pool, script, stage))
                # Each stage builds on the one before.
                if results.failures(found):
                    break
    return outcomes

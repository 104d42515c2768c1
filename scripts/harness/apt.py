# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Downloads from any Debian suite, with apt state kept apart from the host's.

The host's apt settings, such as a proxy, still apply; its hooks do not.
"""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import cache
from .arch import HOST, Arch
from .process import Error, run

KEYRING = "usr/share/keyrings/debian-archive-keyring.gpg"
# Debian's public key for the oldest suite. A host's own keys may be too old.
FIRST_KEY = Path(__file__).with_name("debian-12.asc")
MIRROR_TEMPLATE = Path("/usr/share/python-apt/templates/Debian.info")
OLDEST_SUITE = "bookworm"
LISTS_MAX_AGE = 3600

CONFIG = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
#clear APT::Default-Release;
#clear AptCli::Hooks;
APT::Architecture "{arch}";
APT::Architectures {{ "{arch}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::Cache "{home}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Etc::preferences "-";
Dir::Etc::preferencesparts "{home}/empty";
Dir::Etc::sourcelist "{home}/sources.list";
Dir::Etc::sourceparts "{home}/empty";
Dir::Etc::trustedparts "{home}/keys";
Dir::State "{home}";
Dir::State::status "/dev/null";
"""


def mirror() -> str:
    """The user's choice, else the host's Debian mirror, else Debian's own."""
    if chosen := os.environ.get("DEBIAN_MIRROR"):
        return chosen
    used = run(["apt-get", "indextargets", "--format", "$(REPO_URI)",
                "Origin: Debian", "Label: Debian"], "list apt's sources")
    known = used.split() or re.findall(
        r"^BaseURI: (\S+)", MIRROR_TEMPLATE.read_text("utf-8"), re.M)
    if not known:
        raise Error("found no Debian mirror; name one in DEBIAN_MIRROR")
    return known[0]


def keyring(suite: str) -> Path:
    """The oldest suite has the keys of the newer ones."""
    if suite == OLDEST_SUITE:
        return FIRST_KEY

    def fill(folder: Path) -> None:
        with archive(OLDEST_SUITE) as oldest:
            deb, = oldest.download(["debian-archive-keyring"])
        run(["dpkg-deb", "-x", deb, folder], "unpack Debian's keys")

    return cache.entry("keyring", OLDEST_SUITE, fill) / KEYRING


class Archive:
    """One suite. A backports suite includes the suite that it extends."""

    def __init__(self, suite: str, arch: Arch, home: Path) -> None:
        self.suite = suite
        self.arch = arch
        self.home = home

    def _apt(self, program: str, arguments: Sequence[str], purpose: str,
             cwd: Path | None = None) -> str:
        return run([program, "-c", self.home / "apt.conf", *arguments],
                   f"{purpose} from Debian {self.suite}", cwd=cwd)

    def update(self) -> None:
        stamp = self.home / "updated"
        if stamp.exists() and (time.time() - stamp.stat().st_mtime
                               < LISTS_MAX_AGE):
            return
        for name in "lists/partial", "archives/partial", "keys", "empty":
            (self.home / name).mkdir(parents=True, exist_ok=True)
        shutil.copy(keyring(self.suite), self.home / "keys")
        (self.home / "apt.conf").write_text(
            CONFIG.format(home=self.home, arch=self.arch.debian))
        suites = sorted({self.suite, self.suite.removesuffix("-backports")})
        (self.home / "sources.list").write_text(
            "".join(f"deb {mirror()} {suite} main\n" for suite in suites))
        self._apt("apt-get", ["-q", "update"], "get the package lists")
        stamp.touch()

    def names(self, prefix: str) -> list[str]:
        return self._apt("apt-cache", ["pkgnames", prefix],
                         "list packages").split()

    def _files(self, arguments: Sequence[str]) -> list[Path]:
        # apt leaves out what it has already, so show it an empty store.
        with tempfile.TemporaryDirectory() as empty:
            lines = self._apt("apt-get", [
                "-o", f"Dir::Cache::archives={empty}", "-o", "quiet=1", "-y",
                "--print-uris", *arguments], "resolve packages", Path(empty))
        return [self.home / "archives" / name for name in re.findall(
            r"^'(?!file:)\S+' (\S+) ", lines, re.M)]

    def download(self, packages: Sequence[str]) -> list[Path]:
        """Fetch just these packages."""
        self._apt("apt-get", ["-qq", "download", *packages], "download",
                  self.home / "archives")
        return self._files(["download", *packages])

    def closure(self, packages: Sequence[str]) -> list[Path]:
        """Fetch packages, or paths of .deb files, with their dependencies."""
        install = ["install", "-t", self.suite, "--download-only", *packages]
        files = self._files(install)
        self._apt("apt-get", ["-qq", *install], "download")
        return files + [Path(name) for name in packages if name[0] == "/"]


@contextmanager
def archive(suite: str, arch: Arch = HOST) -> Iterator[Archive]:
    home = cache.root() / "apt" / f"{suite}-{arch.debian}"
    with cache.locked(home):
        opened = Archive(suite, arch, home)
        opened.update()
        yield opened

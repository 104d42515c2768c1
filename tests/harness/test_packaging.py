# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The packages and what they decide, as far as that needs no installation."""

import re
import subprocess

import pytest

from harness import CHECKOUT, apt, cache

PACKAGING = CHECKOUT / "scripts/packaging"
FIT = {".config": "CONFIG_ARM64=y\nCONFIG_INFINIBAND_ON_DEMAND_PAGING=y\n",
       "Module.symvers": "0x1\tmas_find\tvmlinux\tEXPORT_SYMBOL_GPL\t\n"}


def output(*command, **options):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def package():
    output(CHECKOUT / "scripts/need", "cpio", "rpm", "rpmlint")
    return CHECKOUT / output("make", "-s", "rpm", cwd=CHECKOUT).strip()


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rpm")
    output("sh", "-c", 'rpm2cpio "$0" | cpio -id --quiet', package, cwd=folder)
    return folder


def test_rpmlint_has_no_complaint(package):
    assert "0 errors, 0 warnings" in output(
        "rpmlint", "--strict", "-c", PACKAGING / "rpmlint.toml", package)


def test_the_rpm_has_the_source_and_a_command_that_runs(package, root):
    version = output("rpm", "-qp", "--qf", "%{VERSION}", package)
    source = root / f"usr/src/softrnic-{version}"
    assert f'VERSION="{version}"' in (source / "dkms.conf").read_text()
    output("diff", "-r", "-x", "__pycache__", CHECKOUT / "include",
           source / "include")
    for pattern in "*.[ch]", "*.mk", "Kbuild":
        assert ({path.relative_to(source) for path
                 in (source / "drivers").rglob(pattern)}
                == {path.relative_to(CHECKOUT) for path
                    in (CHECKOUT / "drivers").rglob(pattern)
                    if not re.search(r"\.mod\.c|features\.h", path.name)})
    assert "sanitize" in output(root / "usr/bin/softrnic", "--help")
    for script in re.findall(r"/(usr/lib/softrnic/[\w-]+)",
                             output("rpm", "-qp", "--scripts", package)):
        assert (root / script).stat().st_mode & 0o111


@pytest.mark.parametrize("line, offered", [
    ("", "up down restore list log caps fault dump collect sanitize exec"),
    ("c", "caps collect"), ("up --n", "--name --netdev --nodes"),
    ("fault ", "add list del clear"), ("fault add --i", "--id"),
    ("log --f", "--follow"), ("collect --o", "--output"),
    ("up --netdev lo", "lo"), ("sanitize -- rpm2cp", "rpm2cpio"),
    ("sanitize -- ls --", "")])
def test_completion(root, line, offered):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _softrnic "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    words = output("bash", "-c", script,
                   root / "usr/share/bash-completion/completions/softrnic",
                   root / "usr/bin/softrnic", *line.split(" "))
    assert set(words.split()) == set(offered.split())


@pytest.mark.parametrize("old, new, built", [
    ("", "", True), ("ARM64", "X86_64", True), ("ARM64", "RISCV", False),
    ("PAGING=y", "PAGING=n", False), ("mas_find", "mas_finder", False)])
def test_dkms_judges_a_kernel_by_what_it_has(tmp_path, old, new, built):
    """With the one directive that DKMS 2.8 knows, and RHEL 9's number."""
    for name, text in FIT.items():
        (tmp_path / name).write_text(text.replace(old, new))
    assert output("bash", "-c", """
        kernel_source_dir=$1; . "$0"; echo ${!BUILD_EXCLUSIVE_*}
        [[ 5.14.0-611.el9.x86_64 =~ $BUILD_EXCLUSIVE_KERNEL ]] || echo skipped
        """, CHECKOUT / "dkms.conf", tmp_path).split() == (
        [] if built else ["BUILD_EXCLUSIVE_KERNEL", "skipped"])


@pytest.mark.parametrize("release, advice", [
    ("6.18.20.1-microsoft-standard-WSL2", "build Microsoft's source"),
    ("6.17.1-300.fc43.aarch64", "kernel-devel-6.17.1-300.fc43.aarch64")])
def test_missing_headers_come_with_a_way_on(release, advice):
    done = subprocess.run([PACKAGING / "check-kernel", release, "/nowhere"],
                          capture_output=True, text=True, check=False)
    assert done.returncode == 1 and advice in done.stderr


def test_the_first_suite_needs_no_key_of_the_hosts(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "root", lambda: tmp_path)
    monkeypatch.setattr(apt, "CONFIG",
                        apt.CONFIG + 'Dir::Etc::trusted "/nowhere";\n')
    with apt.archive(apt.OLDEST_SUITE) as archive:
        assert archive.names("debian-archive-keyring")
        key, = (archive.home / "keys").iterdir()
    assert key.read_bytes() == (CHECKOUT / "scripts/harness"
                                / key.name).read_bytes()

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""scripts/vm as its users meet it. rxe keeps our modules out of the picture.
"""

import contextlib
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from harness import CHECKOUT, guest, qemu
from test_console import INT3, STALE

VM = [CHECKOUT / "scripts/vm", "--backend", "rxe", "--timeout", "120"]
CONTROL = """\
Package: hello-guest
Version: 1
Architecture: all
Maintainer: softrnic
Depends: bc
Description: a package of a user's own
"""


def vm(*arguments, cwd=CHECKOUT, **environment):
    return subprocess.run(
        [*VM, *arguments], cwd=cwd, env={**os.environ, **environment},
        input="", capture_output=True, errors="replace", check=False)


class Case(unittest.TestCase):
    def assert_fails(self, done, status, cause):
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(cause, done.stderr.splitlines()[-1])


class BadInput(Case):
    def test_options(self):
        for option, value, cause in (
                ("--kernel", "5.4", "invalid choice: '5.4'"),
                ("--backend", "qib", "invalid choice: 'qib'"),
                ("--rdma-core", "1", "invalid choice: '1'"),
                ("--memory", "lots", "not a size such as"),
                ("--memory", "1M", "at least 256M"),
                ("--cpus", "0", "from 1 to 255"),
                ("--hugepages", "-1", "not a whole number"),
                ("--timeout", "soon", "not a whole number"),
                ("--colour", "red", "unrecognized arguments: --colour")):
            self.assert_fails(vm(option, value), 2, cause)

    def test_packages(self):
        for package, cause in (("gone.deb", "no such package file"),
                               ("a; b", "neither a package name nor")):
            self.assert_fails(vm("--package", package, "true"), 125, cause)

    def test_a_shell_without_a_terminal(self):
        self.assert_fails(vm(), 2, "a shell needs a terminal")

    def test_accelerator(self):
        self.assert_fails(vm("true", ACCEL="fast"), 125, "must be tcg or kvm")

    def test_a_folder_that_would_hide_the_guest(self):
        self.assert_fails(vm("true", cwd="/usr"), 125, "cannot share '/usr'")


class Retry(unittest.TestCase):
    def boots(self, *consoles):
        """How often a guest that shows these consoles is booted."""
        errors = io.StringIO()
        with mock.patch.object(qemu, "boot", side_effect=[
                (console, None) for console in consoles]) as boot, \
                mock.patch.dict(os.environ, ACCEL="tcg"), \
                contextlib.redirect_stderr(errors):
            result = guest.run(guest.Job(["true"], backend="rxe"))
        self.assertEqual(result.status, 125)
        self.assertEqual(errors.getvalue().count("booting again"),
                         boot.call_count - 1)
        return boot.call_count

    def test_the_emulators_oops_gets_one_more_boot(self):
        self.assertEqual(self.boots(STALE, STALE, STALE), 2)

    def test_nothing_else_does(self):
        self.assertEqual(self.boots(INT3.format("", "cc"), ""), 1)


def make_deb(folder):
    """The same bytes each time, so that its root image stays cached."""
    (folder / "deb/DEBIAN").mkdir(parents=True)
    (folder / "deb/DEBIAN").chmod(0o755)
    (folder / "deb/DEBIAN/control").write_text(CONTROL)
    (folder / "deb/hello").write_text("from the package\n")
    subprocess.run(["dpkg-deb", "--root-owner-group", "-b", "deb",
                    "my own.deb"],
                   env={**os.environ, "SOURCE_DATE_EPOCH": "1"}, cwd=folder,
                   stdout=subprocess.DEVNULL, check=True)


class Guests(Case):
    def test_a_command_gets_its_arguments_folder_packages_and_machine(self):
        script = """
            printf '%s\\n' "$@" "$PWD"
            echo 6*7 | bc; cat /hello; nproc; ulimit -l; ulimit -n
            cat /proc/sys/vm/nr_hugepages /sys/class/net/net0/mtu
            cat /sys/class/infiniband/sim0/ports/1/state
            echo written >'new file'; echo complaint >/dev/stderr
            sleep 1000 & exit 42"""
        arguments = ["two words", "$(x) 'y' \"z\"", "", "--kernel"]
        with tempfile.TemporaryDirectory(prefix="a b,c'd ") as name:
            folder = Path(name).resolve()
            make_deb(folder)
            done = vm("--cpus", "1", "--hugepages", "8", "--package",
                      "my own.deb", "--", "sh", "-c", script, "sh", *arguments,
                      cwd=folder)
            self.assertEqual(done.returncode, 42, done.stderr)
            self.assertEqual((folder / "new file").read_text(), "written\n")
        self.assertEqual(done.stdout.splitlines(), [
            *arguments, str(folder), "42", "from the package", "1",
            "unlimited", "1048576", "8", "9000", "4: ACTIVE"])
        self.assertIn("complaint\n", done.stderr)

    def test_a_shell_has_a_terminal_and_returns_its_status(self):
        terminal, theirs = os.openpty()
        with subprocess.Popen(VM, cwd=CHECKOUT, stdin=theirs, stdout=theirs,
                              stderr=theirs) as shell:
            os.close(theirs)
            self.addCleanup(os.close, terminal)
            for awaited, keys in (
                    (b"root@guest", b"sh -c 'echo $((6*7)); exec cat'\n"),
                    (b"42\r", b"\x03"), (b"root@guest", b"exit 7\n")):
                seen = b""
                while awaited not in seen:
                    seen += os.read(terminal, 4096)
                os.write(terminal, keys)
        self.assertEqual(shell.returncode, 7)

    def test_a_hang_is_named(self):
        done = vm("--timeout", "10", "--", "sleep", "1000")
        self.assert_fails(done, 124, "hung: still running after 10 s")
        self.assertIn("the guest's console:", done.stderr)

    def test_a_crash_is_named(self):
        done = vm("--", "sh", "-c", "echo c >/proc/sysrq-trigger")
        self.assert_fails(done, 125, "crashed: Kernel panic")
        self.assertIn("Call Trace:", done.stderr)

    def test_lack_of_memory_fails_a_command_that_survives_it(self):
        done = vm("--memory", "256M", "--", "sh", "-c", "tail /dev/zero; true")
        self.assert_fails(done, 125, "ran out of memory")

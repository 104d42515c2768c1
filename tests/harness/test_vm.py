# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""scripts/vm as its users meet it. rxe keeps our modules out of the picture.
"""

import contextlib
import hashlib
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from harness import CHECKOUT, arch, attach, guest, qemu
from harness.process import Error
from test_console import INT3, STALE

VM = [CHECKOUT / "scripts/vm", "--backend", "rxe", "--timeout", "120"]
LONG_TEXT = "".join(f"{number}\n" for number in range(300_000))
LONG_SUM = f"{hashlib.md5(LONG_TEXT.encode()).hexdigest()}  -"
PROMPT = b"root@guest"
INTERRUPTING = ((PROMPT, b"sh -c 'stty size; exec cat'\n"),
                (b"31 97\r", b"\x03"))
CONTROL = """\
Package: hello-guest
Version: 1
Architecture: all
Maintainer: softrnic
Depends: bc
Description: a package of a user's own
"""


def vm(*arguments, cwd=CHECKOUT, text="", **environment):
    return subprocess.run(
        [*VM, *arguments], cwd=cwd, env={**os.environ, **environment},
        input=text, capture_output=True, errors="replace", check=False)


def attached(*arguments, text=""):
    return subprocess.run([VM[0], "--attach", *arguments], input=text,
                          capture_output=True, text=True, check=False)


def converse(command, *exchanges):
    """Type at a terminal when each text appears, and return the status."""
    terminal, theirs = os.openpty()
    subprocess.run(["stty", "rows", "31", "cols", "97"], stdin=theirs,
                   check=True)
    with open(terminal, "r+b", buffering=0) as keyboard, subprocess.Popen(
            command, cwd=CHECKOUT, stdin=theirs, stdout=theirs,
            stderr=theirs) as shell:
        os.close(theirs)
        for awaited, keys in exchanges:
            seen = b""
            while awaited not in seen:
                seen += keyboard.read(4096)
            keyboard.write(keys)
    return shell.returncode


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
                ("--arch", "riscv", "none of x86-64, arm64, arm64-16k"),
                ("--share", "/nowhere", "'/nowhere' is not a folder"),
                ("--nodes", "1", "from 2 to 64"),
                ("--name", "../x", "a name has up to 63"),
                ("--nodes=2", "true", "needs one of these back ends"),
                ("--attach", "true", "--attach takes only --name"),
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
        self.assert_fails(vm("--share", "/etc", "true"), 125, "share '/etc'")


class Accelerator(unittest.TestCase):
    def choice(self, guest_arch, access, setting=""):
        """This only asks; no emulator starts, and nothing opens the device."""
        with mock.patch.object(os, "access", return_value=access), \
                mock.patch.dict(os.environ, ACCEL=setting):
            return qemu.accelerator(guest_arch)

    def test_kvm_is_chosen_only_where_it_can_work(self):
        foreign = arch.ARM64 if arch.ARM64.is_foreign else arch.X86_64
        self.assertEqual(self.choice(arch.HOST, True), "kvm")
        self.assertEqual(self.choice(arch.HOST, True, "tcg"), "tcg")
        for unusable in (arch.HOST, False), (foreign, True):
            self.assertEqual(self.choice(*unusable), "tcg")
            with self.assertRaisesRegex(Error, "ACCEL=tcg needs neither"):
                self.choice(*unusable, "kvm")


class Retry(unittest.TestCase):
    def boots(self, *ends):
        """How often a guest whose boots end like these is booted."""
        errors = io.StringIO()
        with mock.patch.object(qemu, "boot", side_effect=ends) as boot, \
                contextlib.redirect_stderr(errors):
            result = guest.run(guest.Job(["true"], backend="rxe"))
        self.assertEqual(result.status, 125)
        self.assertEqual(errors.getvalue().count("booting again"),
                         boot.call_count - 1)
        return boot.call_count

    def test_the_emulators_oops_gets_one_more_boot(self):
        self.assertEqual(self.boots(*[qemu.Boot(STALE)] * 3), 2)

    def test_a_stall_gets_two_more(self):
        self.assertEqual(self.boots(*[qemu.Boot("", "", True)] * 4), 3)

    def test_nothing_else_does(self):
        self.assertEqual(self.boots(qemu.Boot(INT3.format("", "cc"))), 1)

    def test_only_a_crash_of_qemu_in_the_boot_is_excused(self):
        def run(script):
            with mock.patch.object(qemu, "command",
                                   return_value=["sh", "-c", script]):
                return guest.run(guest.Job(["true"], backend="rxe"))

        self.assertEqual(run("ulimit -c 0; kill -ABRT $$").trouble,
                         "the guest did not come up in 3 boots")
        for script in "ulimit -c 0; touch booted; kill -ABRT $$", "exit 1":
            with self.assertRaisesRegex(Error, "QEMU failed with status"):
                run(script)

    def test_a_real_stall_is_noticed_and_the_command_runs_once(self):
        options = qemu.kernel_options(arch.HOST)
        with mock.patch.object(guest, "BOOT_SECONDS", (2, 120)), \
                mock.patch.object(qemu, "BACKTRACE_SECONDS", 0), \
                mock.patch.object(qemu, "kernel_options", side_effect=[
                    f"{options} rdinit=/bin/sh", options]):
            result = guest.run(guest.Job(["echo", "ran"], backend="rxe",
                                         timeout=130))
        self.assertEqual(result, guest.Result(0, "ran\n"))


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
    def test_a_command_gets_its_arguments_input_folders_and_machine(self):
        script = """
            printf '%s\\n' "$@" "$PWD"
            echo 6*7 | bc; cat /hello; nproc; ulimit -l; ulimit -n
            cat /proc/sys/vm/nr_hugepages /sys/class/net/net0/mtu
            cat /sys/class/infiniband/sim0/ports/1/state
            md5sum; cp "$(cat where)/here" . && echo back >"$(cat where)/here"
            echo written >'new file'; echo complaint >/dev/stderr
            sleep 1000 & exit 42"""
        arguments = ["two words", "$(x) 'y' \"z\"", "", "--kernel"]
        with tempfile.TemporaryDirectory(prefix="a b,c'd ") as name, \
                tempfile.TemporaryDirectory(prefix="e, f") as other:
            folder = Path(name).resolve()
            make_deb(folder)
            (folder / "where").write_text(other)
            Path(other, "here").write_text("shared")
            done = vm("--cpus", "1", "--hugepages", "8", "--share", other,
                      "--package", "my own.deb", "--", "sh", "-c", script,
                      "sh", *arguments, cwd=folder, text=LONG_TEXT)
            self.assertEqual(done.returncode, 42, done.stderr)
            self.assertEqual((folder / "new file").read_text(), "written\n")
            self.assertEqual((folder / "here").read_text(), "shared")
            self.assertEqual(Path(other, "here").read_text(), "back\n")
        self.assertEqual(done.stdout.splitlines(), [
            *arguments, str(folder), "42", "from the package", "1",
            "unlimited", "1048576", "8", "9000", "4: ACTIVE", LONG_SUM])
        self.assertIn("complaint\n", done.stderr)

    def test_a_shell_has_a_terminal_and_returns_its_status(self):
        self.assertEqual(converse(VM, *INTERRUPTING, (PROMPT, b"exit 7\n")), 7)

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


class Attaching(Case):
    NAME = ("--name", f"test{os.getpid()}")

    @classmethod
    def setUpClass(cls):
        cls.guest = subprocess.Popen(
            [*VM, *cls.NAME, "--", "cat"], cwd=CHECKOUT, stdin=subprocess.PIPE)

    @classmethod
    def tearDownClass(cls):
        cls.guest.communicate()
        assert cls.guest.returncode == 0

    def test_a_command_has_its_streams_and_status(self):
        done = attached(*self.NAME, "--", "sh", "-c", """
            tee /tmp/kept; echo "$PWD" >&2; sleep 1000 & exit 9""",
                        text=LONG_TEXT)
        self.assertEqual((done.returncode, done.stderr), (9, f"{CHECKOUT}\n"))
        self.assertTrue(done.stdout == LONG_TEXT)
        done = attached(*self.NAME, "--", "sh", "-c",
                        "md5sum </tmp/kept; kill -INT $$")
        self.assertEqual((done.returncode, done.stdout.strip()),
                         (130, LONG_SUM))

    def test_a_shell_has_a_terminal(self):
        self.assertEqual(converse([VM[0], "--attach", *self.NAME],
                                  *INTERRUPTING, (PROMPT, b"exit 7\n")), 7)

    def test_sessions_are_limited_and_end_with_their_clients(self):
        clients = [subprocess.Popen(
            [VM[0], "--attach", *self.NAME, "--", "yes", "session"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
            for _ in attach.SLOTS]
        for client in clients:
            self.assertEqual(client.stdout.readline(), b"session\n")
        self.assert_fails(attached(*self.NAME, "true"), 125, "8 sessions")
        for client in clients:
            client.kill()
            client.communicate()
        done = attached(*self.NAME, "--", "timeout", "20", "sh", "-c",
                        "while pgrep -x yes; do sleep 1; done")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_name_is_one_guests(self):
        self.assertEqual(attached(*self.NAME, "true").returncode, 0)
        self.assert_fails(vm(*self.NAME, "true"), 125, "is running already")
        with mock.patch.object(attach, "START_SECONDS", 0), \
                self.assertRaisesRegex(Error, f"choose from.*{self.NAME[1]}"):
            attach.run("absent", ["true"])

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Telling from a console what went wrong."""

import unittest

from harness import console

INT3 = """\
[    5.811995] {}int3: 0000 [#1] PREEMPT SMP NOPTI
[    5.812612] RIP: 0010:enqueue_task_fair+0x36/0x1000
[    5.813003] Code: 48 89 df e8 ef 77 fb d0 85 c0 75 01 {} <1f> 44 00 00 48
[    5.827357] Kernel panic - not syncing: Fatal exception in interrupt
"""
STALE = INT3.format("Oops: ", "0f")
CAUSES = {
    "crashed": [
        "BUG: kernel NULL pointer dereference, address: 0000000000000008",
        "Oops: general protection fault, probably for non-canonical address",
        "invalid opcode: 0000 [#1] PREEMPT SMP NOPTI",
        "Kernel panic - not syncing: sysrq triggered crash"],
    "had a kernel warning": [
        "WARNING: CPU: 0 PID: 1 at drivers/core/main.c:10 init+0x24/0xff0",
        "WARNING: drivers/core/main.c:10 at init+0x24/0xff0 [softrnic]",
        "BUG: sleeping function called from invalid context at mutex.c:585",
        "BUG: KFENCE: use-after-free read in poll_cq+0x10/0x20",
        "BUG kmalloc-64 (Tainted: G  O): Poison overwritten",
        "ODEBUG: free active (active state 0) object type: timer_list"],
    "had a lockdep report": [
        "WARNING: possible circular locking dependency detected",
        "WARNING: inconsistent lock state",
        "WARNING: SOFTIRQ-safe -> SOFTIRQ-unsafe lock order detected",
        "WARNING: suspicious RCU usage",
        "[ BUG: Invalid wait context ]"],
    "had a KASAN report": ["BUG: KASAN: slab-use-after-free in init+0x1/0x2"],
    "had a UBSAN report": ["UBSAN: shift-out-of-bounds in main.c:14:35"],
    "hung": [
        "watchdog: BUG: soft lockup - CPU#1 stuck for 26s! [rping:310]",
        "INFO: task rmmod:412 blocked for more than 120 seconds.",
        "rcu: INFO: rcu_preempt self-detected stall on CPU",
        "unregister_netdevice: waiting for net0 to become free."],
    "ran out of memory": ["Out of memory: Killed process 171 (tail)"],
}


class Trouble(unittest.TestCase):
    def test_each_report_is_named(self):
        for cause, lines in CAUSES.items():
            for line in lines:
                self.assertEqual(console.trouble(f"[   12.500000] {line}\r\n"),
                                 f"the guest {cause}: {line}")

    def test_the_first_report_is_the_cause(self):
        self.assertIn("KASAN", console.trouble(
            "[ 1.0] BUG: KASAN: double-free\n[ 1.1] Kernel panic - no\n"))

    def test_ordinary_lines_are_no_trouble(self):
        self.assertIsNone(console.trouble(
            "[ 1.2] mtrr: your CPUs had inconsistent fixed MTRR settings\n"
            "[ 5.8] softrnic: loading out-of-tree module taints kernel.\n"
            "[ 6.0] softrnic: netdev BUG: not an Ethernet device\n"
            "[ 7.0] Memory cgroup out of memory: Killed process 9 (a)\n"
            "[ 7.1] Out of memory and no killable processes...\n"
            "[ 8.0] traps: test[200] trap int3 ip:401000 sp:7ffc error:0\n"
            "[ 9.0] reboot: Power down\n"))


class StaleBreakpoint(unittest.TestCase):
    def test_an_int3_that_has_gone_is_the_emulators(self):
        self.assertTrue(console.is_stale_breakpoint(STALE))
        self.assertTrue(console.is_stale_breakpoint(INT3.format("", "66")))

    def test_an_int3_that_is_still_there_is_a_crash(self):
        real = INT3.format("Oops: ", "cc")
        self.assertFalse(console.is_stale_breakpoint(real))
        self.assertIn("crashed", console.trouble(real))

    def test_an_int3_that_shows_no_code_is_a_crash(self):
        self.assertFalse(console.is_stale_breakpoint(STALE.splitlines()[0]))

    def test_earlier_trouble_is_not_excused(self):
        self.assertFalse(console.is_stale_breakpoint(
            f"[ 1.0] WARNING: CPU: 0 PID: 1 at a.c:1\n{STALE}"))

    def test_no_other_oops_is_excused(self):
        self.assertFalse(console.is_stale_breakpoint(
            STALE.replace("int3", "invalid opcode")))


class Leaks(unittest.TestCase):
    def test_addresses_in_an_unloaded_module_get_names(self):
        symbols = ("ffffffff81000000 T _text\n"
                   "ffffffffa0000100 t create_qp\t[softrnic]\n"
                   "ffffffffa0000000 t create_cq\t[softrnic]\n")
        self.assertEqual(
            console.name_addresses("  0xffffffffa0000010\n"
                                   "  0xffffffff81000010\n", symbols),
            "  create_cq+0x10 [softrnic]\n  0xffffffff81000010\n")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Bad input gets one clear line and changes nothing."""

import os
import shlex

from rig import (NOBODY, attempt, has, own_netdev, refused, sabotaged, same,
                 sh)


def test_help_has_examples():
    has(sh("softrnic --help"), "examples:", "up", "down", "list", "caps")
    for name in "up", "down", "list", "log", "caps":
        has(sh(f"softrnic {name} -h").partition("examples:")[2],
            f"softrnic {name}")
    for words in "", "up --pair --netdev x":
        done = attempt(f"softrnic {words}")
        has(done.stderr, "usage:")
        same(done.returncode, 2)


def test_missing_modules():
    hide = ("mount -t tmpfs none /lib/modules/ && "
            "mount -t tmpfs none /sys/module")
    refused(f"unshare -m sh -c '{hide} && softrnic up'",
            os.uname().release, "make install")


def test_unknown_backend():
    refused("softrnic up mlx6", "'mlx6'", "choose from: ", "mlx5")


def test_only_list_works_without_root():
    sh("softrnic up")
    for words in "up", "down", "log sim0", "caps sim0":
        refused(f"{NOBODY} softrnic {words}", "needs root", "sudo")
    has(sh(f"{NOBODY} softrnic list"), "sim0", "yes")


def test_odd_names():
    for name in "", "../x", "a b", "sim%d", "-x", "x" * 64, "a\n\x1b[2J":
        refused(f"softrnic up --name={shlex.quote(name)}", repr(name),
                "up to 63")
    refused(r"softrnic up --name $'\xff'", "up to 63")


def test_unknown_and_taken_names():
    refused("softrnic log sim0", "no adapter 'sim0'", "softrnic up")
    sh("softrnic up --name lab")
    refused("softrnic up --name lab", "'lab'", "has that name")
    refused("softrnic caps ../softrnic/lab", "choose from: lab")
    refused("softrnic down lab typo", "no adapter 'typo'", "lab")


def test_unsuitable_netdevs():
    own_netdev()
    refused("softrnic up --netdev nope", "'nope'", "choose from: mine")
    refused("softrnic up --netdev lo", "not an Ethernet device")
    sh("softrnic up --netdev mine")
    refused("softrnic up --netdev mine", "already carries a RoCE device")
    sh("ip link set mine carrier off")
    refused("softrnic up --netdev mine", "no carrier")
    sh("ip link set mine down")
    refused("softrnic up --netdev mine", "is down")


def test_a_vlan_names_the_netdev_to_use():
    own_netdev()
    sh("ip link add outer link mine up type vlan id 5;"
       "ip link add inner link outer up type vlan id 6")
    for name in "outer", "inner":
        refused(f"softrnic up --netdev {name}", "VLAN", "use 'mine'")


def test_bad_settings():
    refused("softrnic up --pair --set max_pq=1", "max_pq", "max_qp", "atomics")
    refused("softrnic up --set odp=maybe", "maybe", "on or off")
    refused("softrnic up --set odp", "KEY=VALUE")
    refused("softrnic up --set '#odp=off'", "KEY=VALUE")
    refused(r"softrnic up --set $'odp=off\nud=off'", "KEY=VALUE")
    refused(f"softrnic up --set max_qp={'0' * 4090}1", "holds 4094")


def test_failed_negotiation():
    refused("softrnic up --pair --set set_caps_fails=on", "sim0", "firmware")


def test_a_failure_at_any_step_is_undone():
    for tool, words in (("ip", "netns add softrnic-sim1"), ("ip", "-batch"),
                        ("rdma", "link add sim1")):
        path = sabotaged(tool, words, "echo no luck >&2; exit 1")
        refused(f"{path} softrnic up --pair", "no luck")


def test_a_signal_undoes_everything():
    before = sh("ls /sys/class/net /sys/class/infiniband")
    path = sabotaged("rdma", "link add", "kill -TERM $PPID")
    assert attempt(f"{path} softrnic up").returncode
    same(sh("ls /sys/class/net /sys/class/infiniband"), before)


def test_exclusive_namespaces():
    sh("modprobe ib_core")
    path = sabotaged("rdma", "system show", "echo netns exclusive; exit")
    refused(f"{path} softrnic up --pair", "set netns shared")

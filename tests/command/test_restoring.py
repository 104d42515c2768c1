# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Permanent adapters, short of a reboot; tests/install has those."""

import os
import re
import shutil
from pathlib import Path

from rig import (NOBODY, PROFILES, adapters, ask, attempt, cleanup, has,
                 own_netdev, refused, same, sh, state)

FOLDER = Path("/etc/softrnic")


def _files(**texts):
    FOLDER.mkdir()
    cleanup.callback(shutil.rmtree, FOLDER)
    for name, text in texts.items():
        (FOLDER / f"{name}.conf").write_text(text)


def _guid(name):
    return sh(f"cat /sys/class/infiniband/{name}/node_guid")


def test_down_and_restore_give_the_same_adapter():
    _files()
    first = ask("softrnic up --permanent --set odp=off")
    same(first["file"], f"{FOLDER}/sim0.conf")
    guid = _guid("sim0")
    has(sh("softrnic down"), "sim0 returns at boot")
    refused("softrnic up --name sim0", "sim0.conf holds that name")
    other, = ask("softrnic up")["adapters"]
    same((other["name"], list(other["gids"])[0]), ("sim1", "198.18.1.1"))
    again, = ask("softrnic restore")["adapters"]
    same((again["gids"], again["profile"], _guid("sim0")),
         (first["adapters"][0]["gids"], True, guid))
    has(sh("softrnic restore"), "Nothing")


def test_each_bad_file_is_named_and_the_rest_is_made():
    own_netdev()
    _files(a="odp", b="netdev=nope", c="netdev=mine\nmac=02:00:00:00:00:01",
           d="subnet=192.0.2.0/24", e="backend=mlx6", f="netdv=mine",
           good="netdev=MINE")
    done = attempt("softrnic restore --wait 1")
    has(done.stderr, "a.conf: line 1", "b.conf: there is no netdev 'nope'",
        "c.conf: mine has the address", "d.conf: the subnet 192.0.2.0/24 is",
        "e.conf: there is no back end", 'f.conf: unknown key "netdv"')
    same((done.returncode, done.stderr.count("\n"), adapters()),
         (1, 1, ["good"]))


def _refusals(command):
    """The files that a failing command names."""
    done = attempt(command)
    same(done.returncode, 1)
    return sorted(re.findall(r"(\w+)\.conf: ", done.stderr))


def test_dry_run_refuses_what_restore_does():
    own_netdev()
    own_netdev("other", "198.51.100.1/24")
    sh("ip link add link mine name above type macvlan;"
       "rdma link add taken type softrnic_mlx5 netdev other",
       "rdma link delete taken")
    sh(f"mkdir {PROFILES}/profile", f"rmdir {PROFILES}/profile")
    bad = dict(
        backend="backend=mlx6", missing="netdev=nope", lo="netdev=lo",
        mac="netdev=mine\nmac=02:00:00:00:00:01", busy="netdev=other",
        netdev_again="netdev=mine", stacked="netdev=above",
        routed="subnet=192.0.2.0/24", subnet_again="subnet=10.9.8.0/24",
        taken="backend=mlx5", profile="backend=mlx5", b0="backend=mlx5",
        long=f"max_qp={'0' * 4090}1")
    _files(a="netdev=MINE", b="pair=yes\nsubnet=10.9.8.0/24", **bad)
    before = state()
    for user in "", NOBODY:
        same(_refusals(f"{user} softrnic restore --dry-run"), sorted(bad))
    same(state(), before)
    same(_refusals("softrnic restore"), sorted(bad))
    same(adapters(), ["a", "b0", "b1", "taken"])


def test_dry_run_lets_a_netdev_come_later():
    _files(late="netdev=eth#0")
    done = attempt("softrnic restore --dry-run --wait 900")
    same((done.returncode, done.stdout),
         (0, "late: backend=mlx5 netdev='eth#0'\n"))
    has(done.stderr, "would wait up to 900 s: there is no netdev 'eth#0'")
    for text, cause in (("netdev=lo", "not an Ethernet device"),
                        (f"netdev={'x' * 128}", "over 127 bytes")):
        (FOLDER / "late.conf").write_text(text)
        refused("softrnic restore --dry-run --wait 900", cause)


def test_dry_run_checks_the_file_of_an_adapter_that_is_up():
    own_netdev()
    _files(a="netdev=mine", b="subnet=10.9.8.0/24")
    sh("softrnic restore")
    same([plan["name"] for plan in ask(f"{NOBODY} softrnic restore -n")],
         ["a", "b"])
    (FOLDER / "a.conf").write_text("backend=mlx6")
    (FOLDER / "b.conf").write_text("subnet=192.0.2.0/24")
    refused("softrnic restore --dry-run", "a.conf: there is no back end",
            "b.conf: the subnet 192.0.2.0/24 is in use")


def test_dry_run_loads_nothing():
    sh("modprobe -r softrnic_mlx4")
    _files(a="backend=mlx4")
    before = sh("ls /sys/module")
    has(sh("softrnic restore --dry-run"), "a: backend=mlx4")
    same(sh("ls /sys/module"), before)


def test_what_cannot_be_permanent():
    _files()
    refused("softrnic up --permanent --pair", "needs --name")
    refused("softrnic up --permanent --set odp=maybe", "on or off")
    refused("unshare --net softrnic up --permanent", "initial namespace")
    sh(f"mkdir {PROFILES}/lab", f"rmdir {PROFILES}/lab")
    refused("softrnic up --permanent --name lab", "would not last")
    refused(f"unshare -m sh -c 'mount -t tmpfs -o ro none {FOLDER} && "
            "softrnic up --permanent'", "Read-only")
    same(os.listdir(FOLDER), [])

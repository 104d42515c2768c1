# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Permanent adapters, short of a reboot; tests/install has those."""

import os
import shutil
from pathlib import Path

from rig import (PROFILES, adapters, ask, attempt, cleanup, has, own_netdev,
                 refused, same, sh)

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

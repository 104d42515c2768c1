# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hosts on one switch: "up --nodes" and "exec"."""

import json

from rig import NOBODY, ask, attempt, has, refused, same, sh

LOOK = ("cat /proc/sys/kernel/hostname /proc/sys/kernel/random/boot_id; "
        "ls /sys/class/infiniband; ibv_devinfo -l | tail -n +2")


def test_each_is_a_host_with_one_adapter():
    before = sh(LOOK.partition(";")[0])
    made = ask("softrnic up bnxt --nodes 3 --name lab")["adapters"]
    same([(each["name"], each["host"], list(each["gids"])[0])
          for each in made],
         [(f"lab{n}", f"node{n}", f"198.18.0.{n + 1}") for n in range(3)])
    sh("rdma dev set lab2 name moved")
    first = sh(f"softrnic exec node0 -- sh -c '{LOOK}'").split()
    # As mpirun does, from one node to the next.
    last = sh("softrnic exec node0 -- softrnic exec --shell NODE2 "
              f"'{LOOK}'").split()
    same((first[0], first[2:], last[0], last[2:]),
         ("node0", ["lab0", "lab0"], "node2", ["moved", "moved"]))
    same(len({first[1], last[1], before.split()[1]}), 3)
    has(sh("softrnic exec node2 -- timeout 40 rping -s -C 1 & "
           "until ip netns exec softrnic-lab2 rdma resource show cm_id | "
           "grep -q LISTEN; do kill -0 $!; done;"
           "softrnic exec node1 -- rping -c -a node2 -C 1 -v; wait"),
        "rdma-ping-0")
    same(sh(LOOK.partition(";")[0]), before)
    same(ask("softrnic down lab1"), {"removed": ["lab0", "lab1", "lab2"]})
    same(sh("ls /run/softrnic/nodes"), "")


def test_a_second_group_gets_other_names():
    sh("softrnic up --nodes 2")
    made = ask("softrnic up --nodes 2 --set odp=off")["adapters"]
    same([(each["name"], each["host"], each["profile"]) for each in made],
         [("sim2", "node2", True), ("sim3", "node3", True)])
    same([each["name"] for each in json.loads(
        sh("softrnic exec node3 -- softrnic list --json"))], ["sim3"])
    same(attempt("softrnic exec node3 -- sh -c 'exit 5'").returncode, 5)


def test_refusals():
    refused("softrnic exec node0 -- true", "'softrnic up --nodes N' makes")
    has(attempt("softrnic up --nodes 65").stderr, "from 2 to 64")
    refused("softrnic up --nodes 2 --permanent", "need --name")
    sh("softrnic up --nodes 2")
    refused("softrnic exec node2 -- true", "choose from: node0, node1")
    refused("softrnic exec node0", "name the command")
    refused("softrnic exec node0 -- absent", "cannot run 'absent'")
    refused(f"{NOBODY} softrnic exec node0 -- true", "needs root")
    sh("rdma link delete sim1")
    refused("softrnic exec node1 -- true", "the adapter of node1 is gone")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What "up" makes works, and "down" removes that and nothing else."""

import json
import os

from rig import (PROFILES, adapters, ask, attempt, has, own_netdev, refused,
                 sabotaged, same, sh)


def _follow_advice(command):
    """Run each line that "up" suggests, the last of which is "down"."""
    advice = sh(command).partition("Try")[2].splitlines()[1:]
    # A second is not enough for an emulated CPU to start the server.
    slower = "sleep() { until %s; do :; done; }; " % (
        "grep -qs ':4853 .* 0A ' /proc/$!/net/tcp /proc/$!/net/tcp6")
    text = "".join(sh(f"{slower}{line}; wait") for line in advice)
    has(text, "PORT_ACTIVE", "max_qp", "Removed")
    same(text.count("iters in"), 2)
    same(adapters(), [])


def test_advice_for_one_adapter_works():
    _follow_advice("softrnic up")


def test_advice_for_a_pair_works():
    _follow_advice("softrnic up --pair")


def _rping(client, server, address):
    near, far = (f"ip netns exec {end['namespace']} timeout 20"
                 for end in (client, server))
    options = f"-a {address} -C 2 -S 1000 -V"
    has(sh(f"{far} rping -s {options} & "
           f"until {far} rdma resource show cm_id | grep -q LISTEN; "
           f"do kill -0 $!; done; {near} rping -c {options} -v; wait"),
        "rdma-ping-1")


def test_a_pair_talks_at_once_over_ipv6_with_jumbo_frames():
    a, b = ask("softrnic up MLX5 --pair --name lab")["adapters"]
    same((a["name"], b["namespace"]), ("lab0", "softrnic-lab1"))
    same(list(a["gids"].values()), [3, 5])
    has(sh(f"ip -n softrnic-lab1 link show {b['netdev']}"), "mtu 9000")
    _rping(a, b, list(b["gids"])[1])
    same(ask("softrnic down lab"), {"removed": ["lab0", "lab1"]})


def test_rdma_cm_works_with_a_small_mtu():
    a, b = ask("softrnic up --pair --set max_mtu=256")["adapters"]
    same(list(b["gids"].values()), [3, 5])
    same(b["gids"]["198.18.0.2"], 3)
    for address in b["gids"]:
        _rping(a, b, address)


def test_addresses_clash_with_nothing():
    own_netdev(address="198.18.0.9/23")
    sh("ip route add 198.18.2.128/25 dev mine;"
       "ip route add 198.18.3.0/24 dev mine table 7;"
       "ip route add 128.0.0.0/1 dev mine; ip route add default dev mine")
    own_netdev("srn0b", "192.0.2.1/24")
    made, = ask("softrnic up")["adapters"]
    same((made["netdev"], list(made["gids"])[0]), ("srn1a", "198.18.4.1"))
    sh("ip route add 198.18.0.0/15 dev mine")
    made, = ask("softrnic up")["adapters"]
    same((made["name"], list(made["gids"])[0]), ("sim1", "172.31.0.1"))
    sh("softrnic down sim0")
    same(adapters(), ["sim1"])


def test_without_ipv6():
    switch = "/proc/sys/net/ipv6/conf/default/disable_ipv6"
    sh(f"echo 1 >{switch}", f"echo 0 >{switch}")
    same(ask("softrnic up")["adapters"][0]["gids"], {"198.18.0.1": 3})


def test_runs_at_the_same_time():
    sh("softrnic up & softrnic up; wait $!")
    same(adapters(), ["sim0", "sim1"])


def test_the_users_netdev_is_not_touched():
    own_netdev()
    before = sh("ip address show mine")
    made, = ask("softrnic up --netdev mine")["adapters"]
    same(made["gids"], {"192.0.2.1": 3})
    sh("softrnic down")
    same((adapters(), sh("ip address show mine")), ([], before))


def test_the_users_adapter_is_not_touched():
    own_netdev()
    sh("softrnic up; ip link delete srn0a;"
       "while [ -e /sys/class/infiniband/sim0 ]; do sleep 0.1; done")
    # The user's own now have the names that "up" had used.
    own_netdev("srn0a", "198.18.0.1/24")
    sh("rdma link add sim0 type softrnic_mlx5 netdev mine",
       "rdma link delete sim0")
    sh("softrnic down")
    same(adapters(), ["sim0"])
    refused("softrnic down sim0", "did not make", "rdma link delete sim0")


def test_the_users_profile_is_used_and_kept():
    sh(f"modprobe softrnic_mlx5; mkdir {PROFILES}/sim0",
       f"rmdir {PROFILES}/sim0")
    (PROFILES / "sim0/profile").write_text("backend=mlx5\natomics=off\n")
    refused("softrnic up --name sim0 --set odp=off", "would overwrite")
    same(ask("softrnic up")["adapters"][0]["name"], "sim1")
    has(sh("softrnic up --name sim0; ibv_devinfo -v -d sim0"),
        "with a profile", "ATOMIC_NONE")


def test_renamed_things_are_still_removed():
    sh("softrnic up; rdma dev set sim0 name other;"
       "ip link set srn0a down; ip link set srn0a name moved")
    same(ask("softrnic down other"), {"removed": ["sim0"]})


def test_names_that_are_words_of_the_tools():
    for name in "help", "type", "0", "x" * 63:
        sh(f"softrnic up --name {name}")
    same(len(adapters()), 4)


def test_a_failed_down_can_be_repeated():
    sh("softrnic up")
    path = sabotaged("ip", "link delete", "echo no luck >&2; exit 1")
    done = attempt(f"{path} softrnic down")
    has(done.stderr, "cannot remove sim0", "no luck")
    same(done.returncode, 1)
    same(ask("softrnic down"), {"removed": ["sim0"]})
    has(sh("softrnic down"), "Nothing")


def test_down_finishes_what_a_killed_up_began():
    path = sabotaged("ip", "-batch", "kill -KILL $PPID; exit")
    assert attempt(f"{path} softrnic up --pair").returncode
    same(len(os.listdir("/run/netns")), 2)
    same(ask("softrnic down"), {"removed": ["sim0", "sim1"]})


def test_inside_ip_netns_exec():
    sh("ip netns add box", "ip netns delete box")
    inside = "ip netns exec box softrnic"
    same(sh("ip netns exec box ls /sys/kernel/config /sys/kernel/debug -A"
            " | grep -c softrnic || :"), "0\n")
    has(sh(f"{inside} up --set max_qp=100"),
        "ip netns exec box ibv_rc_pingpong")
    same(ask(f"{inside} caps sim0")["max_qp"]["current"], 100)
    sh(f"{inside} log sim0; {inside} up --pair")
    has(sh("ip -n softrnic-sim2 address"), "198.18.1.2")
    sh(f"{inside} down sim1; softrnic down sim0")
    same([link["ifname"] for link in json.loads(sh("ip -n box -j link"))],
         ["lo"])

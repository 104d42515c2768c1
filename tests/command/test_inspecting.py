# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The commands that only print: list, log and caps."""

import json
import subprocess

from rig import ask, attempt, cleanup, has, own_netdev, same, sh


def test_list():
    same(ask("softrnic list"), [])
    own_netdev()
    odd = r"$'odd\e[2J'"
    sh(f"rdma link add {odd} type softrnic_mlx5 netdev mine",
       f"rdma link delete {odd}")
    sh("softrnic up --pair; ip link set mine down")
    rows = [line.split() for line in sh("softrnic list").splitlines()]
    same(rows[2][:7], ["sim1", "mlx5", "active", "srn0b", "softrnic-sim1",
                       "yes", "198.18.0.2"])
    same(rows[3][:6], [r"odd\x1b[2J", "mlx5", "down", "mine", "-", "no"])
    first, _, last = ask("softrnic list")
    same((first["gids"]["198.18.0.1"], first["from_up"]), (3, True))
    same((last["name"], last["namespace"]), ("odd\x1b[2J", None))


def _send_junk(count):
    sh("ip netns exec softrnic-sim0 bash -c 'exec >/dev/udp/198.18.0.2/4791;"
       f"for i in {{1..{count}}}; do echo junk; done'")


def test_log():
    sh("softrnic up --pair --set timing=immediate")
    same(sh("softrnic log sim1"), "")
    _send_junk(1)
    follower = cleanup.enter_context(subprocess.Popen(
        "timeout 60 softrnic log sim1 --follow --json".split(), text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE))
    cleanup.callback(follower.terminate)
    for sequence in 1, 2:
        event = json.loads(follower.stdout.readline())
        same((event["sequence"], event["reason"]),
             (sequence, "packet_malformed"))
        _send_junk(1)
    same(sh("softrnic log sim1"),
         sh("cat /sys/kernel/debug/softrnic/sim1/log"))
    same(json.loads(follower.stdout.readline())["sequence"], 3)
    _send_junk(300)
    has(sh("softrnic log sim1 2>&1 >/dev/null"),
        "47 events have been overwritten")
    sh("softrnic down")
    has(follower.communicate()[1], "sim1 was removed")


def test_caps_follow_settings_as_people_type_them():
    sh("softrnic up --set Atomics=No --set 'max-mr-size = 64M' "
       "--set max_qp=0x100 --set ECE_OPTIONS=0xA")
    caps = ask("softrnic caps sim0")
    same([caps[key]["current"] for key in
          ("atomics", "ud", "max_mr_size", "max_qp", "ece_options")],
         [False, True, 64 << 20, 256, 10])
    has(sh("ibv_devinfo -v -d sim0"), "ATOMIC_NONE", "0x4000000\n")
    same(sh("softrnic caps sim0").split(),
         sh("cat /sys/kernel/debug/softrnic/sim0/caps").split())


def test_caps_of_a_driver_that_does_not_ask():
    sh("softrnic up --set driver_asks=off")
    same(ask("softrnic caps sim0")["odp_rc_srq_receive"],
         {"maximum": True, "requested": None, "current": False})


def test_probes_are_only_in_the_verbose_log():
    """libmlx5 tries DEVX whenever it opens an adapter."""
    sh("softrnic up --pair --set devx=off; ibv_devinfo -v -d sim1")
    _send_junk(1)
    sh("ibv_devinfo -d sim1")
    _send_junk(1)
    plain = sh("softrnic log sim1 2>&1").splitlines()
    same([line.split()[0:3:2] for line in plain], [
        ["1", "timing:"], ["2", "packet_malformed:"],
        ["3", "packet_malformed:"]])
    verbose = sh("softrnic log sim1 --verbose 2>&1").splitlines()
    has(verbose[1], "feature_probed")
    has(verbose[-1], "packet_malformed")
    same([int(line.split()[0]) for line in verbose],
         list(range(1, len(verbose) + 1)))


def test_a_lowered_mtu_leaves_the_netdev_alone():
    made, = ask("softrnic up --set max_mtu=256")["adapters"]
    has(sh(f"ip link show {made['netdev']}"), "mtu 9000")


def test_a_renamed_adapter_is_shown():
    sh("softrnic up; rdma dev set sim0 name other")
    same([(each["name"], each["management"], each["from_up"])
          for each in ask("softrnic list")], [("other", "other", True)])
    same([line.split()[2] for line in sh("softrnic log other").splitlines()],
         ["timing:"])
    has(sh("softrnic caps other"), "max_qp")


def test_quick_subcommands_load_no_slow_module():
    """Their time is too noisy to assert, but it follows from their imports."""
    sh("softrnic up")
    for words in "fault list sim0", "log sim0", "caps sim0":
        loaded = attempt("python3 -S -X importtime $(command -v softrnic) "
                         f"{words} 2>&1").stdout.split()
        has(loaded, "softrnic_cli.adapter")
        same({"ctypes", "dataclasses", "json", "shutil", "subprocess",
              "typing"} & set(loaded), set())

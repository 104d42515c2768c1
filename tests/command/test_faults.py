# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""fault, dump and collect."""

import json
import tarfile
import tempfile
from pathlib import Path

from rig import ask, attempt, cleanup, has, refused, same, sh

PINGPONG = ("ibv_rc_pingpong -d sim0 -g 3 -n 20 & until ss -Hltn | grep -q .;"
            "do sleep 0.1; done; ibv_rc_pingpong -d sim0 -g 3 -n 20 127.0.0.1"
            " || status=$?; kill $! || true; exit $status")


def test_from_a_rule_to_a_report():
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    sh("softrnic up; softrnic fault add sim0 ERROR "
       "status=IBV_WC_RETRY_EXC_ERR comm=ibv_rc_pingpong nth_qp=2 nth=10")
    has(attempt(PINGPONG).stderr, "transport retry counter exceeded")
    (rule,) = ask("softrnic fault list sim0")
    same((rule["id"], rule["matches"], rule["hits"]), ("1", 10, 1))

    sh(f"softrnic collect sim0 -o {folder}/report.tgz")
    has(sh("ethtool -w sim0"), "flag: 0")
    with tarfile.open(folder / "report.tgz") as archive:
        files = {Path(member.name).name: archive.extractfile(member).read()
                 for member in archive}
    same(sorted(files), ["caps.txt", "counters.json", "driver.dump", "log.txt",
                         "rules.json", "versions.json"])
    same(json.loads(files["counters.json"])["fault_injected"], 1)
    has(files["log.txt"].decode(), "wqe 9 SEND", "fault rule 1 (error)")
    (folder / "dump").write_bytes(files["driver.dump"])
    has(sh(f"softrnic dump {folder}/dump").split("\n\n")[1], "Failed QPs:",
        "(ibv_rc_pingpong): fault_injected", "wqe 9 SEND", "RETRY_EXC_ERR")


def test_rules_come_and_go():
    sh("softrnic up --set odp=off; softrnic fault add sim0 drop every=2;"
       "softrnic fault add sim0 action=rnr --id 'busy.1'")
    has(sh("softrnic fault list sim0"), "action=drop every=2", "busy.1")
    refused("softrnic fault add sim0 drop --id busy.1", "already has")
    refused("softrnic fault del sim0 1 7", "no rule '7'", "1, busy.1")
    same(ask("softrnic fault del sim0 1"), {"removed": ["1"]})
    same(ask("softrnic fault clear sim0"), {"removed": ["busy.1"]})
    has(sh("cat /sys/kernel/config/softrnic/sim0/profile"), "odp=off")


def test_bad_rules():
    sh("softrnic up")
    refused("softrnic fault add sim0 explode", '"explode"', "device_fatal")
    refused("softrnic fault add sim0 error status=bad", "rem_access_err")
    refused("softrnic fault add sim0 drop 'nth=1;times=2'", "one KEY=VALUE")
    refused("softrnic fault add sim0 drop --id ../x", "an id has")
    refused("softrnic fault add sim9 drop", "choose from: sim0")
    refused("softrnic fault clear ..", "no adapter")


def test_collect_from_a_namespace():
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    sh("softrnic up bnxt --pair; softrnic fault add sim1 device_fatal")
    same([(each["management"], each["namespace"])
          for each in ask("softrnic list")],
         [("sim0", "softrnic-sim0"), ("sim1", "softrnic-sim1")])
    report = ask(f"cd {folder}; softrnic collect sim1")
    assert {"driver.dump", "snapshot.dump"} < set(report["contents"])
    refused(f"softrnic collect sim1 -o {folder}/{report['file']}", "exists")


def test_rules_follow_a_renamed_adapter():
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    sh("softrnic up; softrnic fault add sim0 port_down;"
       "softrnic fault add sim0 rnr; rdma dev set sim0 name other")
    same(ask("softrnic fault add other drop")["id"], "3")
    same([rule["id"] for rule in ask("softrnic fault list other")],
         ["1", "2", "3"])
    refused("softrnic fault list sim0", "choose from: other")
    sh("softrnic fault del other 1")
    has(sh("cat /sys/class/infiniband/other/ports/1/state"), "ACTIVE")
    has(ask(f"cd {folder}; softrnic collect other")["contents"],
        "driver.dump", "log.txt")


def test_rules_of_two_names_may_share_an_id():
    waiting = "/sys/kernel/config/softrnic/other/faults/1"
    sh(f"softrnic up; softrnic fault add sim0 rnr; mkdir -p {waiting};"
       f"echo action=drop >{waiting}/rule; echo 1 >{waiting}/enable;"
       "rdma dev set sim0 name other")
    same(ask("softrnic fault clear other"), {"removed": ["1", "sim0/1"]})

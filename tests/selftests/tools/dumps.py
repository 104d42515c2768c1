# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: dumps.py CASE. Takes dumps of st_a for firmware/dumps.sh, and judges
them with the decoder of the softrnic command."""

import array
import contextlib
import fcntl
import glob
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "scripts"))

from softrnic_cli import dumpfile  # noqa: E402

BACKEND = os.environ["SELFTEST_BACKEND"]
SCENES = Path(os.environ["SELFTEST_BIN"], "tools/scenes")
RULE = Path("/sys/kernel/config/softrnic/st_a/faults/fatal")
SIOCETHTOOL, ETHTOOL_GET_DUMP_DATA = 0x8946, 0x40


def same(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def ethtool(option, *words):
    return subprocess.check_output(["ethtool", option, "st_a", *words],
                                   text=True)


def decoded(data):
    dump = dumpfile.decode(data)
    same(dump.problems, [])
    same(dump.about["link_type"], f"softrnic_{BACKEND}")
    return dump


def fetch(flag=None):
    if flag is not None:
        ethtool("-W", str(flag))
    with tempfile.NamedTemporaryFile() as file:
        ethtool("-w", "data", file.name)
        return file.read()


def facts_in(lines):
    return {words[1]: int(words[2]) for words in map(str.split, lines)
            if len(words) == 3 and words[0] == "#" and words[2].isdecimal()}


def scene(name):
    done = subprocess.run([SCENES, "--only", name, "st_a"], text=True,
                          stdout=subprocess.PIPE)
    if done.returncode == 4:
        print(done.stdout.partition("# SKIP ")[2].strip())
        sys.exit(4)
    assert not done.returncode, done.stdout
    return facts_in(done.stdout.splitlines())


@contextlib.contextmanager
def held_scene(name):
    with subprocess.Popen([SCENES, "--only", name, "st_a"], text=True,
                          stdout=subprocess.PIPE) as process:
        facts = {}
        while "ready" not in facts:
            line = process.stdout.readline()
            assert line and "not ok" not in line, line
            facts.update(facts_in([line]))
        try:
            yield facts
        finally:
            os.kill(facts["ready"], signal.SIGUSR1)
        rest = process.stdout.read()
        facts.update(facts_in(rest.splitlines()))
    assert not process.returncode, rest


def find(contexts, number):
    (found,) = [each for each in contexts if each["number"] == number]
    return found


def live_objects():
    with held_scene("live") as facts:
        dump = decoded(fetch(0))
    for name, value in facts.items():
        kind, _, key = name.partition(".")
        if kind in ("qp", "mr"):
            context = find(dump.live[f"{kind}s"], facts[f"{kind}.number"])
            same((name, context[key]), (name, value))
    qp = find(dump.live["qps"], facts["qp.number"])
    same([qp[key] for key in ("type", "state", "peer_gid", "command", "error",
                              "sends_taken", "sends_completed", "recvs_taken")
          ], ["RC", "RTS", "192.0.2.1", "scenes", None, 3, 3, 1])
    same(find(dump.live["cqs"], qp["send_cq"])["written"], 3)
    same(find(dump.live["qps"], 1)["pid"], 0)
    same((dump.about["profile"], dump.about["flag"], dump.about["omitted"]),
         ([f"backend={BACKEND}", "max_pd=999"], 0, 0))
    assert ["max_pd", "999"] in [[row[0], row[-1]] for row in dump.caps]
    if BACKEND == "mlx4":
        same([[member["entry"] for member in group["members"]]
              for group in dump.groups],
             [[facts["member.0"], facts["member.1"] | 1 << 30]])


def failures_outlive_their_process():
    facts = scene("failure")
    same(decoded(fetch(0)).failed["qps"], [])
    data = fetch(2)
    dump = decoded(data)
    receiver, sender = dump.failed["qps"]
    same([(qp["number"], qp["pid"], qp["reason"], qp["error"]["side"],
           qp["error"]["status"], qp["error"]["key"], qp["error"]["address"])
          for qp in (receiver, sender)],
         [(facts[name], facts["pid"], reason, side, "REM_ACCESS_ERR",
           facts["rkey"], facts["address"]) for name, reason, side in (
               ("receiver", "key_out_of_range", "request"),
               ("sender", "remote_access_error", "send"))])
    same((sender["error"]["index"], sender["error"]["operation"]),
         (1, "RDMA_WRITE"))
    assert "8 bytes past" in receiver["error"]["text"]
    same({cq["number"] for cq in dump.failed["cqs"]},
         {qp[key] for qp in (receiver, sender)
          for key in ("send_cq", "recv_cq")})
    same([srq["number"] for srq in dump.failed["srqs"]],
         [receiver["srq"]] * facts["srqs"])
    (region,) = dump.failed["mrs"]
    same((region["number"], region["refused"]["address"]),
         (facts["rkey"], facts["address"]))
    same([qp["number"] for qp in dump.live["qps"]], [1])
    assert any("8 bytes past" in line for line in dump.log)
    assert b"this payload" not in data
    check_layout(dump, data)


def check_layout(dump, data):
    if BACKEND != "bnxt":
        assert len(data) < 100000
        return
    same([(each["component"], each["id"], each["length"])
          for each in dump.segments[:6]],
         [(2, 0, 176), (13, 256, 1114112), (13, 258, 131072),
          (13, 270, 131072), (13, 257, 196608), (13, 255, 33554432)])
    # Unused entries lead, so the newest is the last.
    last = dump.segments[1]["offset"] + 64 + 1023 * 1088
    same(struct.unpack_from("<I", data, last + 4)[0],
         dump.failed["qps"][-1]["number"])


def only_the_last_1024_are_kept():
    scene("many_failures")
    same([qp["error"]["psn"] for qp in decoded(fetch(2)).failed["qps"]],
         list(range(6, 1030)))


def overrun_cq_has_failed():
    scene("overrun")
    dump = decoded(fetch(2))
    same((dump.failed["cqs"][0]["broken"], dump.failed["cqs"][0]["reason"],
          dump.failed["qps"][0]["reason"]), (True, "cq_overrun", "cq_overrun"))


def snapshot_survives_recovery():
    with held_scene("live") as facts:
        RULE.mkdir()
        (RULE / "rule").write_text("action=device_fatal")
        (RULE / "enable").write_text("1")
    data = fetch(1)
    scene("failure")
    same(fetch(), data)
    same(find(decoded(data).live["qps"], facts["qp.number"])["state"], "RTS")
    same(find(decoded(fetch(2)).failed["qps"], facts["qp.number"])["reason"],
         "device_was_reset")
    if os.path.exists("/sys/class/devcoredump"):
        # Earlier tests may have left theirs, which expire only in minutes.
        paths = list(map(Path, glob.glob("/sys/class/devcoredump/*/data")))
        assert data in [path.read_bytes() for path in paths]
        for path in paths:
            path.write_text("done")


def short_buffer_says_what_is_missing():
    size = 8192
    request = array.array("B", struct.pack("4I", ETHTOOL_GET_DUMP_DATA, 0, 0,
                                           size) + bytes(size))
    ethtool("-W", "0")
    with held_scene("live"), socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCETHTOOL, struct.pack(
            "16sP16x", b"st_a", request.buffer_info()[0]))
    dump = decoded(request.tobytes()[16:])
    assert dump.about["omitted"] and dump.live["qps"], dump


def during_traffic_and_churn():
    rounds = 100 if os.environ.get("SELFTEST_FULL") else 10
    with held_scene("churn") as facts:
        for flag in 0, 2:
            ethtool("-W", str(flag))
            for _ in range(rounds // 2):
                before = int(ethtool("-w").split()[-1])
                data = fetch()
                # The length that ethtool itself was told lies in between.
                assert before <= len(data) <= int(ethtool("-w").split()[-1])
                assert len(decoded(data).live["qps"]) >= 3
    assert facts["rounds"] > 1


def no_kernel_address():
    data = fetch(2)
    dump = decoded(data)
    assert any(mr["kind"] == "fast" and mr["length"]
               for mr in dump.live["mrs"])
    for segment in dump.segments:
        start = segment["offset"] + 64
        part = data[start:start + min(segment["length"], 1 << 21)]
        assert not re.search(rb"0xffff[89c-f]\w{11}", part)
        # The direct map, vmalloc space and the kernel's text.
        assert not [word for (word,) in struct.iter_unpack(
            "<Q", part[:len(part) // 8 * 8])
            if 0xff00 << 48 <= word < 0xffffffffff000000]


if __name__ == "__main__":
    globals()[sys.argv[1]]()

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Frames captured on the wire, read by decoders that owe nothing to us.

tshark judges the headers, and scapy the ICRC of RoCEv2. Neither checks the
ICRC of RoCEv1, which is computed here from the InfiniBand specification.
"""

import contextlib
import signal
import zlib

import pytest

from commands import Background, Failure, sh, stock, wait_for

CAPTURE = "/tmp/frames.pcap"
FRAMINGS = {
    "RoCEv1": ("RoCE v1", "ipv4", "eth:ethertype:infiniband"),
    "RoCEv2, IPv4": ("RoCE v2", "ipv4", "eth:ethertype:ip:udp:infiniband"),
    "RoCEv2, IPv6": ("RoCE v2", "ipv6", "eth:ethertype:ipv6:udp:infiniband"),
}
# The program, and the opcodes that it must put on the wire: send first,
# middle and last, acknowledge; write first, middle and last; read request
# and response first, middle and last; atomic acknowledge, fetch and add; UD
# send; and the write only of a stream, whose messages share batches.
TRAFFIC = {
    "ib_send_bw -s 4001": {0, 1, 2, 17},
    "ib_write_bw -s 4001": {6, 7, 8},
    "ib_read_bw -s 4001": {12, 13, 14, 15},
    "ib_atomic_bw": {18, 20},
    "ib_send_bw -c UD -s 101": {100},
    "ib_write_bw -s 61 -Q 100 -n 300": {10},
}
FIELDS = ("frame.protocols", "infiniband.bth.opcode", "infiniband.bth.p_key",
          "infiniband.bth.psn", "infiniband.grh.paylen", "frame.len",
          "_ws.malformed")
ETHERNET, GRH = 14, 40


@contextlib.contextmanager
def _segmenting(rig):
    """A veth would carry a batch uncut, so have the stack cut it."""
    def offload(state):
        for end in rig.client, rig.server:
            sh(*end.command(["ethtool", "-K", end.netdev,
                             "tx-udp-segmentation", state]))

    def batches():
        return int(sh("cat", f"/sys/class/infiniband/{rig.client.device}"
                             "/ports/1/hw_counters/sent_batches"))

    before = batches()
    offload("off")
    try:
        yield
    finally:
        offload("on")
    if batches() == before:
        raise Failure("no batch was sent")


@contextlib.contextmanager
def _capture(rig):
    netdev = rig.server.netdev
    with _segmenting(rig):
        with Background(["tcpdump", "-i", netdev, "-w", CAPTURE, "-Z", "root",
                         "--immediate-mode", "-s", "2048", "-B", "8192",
                         "udp port 4791 or ether proto 0x8915"]) as tcpdump:
            wait_for(lambda: "listening" in tcpdump.output, "tcpdump")
            yield
            tcpdump.process.send_signal(signal.SIGINT)
            tcpdump.process.wait()


def _talk(rig, program, kind, family):
    def gid_index(end):
        gid = end.gid_index(end.ipv6 if family == "ipv6" else None, kind)
        if gid is None:
            raise Failure(f"{end.device} has no {kind} GID")
        return gid

    count = "" if " -n " in program else "-n 5"
    stock(rig, f"{program} -m 1024 {count}", gid_index)


@pytest.fixture(scope="module")
def captured(rig):
    """Each frame's bytes, with the fields that tshark finds."""
    from scapy.utils import RawPcapReader

    with _capture(rig):
        for kind, family, _ in FRAMINGS.values():
            for program in TRAFFIC:
                _talk(rig, program, kind, family)
    lines = sh("tshark", "-n", "-r", CAPTURE, "-T", "fields",
               *(f"-e{field}" for field in FIELDS)).splitlines()
    return [(data, dict(zip(FIELDS, line.split("\t"), strict=True)))
            for (data, _), line
            in zip(RawPcapReader(CAPTURE), lines, strict=True)]


@pytest.fixture
def frames(captured, framing):
    return [frame for frame in captured
            if frame[1]["frame.protocols"].startswith(FRAMINGS[framing][2])]


@pytest.mark.case("frames", "capture")
def test_capture(captured):
    assert captured


@pytest.mark.case("frames", "{framing}: headers")
@pytest.mark.parametrize("framing", FRAMINGS)
def test_headers(frames):
    for data, fields in frames:
        paylen = fields["infiniband.grh.paylen"]
        if (fields["_ws.malformed"]
                or fields["infiniband.bth.p_key"] != "65535"
                or (len(data) - ETHERNET) % 4
                or (paylen and int(paylen) != len(data) - ETHERNET - GRH)):
            raise Failure(f"bad frame {fields}: {data[:96].hex()}")
    seen = {int(fields["infiniband.bth.opcode"]) for _, fields in frames}
    wanted = set().union(*TRAFFIC.values())
    if seen != wanted:
        raise Failure(f"saw opcodes {sorted(seen)}, not {sorted(wanted)}")


def _icrc_v1(data):
    """Ones stand for the LRH and for the fields that may change in flight."""
    packet = bytearray(data[ETHERNET:-4])
    packet[0] |= 0x0f
    packet[1:4] = b"\xff\xff\xff"
    packet[7] = packet[GRH + 4] = 0xff
    return zlib.crc32(b"\xff" * 8 + packet).to_bytes(4, "little")


def _icrc_v2(data):
    from scapy.contrib.roce import BTH
    from scapy.layers.l2 import Ether

    return Ether(data)[BTH].compute_icrc(b"")


@pytest.mark.case("frames", "{framing}: ICRC")
@pytest.mark.parametrize("framing", FRAMINGS)
def test_icrc(frames, framing):
    compute = _icrc_v1 if FRAMINGS[framing][0] == "RoCE v1" else _icrc_v2
    # scapy is slow: of each opcode and length, frames from all over a batch.
    samples = {(fields["infiniband.bth.opcode"], len(data),
                int(fields["infiniband.bth.psn"]) % 7): data
               for data, fields in frames}
    if not samples:
        raise Failure("no frames")
    for data in samples.values():
        if compute(data) != data[-4:]:
            raise Failure(f"the ICRC should be {compute(data).hex()}: "
                          f"{data.hex()}")

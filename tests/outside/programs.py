# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's example programs, and perftest."""

from commands import attempt, cm_listener, expect, pair, sh

PINGPONGS = ("ibv_rc_pingpong -c", "ibv_rc_pingpong -c -e",
             "ibv_rc_pingpong -c -N", "ibv_uc_pingpong -c",
             "ibv_ud_pingpong -c", "ibv_srq_pingpong -c", "ibv_xsrq_pingpong")
PERFTESTS = (
    "ib_send_bw", "ib_write_bw", "ib_read_bw", "ib_atomic_bw",
    "ib_send_lat", "ib_write_lat", "ib_read_lat", "ib_atomic_lat",
    "ib_write_bw -R", "ib_write_bw -b -q 16",
    "ib_send_bw -c UC", "ib_write_bw -c UC", "ib_send_lat -c UD",
    "ib_send_bw -c UD", "ib_send_bw -c XRC", "ib_write_bw -c XRC",
    "ib_read_bw -c XRC", "ib_send_bw --use-srq")
QUICK_PERFTESTS = ("ib_write_bw", "ib_send_bw -c XRC")
ITERATIONS = 20


def _pingpong(rig, program):
    def words(end):
        return [*program.split(), "-d", end.device, "-g", end.gid_index(),
                "-n", ITERATIONS]

    output = pair(rig, words(rig.server),
                  [*words(rig.client), rig.server.ipv4])
    expect("success" if "xsrq" in program else f"^{ITERATIONS} iters in",
           output)


def _cm(rig, server, client, pattern):
    address = rig.server.ipv4
    expect(pattern, pair(rig, [*server.split(), address],
                         [*client.split(), address], cm_listener))


def _perftest(rig, program):
    def words(end):
        gid = [] if "-R" in program else ["-x", end.gid_index()]
        return [*program.split(), "-d", end.device, *gid, "-F",
                "-n", ITERATIONS]

    listening = {"listening": cm_listener} if "-R" in program else {}
    output = pair(rig, words(rig.server),
                  [*words(rig.client), rig.server.ipv4], **listening)
    expect(r"^ *\d+ +\d+ +\d+\.\d+ ", output)


def _devinfo(rig):
    expect(r"(?s)PORT_ACTIVE.*RoCE v2",
           sh("ibv_devinfo", "-v", "-d", rig.server.device))


def pingpongs(rig):
    yield attempt("ibv_devinfo", _devinfo, rig)
    for program in PINGPONGS:
        yield attempt(program, _pingpong, rig, program)


def cm(rig):
    yield attempt("rping -V", _cm, rig, "rping -s -V -C 5 -a",
                  "rping -c -v -V -C 5 -a", "ping data: rdma-ping-4")
    yield attempt("ucmatose", _cm, rig, "ucmatose -b", "ucmatose -s",
                  "return status 0")
    yield attempt("udaddy", _cm, rig, "udaddy -b", "udaddy -s",
                  "return status 0")
    yield attempt("rdma_server", _cm, rig, "rdma_server -s", "rdma_client -s",
                  "rdma_client: end 0")


def perftest(rig):
    for program in QUICK_PERFTESTS if rig.quick else PERFTESTS:
        yield attempt(program, _perftest, rig, program)

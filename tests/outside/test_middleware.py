# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX, libfabric, and Open MPI on UCX."""

import re
import shlex
from pathlib import Path

import pytest

from commands import LIMIT, Failure, expect, fault, pair, sh, ucx_listener

# What UCX_TLS calls a transport, and what UCX's log does.
TRANSPORTS = {"rc_x": "rc_mlx5", "dc_x": "dc_mlx5", "ud_x": "ud_mlx5",
              "rc_v": "rc_verbs"}
ONE_SIDED = ("ucp_put_bw -s 4096", "ucp_get -s 4096")
ATOMICS = ("ucp_fadd -s 8", "ucp_cswap -s 4", "ucp_swap -s 8")
WAITS = {"polling": "poll", "sleeping": "sleep"}
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe",
          "--mca", "pml", "ucx", "--mca", "btl", "self",
          "--mca", "pml_ucx_tls", "any", "--mca", "pml_ucx_devices", "any")
RANKS = 8


def _need_transport(rig, name):
    if "mlx5" in name and rig.backend != "mlx5":
        pytest.skip("an mlx5 transport")


def _expect_no_complaint(rig, output):
    if rig.backend == "mlx5" and re.search(r"UCX +(WARN|ERROR|DIAG)", output):
        raise Failure(f"UCX complained:\n{output}")


def _ucx_environment(rig, end, transport):
    # rxe does not report a datagram's IP version where UCX reads it.
    quirk = ["UCX_UD_VERBS_ETH_DGID_CHECK=n"] if rig.backend == "rxe" else []
    return ["env", f"UCX_TLS={transport}", f"UCX_NET_DEVICES={end.device}:1",
            "UCX_LOG_LEVEL=info", "UCX_VFS_ENABLE=n", *quirk]


@pytest.mark.case("ucx", "ucx_info")
def test_ucx_info(rig):
    _need_transport(rig, "dc_mlx5")
    output = sh("env", f"UCX_NET_DEVICES={rig.server.device}:1",
                "ucx_info", "-d")
    _expect_no_complaint(rig, output)
    expect(r"Transport: dc_mlx5", output)
    for transport in output.split("Transport: "):
        if transport.startswith(("dc_mlx5", "rc_mlx5")):
            for operation in "add", "and", "or", "xor", "fxor", "swap":
                expect(rf"atomic_{operation}: 32, 64 bit", transport)


@pytest.mark.case("ucx", "{transport}, {wait}")
@pytest.mark.parametrize("wait", WAITS)
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_ucx(rig, transport, wait):
    """One start of UCX, which is slow, runs a batch of all the tests."""
    _need_transport(rig, TRANSPORTS[transport])
    if wait == "sleeping" and rig.backend == "rxe":
        pytest.skip("there UCX emulates only some one-sided operations")
    # What the adapter does by itself gives its target no completion to wake
    # it. With -o the target watches its memory, and only the initiator sleeps.
    offloaded = {"ud_x": (), "rc_v": ONE_SIDED}.get(transport,
                                                    ONE_SIDED + ATOMICS)
    tests = ("tag_bw -s 65536", *ATOMICS, *ONE_SIDED)
    batch = Path("/tmp/ucx-batch")
    # ucx_perftest misreads the line after one that ends with a bare flag.
    flags = {test: "-o" for test in offloaded if wait == "sleeping"}
    batch.write_text("".join(f"{test.split()[0]} {flags.get(test, '')} "
                             f"-t {test}\n" for test in tests))

    def words(end):
        return [*_ucx_environment(rig, end, transport), "ucx_perftest",
                "-P", 0, "-b", batch, "-n", 20, "-w", 2, "-E", WAITS[wait],
                "-f"]

    output = pair(rig, words(rig.server),
                  [*words(rig.client), rig.server.ipv4], ucx_listener)
    expect(rf"{TRANSPORTS[transport]}/{rig.client.device}:1", output)
    _expect_no_complaint(rig, output)
    for test in tests:
        expect(rf"^ *{test.split()[0]} +20 +\d+\.\d+", output)


@pytest.mark.case("ucx", "the adapter's atomics on {transport}")
@pytest.mark.parametrize("transport", ["rc_mlx5", "dc_mlx5", "rc_verbs"])
def test_uct_atomics(rig, transport):
    """The lower layer, which uses the adapter's own atomics."""
    _need_transport(rig, transport)

    def words(end):
        return ["ucx_perftest", "-P", 0, "-t", "fadd", "-s", 8, "-n", 20,
                "-w", 2, "-x", transport, "-d", f"{end.device}:1"]

    expect(r"^Final: +20 ",
           pair(rig, words(rig.server),
                [*words(rig.client), rig.server.ipv4], ucx_listener))


@pytest.mark.case("ucx", "an injected error on {transport}")
@pytest.mark.parametrize("transport", ["rc_x", "dc_x"])
def test_ucx_injected_error(rig, transport):
    """The peer refuses a put, and UCX must name the status and its byte."""
    _need_transport(rig, TRANSPORTS[transport])

    def words(end):
        return [*_ucx_environment(rig, end, transport),
                "UCX_HANDLE_ERRORS=none", "ucx_perftest", "-P", 0,
                "-t", "ucp_put_bw", "-s", 4096, "-n", 200, "-w", 2]

    with fault(rig.server, "error op=write status=rem_access_err "
               "direction=receive nth=50"), pytest.raises(Failure) as failure:
        pair(rig, words(rig.server), [*words(rig.client), rig.server.ipv4],
             ucx_listener)
    expect(r"Remote access.* \(synd 0x13 vend 0x88", str(failure.value))


@pytest.mark.case("libfabric", "fi_pingpong -e {endpoint}")
@pytest.mark.parametrize("endpoint", ["msg", "rdm"])
def test_fi_pingpong(rig, endpoint):
    def words(end):
        return ["fi_pingpong", "-p", "verbs", "-e", endpoint,
                "-d", end.device, "-I", 10, "-S", 4096, "-c"]

    expect(r"^4k +10 +=10 ", pair(rig, words(rig.server),
                                  [*words(rig.client), rig.server.ipv4]))


def _mpirun(rig, transport, count, program):
    """Half the ranks run on each end, and reach mpirun through the veth."""
    server, client = (
        shlex.join(end.command([
            *_ucx_environment(rig, end, f"{transport},self"),
            "python3", Path(__file__).with_name(program)]))
        for end in (rig.server, rig.client))
    # Debian's mpirun crashes when it is given two programs with a colon.
    return sh("env", f"PMIX_MCA_ptl_base_if_include={rig.server.netdev}",
              *MPIRUN, "-n", count, "bash", "-c",
              f"((OMPI_COMM_WORLD_RANK % 2)) && exec {client}; exec {server}",
              limit=count * LIMIT // 2)


@pytest.mark.case("mpi", "all-reduce")
def test_allreduce(rig):
    transport = "rc_v" if rig.backend == "rxe" else "rc_x"
    output = _mpirun(rig, transport, 2, "allreduce.py")
    expect(rf"{TRANSPORTS[transport]}/{rig.server.device}:1", output)
    for rank in 0, 1:
        expect(f"rank {rank}: all sums are right", output)


@pytest.mark.case("mpi", "all-to-all over DC, with 1% loss")
def test_alltoall(rig):
    _need_transport(rig, "dc_mlx5")
    with fault(rig.server, "drop probability=1% direction=both"):
        output = _mpirun(rig, "dc_x", RANKS, "alltoall.py")
    _expect_no_complaint(rig, output)
    for end in rig.server, rig.client:
        expect(rf"dc_mlx5/{end.device}:1", output)
    for rank in range(RANKS):
        expect(f"rank {rank}: all blocks are right", output)

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX, libfabric, and Open MPI on UCX."""

from pathlib import Path

import pytest

from commands import Failure, expect, pair, sh

# What UCX_TLS calls a transport, and what UCX's log does.
TRANSPORTS = {"rc_x": "rc_mlx5", "ud_x": "ud_mlx5", "rc_v": "rc_verbs"}
# Without DEVX, UCX's upper layer does its atomics by messages.
TWO_SIDED = ("tag_bw -s 65536", "ucp_fadd -s 8")
ONE_SIDED = ("ucp_put_bw -s 4096", "ucp_get -s 4096")
UCX_PORT = 13337
WAITS = {"polling": "poll", "sleeping": "sleep"}
# Without DEVX, UCX 1.18's rc_mlx5 aims an atomic 8 * (the target's pid % 256)
# bytes too far: uct_ib_verbs_mkey_pack() offers the plain key as the atomic
# one, to which uct_ib_resolve_atomic_rkey() adds the offset that only DEVX's
# key has. This runs a command under a pid that makes the offset 0.
ROUND_PID = ["bash", "-c", 'while ( ((BASHPID % 256)) && exit 99; exec "$@" );'
             " status=$?; ((status == 99)); do :; done; exit $status", "-"]


def _ucx_environment(rig, end, transport):
    # rxe does not report a datagram's IP version where UCX reads it.
    quirk = ["UCX_UD_VERBS_ETH_DGID_CHECK=n"] if rig.backend == "rxe" else []
    return ["env", f"UCX_TLS={transport}", f"UCX_NET_DEVICES={end.device}:1",
            "UCX_LOG_LEVEL=info", "UCX_VFS_ENABLE=n", *quirk]


def _ucx_listener(pid):
    """UCX may listen on other ports first, and in a child."""
    return f":{UCX_PORT:04X} 00000000:0000 0A" in Path(
        f"/proc/{pid}/net/tcp").read_text()


@pytest.mark.case("ucx", "{transport}, {wait}")
@pytest.mark.parametrize("wait", WAITS)
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_ucx(rig, transport, wait):
    """One start of UCX, which is slow, runs a batch of all the tests."""
    if "mlx5" in TRANSPORTS[transport] and rig.backend != "mlx5":
        pytest.skip("an mlx5 transport")
    if wait == "sleeping" and rig.backend == "rxe":
        pytest.skip("there UCX emulates only some one-sided operations")
    # On RC, one-sided operations give their target no completion to wake it.
    # With -o it watches its memory, and only the initiator sleeps.
    flag = " -o" if wait == "sleeping" and transport.startswith("rc") else ""
    tests = [*TWO_SIDED, *(test + flag for test in ONE_SIDED)]
    batch = Path("/tmp/ucx-batch")
    batch.write_text("".join(f"{test.split()[0]} -t {test}\n"
                             for test in tests))

    def words(end):
        return [*_ucx_environment(rig, end, transport), "ucx_perftest",
                "-P", 0, "-b", batch, "-n", 20, "-w", 2, "-E", WAITS[wait],
                "-f"]

    output = pair(rig, words(rig.server),
                  [*words(rig.client), rig.server.ipv4], _ucx_listener)
    expect(rf"{TRANSPORTS[transport]}/{rig.client.device}:1", output)
    for test in tests:
        expect(rf"^ *{test.split()[0]} +20 +\d+\.\d+", output)


@pytest.mark.case("ucx", "the adapter's atomics on {transport}")
@pytest.mark.parametrize("transport", ["rc_mlx5", "rc_verbs"])
def test_uct_atomics(rig, transport):
    """The lower layer, which uses the adapter's own atomics."""
    if "mlx5" in transport and rig.backend != "mlx5":
        pytest.skip("an mlx5 transport")
    prefix = ROUND_PID if "mlx5" in transport else []

    def words(end):
        return ["ucx_perftest", "-P", 0, "-t", "fadd", "-s", 8, "-n", 20,
                "-w", 2, "-x", transport, "-d", f"{end.device}:1"]

    expect(r"^Final: +20 ",
           pair(rig, [*prefix, *words(rig.server)],
                [*words(rig.client), rig.server.ipv4], _ucx_listener))


@pytest.mark.case("ucx", "an injected error on rc_mlx5")
def test_ucx_injected_error(rig):
    """The peer refuses a put, and UCX must name the status and its byte."""
    if rig.backend != "mlx5":
        pytest.skip("an mlx5 transport")

    def words(end):
        return [*_ucx_environment(rig, end, "rc_x"), "UCX_HANDLE_ERRORS=none",
                "ucx_perftest", "-P", 0, "-t", "ucp_put_bw", "-s", 4096,
                "-n", 200, "-w", 2]

    sh("softrnic", "fault", "add", rig.server.device, "error", "op=write",
       "status=rem_access_err", "direction=receive", "nth=50")
    try:
        pair(rig, words(rig.server), [*words(rig.client), rig.server.ipv4],
             _ucx_listener)
    except Failure as failure:
        expect(r"Remote access.* \(synd 0x13 vend 0x88", str(failure))
    else:
        raise Failure("ucx_perftest saw no error")
    finally:
        sh("softrnic", "fault", "clear", rig.server.device)


@pytest.mark.case("libfabric", "fi_pingpong -e {endpoint}")
@pytest.mark.parametrize("endpoint", ["msg", "rdm"])
def test_fi_pingpong(rig, endpoint):
    def words(end):
        return ["fi_pingpong", "-p", "verbs", "-e", endpoint,
                "-d", end.device, "-I", 10, "-S", 4096, "-c"]

    expect(r"^4k +10 +=10 ", pair(rig, words(rig.server),
                                  [*words(rig.client), rig.server.ipv4]))


@pytest.mark.case("mpi", "all-reduce")
def test_allreduce(rig):
    transport = "rc_v" if rig.backend == "rxe" else "rc_x"
    output = sh(*_ucx_environment(rig, rig.server, f"{transport},self"),
                "mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2,
                "--mca", "pml", "ucx", "--mca", "btl", "self",
                "--mca", "pml_ucx_tls", "any",
                "--mca", "pml_ucx_devices", "any",
                "python3", Path(__file__).with_name("allreduce.py"))
    expect(rf"{TRANSPORTS[transport]}/{rig.server.device}:1", output)
    for rank in 0, 1:
        expect(f"rank {rank}: all sums are right", output)

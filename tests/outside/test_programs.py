# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's example programs, and perftest."""

import contextlib

import pytest

from commands import expect, fault, sh, stock

PINGPONGS = ("ibv_rc_pingpong -c", "ibv_rc_pingpong -c -e",
             "ibv_rc_pingpong -c -N", "ibv_uc_pingpong -c",
             "ibv_ud_pingpong -c", "ibv_srq_pingpong -c", "ibv_xsrq_pingpong")
CM_PROGRAMS = ("rping -V", "ucmatose", "udaddy", "rdma_server")
PERFTESTS = (
    "ib_send_bw", "ib_write_bw", "ib_read_bw", "ib_atomic_bw",
    "ib_send_lat", "ib_write_lat", "ib_read_lat", "ib_atomic_lat",
    "ib_write_bw -R", "ib_write_bw -b -q 16",
    "ib_send_bw -c UC", "ib_write_bw -c UC", "ib_send_lat -c UD",
    "ib_send_bw -c UD", "ib_send_bw -c XRC", "ib_write_bw -c XRC",
    "ib_read_bw -c XRC", "ib_send_bw --use-srq")


@pytest.mark.case("pingpong", "ibv_devinfo")
def test_devinfo(rig):
    expect(r"(?s)PORT_ACTIVE.*RoCE v2",
           sh("ibv_devinfo", "-v", "-d", rig.server.device))


@pytest.mark.parametrize("program", [
    pytest.param(program, marks=pytest.mark.case(part, program))
    for part, programs in (("pingpong", PINGPONGS), ("cm", CM_PROGRAMS),
                           ("perftest", PERFTESTS)) for program in programs])
def test_stock(rig, program):
    stock(rig, program)


@pytest.mark.case("perftest", "{program} -c DC{loss}")
@pytest.mark.parametrize("loss", ["", ", 1% loss"])
@pytest.mark.parametrize("program",
                         ["ib_write_bw", "ib_read_bw", "ib_send_bw"])
def test_dc(rig, program, loss):
    if rig.backend != "mlx5":
        pytest.skip("only mlx5 has DC")
    with (fault(rig.server, "drop probability=1% direction=both") if loss
          else contextlib.nullcontext()):
        stock(rig, f"{program} -c DC -n 50")

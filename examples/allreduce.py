# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An MPI job that says where each rank runs, and what its adapter sent."""

from array import array
from pathlib import Path

from mpi4py import MPI  # type: ignore[import-not-found]

world = MPI.COMM_WORLD
mine, sums = array("q", [world.rank]) * 10**6, array("q", [0]) * 10**6
world.Allreduce(mine, sums, MPI.SUM)

adapter, = Path("/sys/class/infiniband").iterdir()
# The counter is in units of four bytes.
words = int((adapter / "ports/1/counters/port_xmit_data").read_text())
print(f"rank {world.rank} on {MPI.Get_processor_name()} has the sum "
      f"{sum(sums)}, and its {adapter.name} sent {4 * words // 10**6} MB")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An MPI program: sums of sizes on both sides of UCX's rendezvous limit."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
factor = world.size * (world.size + 1) // 2
for count in 1, 1000, 100_000:
    step = world.rank + 1
    mine = array("q", range(step, step * (count + 1), step))
    sums = array("q", bytes(8 * count))
    world.Allreduce(mine, sums, MPI.SUM)
    if sums != array("q", range(factor, factor * (count + 1), factor)):
        print(f"rank {world.rank}: wrong sums of {count} numbers", flush=True)
        world.Abort(1)
print(f"rank {world.rank}: all sums are right")

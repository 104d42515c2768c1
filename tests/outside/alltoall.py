# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An MPI program: each rank sends each other one a block of its own."""

from random import Random

from mpi4py import MPI

world = MPI.COMM_WORLD
ranks = range(world.size)


def block(sender, receiver, size):
    return Random(sender * world.size + receiver).randbytes(size)


for size in 8, 3000, 70_000:
    got = bytearray(size * world.size)
    world.Alltoall(b"".join(block(world.rank, to, size) for to in ranks), got)
    if got != b"".join(block(sender, world.rank, size) for sender in ranks):
        print(f"rank {world.rank}: wrong blocks of {size} bytes", flush=True)
        world.Abort(1)
print(f"rank {world.rank}: all blocks are right")

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the guest can do at all, in the unit of the row that it limits."""

import socket
import time
from pathlib import Path

import growth
from commands import Background, sh

MIB = 1 << 20
TCP_SECONDS = 0.4


def kernel(name):
    sh("modprobe", "bench_ceilings")
    return int(Path("/sys/module/bench_ceilings/parameters", name).read_text())


def _memcpy(_, size):
    return kernel(f"memcpy_{size}")


def _tcp(rig, _):
    with socket.create_server((rig.server.ipv4, 0)) as server, \
            Background(rig.client.command([
                "bash", "-c", "dd if=/dev/zero bs=1M >/dev/tcp/{}/{}".format(
                    *server.getsockname())])):
        server.settimeout(10)
        with server.accept()[0] as stream:
            buffer = bytearray(MIB)
            # The first bytes wait for dd to start and for the window to open.
            for _ in range(8):
                stream.recv_into(buffer, MIB, socket.MSG_WAITALL)
            total, start = 0, time.monotonic()
            while time.monotonic() - start < TCP_SECONDS:
                total += stream.recv_into(buffer, MIB, socket.MSG_WAITALL)
            return total / MIB / (time.monotonic() - start)


def _doorbell(rig, _):
    return growth.run("empty_doorbells", rig.server, rig.server)["per_ms"]


# Each takes a rig with mlx5 adapters, and the size of the row's messages.
LIMITS = {"memcpy": _memcpy, "TCP": _tcp, "empty doorbell": _doorbell}

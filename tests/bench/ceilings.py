# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the guest can do at all, in MiB/s."""

import socket
import statistics
import time
from pathlib import Path

from commands import Background, sh

MIB = 1 << 20


def _kernel(name):
    path = Path("/sys/module/bench_ceilings/parameters", name)
    return statistics.median(int(path.read_text()) for _ in range(5))


def _tcp(rig):
    with socket.create_server((rig.server.ipv4, 0)) as server, \
            Background(rig.client.command([
                "bash", "-c", "dd if=/dev/zero bs=1M >/dev/tcp/{}/{}".format(
                    *server.getsockname())])):
        server.settimeout(10)
        with server.accept()[0] as stream:
            buffer, total, start = bytearray(MIB), 0, time.monotonic()
            while time.monotonic() - start < 1:
                total += stream.recv_into(buffer, MIB, socket.MSG_WAITALL)
            return total / MIB / (time.monotonic() - start)


def measure(rig):
    sh("modprobe", "bench_ceilings")
    return {"memcpy": _kernel("memcpy"), "crc32_le": _kernel("crc32_le"),
            "tcp": _tcp(rig)}

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX on mlx5, with its objects made through DEVX and through the verbs."""

import contextlib
import re
from pathlib import Path

import report
from commands import pair, ucx_listener
from rig import rig

PROFILES = Path("/sys/kernel/config/softrnic")
FIRST_RIG = 12
ROWS = {"tag, 8 B": "tag_bw -s 8 -n 10000",
        "put, 8 B": "ucp_put_bw -s 8 -n 10000",
        "tag, 8 B, one at a time": "tag_lat -s 8 -n 3000",
        "tag, 64 KiB": "tag_bw -s 65536 -n 600",
        "put, 64 KiB": "ucp_put_bw -s 65536 -n 600",
        "get, 64 KiB": "ucp_get -s 65536 -n 600"}
BATCH = Path("/tmp/ucx-batch")


@contextlib.contextmanager
def _rig(devx, wire, number):
    with contextlib.ExitStack() as stack:
        for side in 0, 1:
            folder = PROFILES / f"sim{2 * number + side}"
            folder.mkdir()
            stack.callback(folder.rmdir)
            (folder / "profile").write_text(f"backend=mlx5\ndevx={devx}\n")
        yield stack.enter_context(rig("mlx5", wire, number))


def _rates(adapters):
    """Thousands of messages a second, for each row."""
    def words(end):
        return ["env", "UCX_TLS=rc_x", f"UCX_NET_DEVICES={end.device}:1",
                "ucx_perftest", "-P", 0, "-b", BATCH, "-w", 100, "-f"]

    output = pair(adapters, words(adapters.server),
                  [*words(adapters.client), adapters.server.ipv4],
                  ucx_listener)
    return [float(rate) / 1e3
            for rate in re.findall(r"^ *row\d .* (\S+)$", output, re.M)]


def measure(rounds):
    BATCH.write_text("".join(f"row{number} -t {test}\n"
                             for number, test in enumerate(ROWS.values())))
    results = []
    for part, wire in ("host", False), ("wire", True):
        with _rig("off", wire, FIRST_RIG) as without, \
                _rig("on", wire, FIRST_RIG + 1) as with_devx:
            runs = [(_rates(without), _rates(with_devx))
                    for _ in range(rounds)]
        results += [report.compare(
            f"{part}: UCX {name} (k/s)", "at least 0.7", ["verbs", "DEVX"],
            *zip(*((base[index], other[index]) for base, other in runs)))
            for index, name in enumerate(ROWS)]
    return results

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs selftests/tools/flow.c over slow, lossy and congested links."""

import contextlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import Failure, sh, wait_for
from rig import End, add_device

LINK_MBIT = 100
RATE = f"rate {LINK_MBIT}mbit"
SLOW_LINKS = {"tbf, 32 kB bursts": f"tbf {RATE} burst 32kb latency 50ms",
              "tbf, 200 MB queue": f"tbf {RATE} burst 32kb limit 200mb",
              "netem rate": f"netem {RATE}"}
BAD_LINKS = {"1% loss": "netem loss 1% limit 100000",
             "10 ms delay": "netem delay 10ms limit 100000"}
# By the number of QPs. Many QPs need time until each has had several turns.
MILLISECONDS = {1: 1500, 8: 4000, 256: 9000}
SENDERS = 4


def _flow(sender, receiver, case, milliseconds):
    output = sh(Path(os.environ["SELFTEST_BIN"], "tools/flow"),
                "--only", case, "--count", milliseconds,
                *(f"{end.device},{end.ipv4}" for end in (sender, receiver)))
    found = dict(re.findall(r"^# (\w+) ([\d.]+)$", output, re.M))
    return float(found["kbit_per_second"]) / 1e3, float(found["least_share"])


def _cell(measure_one):
    """A failure is a result too."""
    try:
        return measure_one()
    except Failure as failure:
        if "# SKIP" in str(failure):
            return "-"
        status = re.search(r'a completion has "(.*)"', str(failure))
        return status[1] if status else "failed"


@contextlib.contextmanager
def _shaped(rig, qdisc):
    ends = rig.server, rig.client
    for end in ends:
        sh(*end.command(["tc", "qdisc", "add", "dev", end.netdev, "root",
                         *qdisc.split()]))
    yield
    for end in ends:
        sh(*end.command(["tc", "qdisc", "delete", "dev", end.netdev, "root"]))


def _through(rig, qdisc, operation, qps, milliseconds):
    def measure_one():
        mbit, share = _flow(rig.server, rig.client, f"{operation}s.{qps}",
                            milliseconds)
        return f"{mbit:,.0f}" + f", least share {share:.2f}" * (qps > 1)

    with _shaped(rig, qdisc):
        return _cell(measure_one)


@contextlib.contextmanager
def _star(backend):
    """Hosts around a router, whose link to the first host marks packets."""
    hosts = [End(f"star{n}", "uplink", f"10.0.{n}.2", f"2001:db8:f{n}::2",
                 f"star{n}") for n in range(1 + SENDERS)]
    router = ["nsenter", "--net=/run/netns/router"]
    sh("ip", "netns", "add", "router")
    sh(*router, "sysctl", "net.ipv4.ip_forward=1")
    for n, host in enumerate(hosts):
        sh("ip", "netns", "add", host.namespace)
        sh(*router, "ip", "-batch", "-", text=f"""
            link add port{n} up mtu 9000 type veth \
                peer name uplink mtu 9000 netns {host.namespace}
            address add 10.0.{n}.1/28 dev port{n}
        """)
        add_device(backend, host)
        sh(*host.command(["ip", "route", "add", "default",
                          "via", f"10.0.{n}.1"]))
        wait_for(lambda: host.gid_index() is not None, "the GID")
    sh(*router, "tc", "-batch", "-", text=f"""
        qdisc add dev port0 root handle 1: tbf {RATE} burst 32kb limit 1mb
        qdisc add dev port0 parent 1: codel limit 256 ecn
    """)
    yield hosts, lambda: sh(*router, "tc", "-s", "qdisc", "show", "dev",
                            "port0", "root")
    for host in hosts:
        sh("rdma", "link", "delete", host.device)
        sh("ip", "netns", "delete", host.namespace)
    sh("ip", "netns", "delete", "router")


def _incast(backend):
    def send(sender):
        return _flow(sender, receiver, "markable_writes", 6000)[0]

    def measure_one():
        with ThreadPoolExecutor(SENDERS) as pool:
            rates = list(pool.map(send, senders))
        sent, dropped = map(int, re.search(r"(\d+) pkt \(dropped (\d+)",
                                           statistics()).groups())
        cnps = Path("/sys/class/infiniband", receiver.device,
                    "ports/1/hw_counters/sent_cnp_packets")
        return (f"least share {min(rates) * SENDERS / sum(rates):.2f}, "
                f"{dropped / (sent + dropped):.1%} dropped, "
                f"{int(cnps.read_text()) if cnps.exists() else 0} CNPs")

    with _star(backend) as ((receiver, *senders), statistics):
        return _cell(measure_one)


def measure(rig):
    cells = {f"{SENDERS} senders, a bottleneck that marks":
             _incast(rig.backend)}
    for operation in "write", "read":
        for link, qdisc in SLOW_LINKS.items():
            for qps, milliseconds in MILLISECONDS.items():
                cells[f"{link}: {operation}, {qps} QP{'s' * (qps > 1)}"] = (
                    _through(rig, qdisc, operation, qps, milliseconds))
        for link, qdisc in BAD_LINKS.items():
            cells[f"{link}: {operation}"] = _through(rig, qdisc, operation,
                                                     1, 4500)
    return cells

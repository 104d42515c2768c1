# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Programs that watch an adapter, or that look for its place in a machine."""

import contextlib
import re
from pathlib import Path
from urllib.request import urlopen

import pytest

import rig as rigs
from commands import Background, expect, pair, sh, tcp_listener, wait_for

EXPORTER = "127.0.0.1:19100"
ADDRESS = "5200:00:00.0"
WRITES, SIZE, MTU = 100, 65536, 4096
# Ethernet with its FCS, IPv4, UDP, the BTH and the ICRC.
FRAMING = 62
RETH = 16


def _metrics(device):
    with urlopen(f"http://{EXPORTER}/metrics") as response:
        text = response.read().decode()
    expect(r'^node_scrape_collector_success{collector="infiniband"} 1', text)
    return {name: float(value) for name, value in re.findall(
        rf'^node_infiniband_(\w+){{device="{device}",port="1"}} (.+)', text,
        re.M)}


@pytest.mark.case("monitoring", "node_exporter")
def test_node_exporter(rig):
    def words(end):
        return ["ib_write_bw", "-d", end.device, "-x", end.gid_index(), "-F",
                "-s", SIZE, "-n", WRITES, "-m", MTU]

    def resent():
        return int(Path("/sys/class/infiniband", rig.client.device,
                        "ports/1/hw_counters/resent_packets").read_text())

    with Background(["prometheus-node-exporter", "--collector.infiniband",
                     "--collector.disable-defaults",
                     f"--web.listen-address={EXPORTER}"]) as exporter:
        wait_for(lambda: tcp_listener(exporter.process.pid), "the exporter")
        before, resent_before = _metrics(rig.client.device), resent()
        pair(rig, words(rig.server), [*words(rig.client), rig.server.ipv4])
        after = _metrics(rig.client.device)
    name = "port_data_transmitted_bytes_total"
    sent = after[name] - before[name]
    expected = WRITES * (SIZE + SIZE // MTU * FRAMING + RETH)
    again = (resent() - resent_before) * (MTU + FRAMING + RETH)
    print(f"perftest wrote {WRITES * SIZE} bytes, the port sent {sent:.0f}")
    # The port counts words of 4 bytes.
    assert expected - 4 < sent < expected + again + 4


@contextlib.contextmanager
def _card(rig):
    if rig.backend != "mlx5":
        pytest.skip("the test knows only mlx5's ids")
    profile = Path("/sys/kernel/config/softrnic/sim8/profile")
    profile.parent.mkdir()
    try:
        profile.write_text("backend=mlx5\npci=on\nnuma_node=0\n")
        with rigs.rig(rig.backend, False, 4) as card:
            yield card.server
    finally:
        profile.parent.rmdir()


@pytest.mark.case("topology", "lspci, lstopo, UCX and libfabric")
def test_pci_function(rig):
    with _card(rig) as card:
        listing = sh("lspci", "-vv", "-s", ADDRESS)
        expect(r"Ethernet controller: Mellanox .*ConnectX-5", listing)
        expect(r"LnkSta:\s+Speed 8GT/s, Width x16", listing)
        expect(r"NUMA node: 0", listing)
        expect(rf'PCI {ADDRESS} \(Ethernet\)\n.*\n? *OpenFabrics "sim8"',
               sh("lstopo-no-graphics"))
        expect(rf"System device: {card.device}",
               sh("env", f"UCX_NET_DEVICES={card.device}:1", "ucx_info", "-d"))
        # Debian's libfabric 2.1 shows no address; that came with 2.4.
        expect(r"device_id: 0x1017",
               sh("fi_info", "-p", "verbs", "-d", card.device, "-v"))

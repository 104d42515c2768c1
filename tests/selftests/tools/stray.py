# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: stray.py KIND ADDRESS [NETDEV MAC]. Sends one packet for
system/strays.sh. The RoCEv1 kinds need the netdev to send from, and the
receiver's MAC address."""

import socket
import struct
import sys

UDP_PORT = 4791
ETHERTYPE = 0x8915
NEXT_HEADER = {"v1": 0x1b, "v1_next_header": 0x1c}
PAYLOAD = bytes(32)
NO_OPERATIONS = bytes([1, 1, 1, 0])
PADDING_HEADER = bytes([0, 0, 1, 4, 0, 0, 0, 0])


def send_frame(kind, address, netdev, mac):
    gid = socket.inet_pton(socket.AF_INET6, address)
    grh = struct.pack("!IHBB16x16s", 6 << 28, len(PAYLOAD), NEXT_HEADER[kind],
                      1, gid)
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as sender:
        sender.sendto(grh + PAYLOAD, (netdev, ETHERTYPE, 0, 0,
                                      bytes.fromhex(mac.replace(":", ""))))


def send_datagram(kind, address):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        if kind == "options" and family == socket.AF_INET:
            sender.setsockopt(socket.IPPROTO_IP, socket.IP_OPTIONS,
                              NO_OPERATIONS)
        elif kind == "options":
            sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_DSTOPTS,
                              PADDING_HEADER)
        sender.sendto(bytes(12000) if kind == "fragments" else PAYLOAD,
                      (address, UDP_PORT))


if __name__ == "__main__":
    send = send_frame if sys.argv[1] in NEXT_HEADER else send_datagram
    send(*sys.argv[1:])

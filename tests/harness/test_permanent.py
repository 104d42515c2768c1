# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reading and writing the files of permanent adapters."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from softrnic_cli import Error, permanent
from softrnic_cli.plan import Plan

PLAIN = b"backend=bnxt\nnetdev=enP1s0\nmac=52:54:00:ab:cd:ef\nmax_qp=1k\n"
PLAN = Plan("lab", "bnxt", "enP1s0", settings=["max_qp=1k"], permanent=True,
            mac="52:54:00:ab:cd:ef")


class Files(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        patch = mock.patch.object(permanent, "FOLDER", self.folder)
        patch.start()
        self.addCleanup(patch.stop)

    def read(self, data, name="lab.conf"):
        (self.folder / name).write_bytes(data)
        return permanent.read(self.folder / name)

    def test_as_people_save_them(self):
        for data in (
                PLAIN, PLAIN.rstrip(), PLAIN.replace(b"\n", b"\r"),
                b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n"),
                b"# it's mine\n; too\n\n" + PLAIN.replace(b"\n", b" # a\n\n"),
                b"backend=mana\nmax_qp=1\n" + PLAIN,
                b" BACKEND = Softrnic-BNXT\n\tNetDev\t='enP1s0'\n"
                b'Mac=52-54-00-AB-CD-EF\nMax-QP = "1K"\n'):
            self.assertEqual(self.read(data), PLAN, data)

    def test_a_hash_inside_a_netdevs_name_is_part_of_it(self):
        for line, name in ((b"netdev=eth#0", "eth#0"), (b"netdev=#0", "#0"),
                           (b"NetDev = eth#0 \t# it's #1", "eth#0"),
                           (b"netdev='eth#0'", "eth#0"),
                           (b"netdev = '#0' #", "#0"),
                           (b"netdev=eth\\#0", "eth#0"),
                           (b"netdev=eth #0", "eth")):
            self.assertEqual(self.read(line).netdev, name, line)

    def test_a_hash_after_any_other_value_starts_a_comment(self):
        self.assertEqual(
            self.read(b"backend=bnxt#a\npair=yes#b\nodp=off#it's slow\n"),
            Plan("lab", "bnxt", pair=True, settings=["odp=off"],
                 permanent=True))

    def test_mistakes_are_named(self):
        for data, cause in (
                (b"\n\nodp\n", "line 3: 'odp' is not one KEY=VALUE"),
                (b"# odp=off\n", "no settings"),
                (b"netdev=\n", "not one KEY=VALUE"),
                (b"netdev= #0\n", "not one KEY=VALUE"),
                (b"odp=off; ud=off\n", "not one KEY=VALUE"),
                (b"netdev=eth0 eth1\n", "name of one netdev"),
                (b'netdev="eth0\n', "open quote"),
                (b"pair=2\n", "pair cannot be '2'; it takes yes or no"),
                (b"netdev=a\nmac=52:54\n", "line 2: mac cannot be"),
                (b"subnet=10.0.0.0/8\n", "IPv4 /24"),
                (b"subnet=10.0.0.1/24\n", "IPv4 /24"),
                (b"netdev=a\npair=yes\n", "cannot go with netdev"),
                (b"nodes=1\n", "nodes cannot be '1'; it takes a number from"),
                (b"nodes=3\npair=yes\n", "cannot go with netdev or pair"),
                (b"mac=52:54:00:ab:cd:ef\n", "needs a netdev"),
                (PLAIN.decode().encode("utf-16"), "not UTF-8")):
            with self.assertRaises(Error, msg=data) as caught:
                self.read(data)
            self.assertIn(cause, str(caught.exception))
        with self.assertRaisesRegex(Error, "the file's name"):
            self.read(PLAIN, "lab (copy).conf")

    def test_what_is_saved_is_read_back(self):
        for plan in (PLAN, PLAN._replace(netdev="a#b'c=d"),
                     Plan("lab", nodes=4, settings=[], permanent=True),
                     Plan("v1.0", pair=True, settings=[], permanent=True,
                          subnet="10.0.1.0/24")):
            self.assertEqual(permanent.read(permanent.save(plan)), plan)

    def test_which_files_hold_names(self):
        for name, data in (("a.conf", b"pair=yes"), ("B.CONF", b"damaged"),
                           ("c.conf~", b""), (".#d.conf", b""),
                           ("e.conf.bak", b"")):
            (self.folder / name).write_bytes(data)
        self.assertEqual(sorted(permanent.holders()), ["B", "a", "a0", "a1"])

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Decoding dumps. The sample is a released file: never replace it."""

import contextlib
import gzip
import io
import random
import re
import struct
import tempfile
import unittest
from argparse import Namespace
from pathlib import Path

from softrnic_cli import Error, dumpfile
from softrnic_cli.commands import dump as command

TOP = Path(__file__).resolve().parents[2]
SAMPLE = gzip.decompress(
    Path(__file__).with_name("format-1.dump.gz").read_bytes())
END = SAMPLE.rindex(b"cOrE") + 1024


def shown(data):
    """What the command prints, and its error."""
    with tempfile.NamedTemporaryFile() as file, \
            contextlib.redirect_stdout(io.StringIO()) as text:
        file.write(data)
        file.flush()
        try:
            command.run(Namespace(file=Path(file.name), json=False))
        except Error as error:
            return text.getvalue(), str(error)
    return text.getvalue(), ""


class Format1(unittest.TestCase):
    def test_opens_whole(self):
        dump = dumpfile.decode(SAMPLE)
        self.assertEqual(dump.problems, [])
        self.assertTrue(all(each["known"] for each in dump.segments))
        self.assertEqual(
            [dump.about[key] for key in ("link_type", "flag", "profile")],
            ["softrnic_mlx4", 2, ["max_pd=999", "backend=mlx4"]])
        self.assertEqual([len(dump.failed[kind]) for kind in dump.failed],
                         [2, 4, 1, 1])
        receiver, sender = dump.failed["qps"]
        self.assertEqual(receiver["dest_qp_num"], sender["number"])
        self.assertEqual(
            [sender["error"][key] for key in ("index", "status", "length")],
            [1, "REM_ACCESS_ERR", 28])
        self.assertEqual(dump.failed["mrs"][0]["length"], 4096)
        self.assertEqual([member["blocks_loopback"]
                          for member in dump.groups[0]["members"]],
                         [False, True])
        self.assertIn((19, 5, 512, "RTS"), [
            (qp["timeout"], qp["retry_cnt"], qp["path_mtu"], qp["state"])
            for qp in dump.live["qps"]])

    def test_failed_qps_come_first(self):
        text, error = shown(SAMPLE)
        self.assertEqual(error, "")
        self.assertRegex(text.split("\n\n")[1],
                         r"(?s)^Failed QPs:.*key_out_of_range.*8 bytes past")

    def test_unknown_segment_is_skipped(self):
        second = dumpfile.decode(SAMPLE).segments[2]["offset"]
        data = bytearray(SAMPLE)
        struct.pack_into("<I", data, second + 8, 9999)
        dump = dumpfile.decode(bytes(data))
        self.assertEqual((dump.problems, dump.failed["cqs"]), ([], []))
        self.assertEqual(len(dump.failed["mrs"]), 1)
        self.assertIn("id 9999", shown(data)[0])

    def test_version_is_that_of_the_package(self):
        self.assertEqual(
            re.findall(r'SRN_VERSION\s+"(.*)"',
                       (TOP / "include/softrnic/dump.h").read_text()),
            re.findall(r'PACKAGE_VERSION="(.*)"',
                       (TOP / "dkms.conf").read_text()))


class Damage(unittest.TestCase):
    def test_every_truncation_is_told(self):
        for length in range(0, END, 13):
            (problem,) = dumpfile.decode(SAMPLE[:length]).problems
            self.assertLessEqual(problem["offset"], length)

    def test_what_was_readable_is_shown(self):
        text, error = shown(SAMPLE[:240 + 64 + 384 + 100])
        self.assertIn("8 bytes past", text)
        self.assertIn("at offset 788: the file ends within segment 256", error)

    def test_a_real_cards_contexts_are_not_decoded(self):
        text, error = shown(SAMPLE.replace(b"softrnic\0", b"BCM57508\0", 1))
        self.assertIn("at offset 64: this is not softrnic's", error)
        self.assertNotIn("qp 0x", text)
        self.assertIn("id 256", text)

    def test_a_later_format_asks_for_a_later_decoder(self):
        text, error = shown(SAMPLE.replace(b"format 1", b"format 2", 1))
        self.assertIn("'format 2'", error)
        self.assertNotIn("qp 0x", text)

    def test_other_files(self):
        for data in b"", b"#!/bin/sh\n", bytes(100), b"cOrE" + bytes(2000):
            self.assertIn("at offset 0: ", shown(data)[1])

    def test_random_damage_stays_printable(self):
        generator = random.Random(1)
        for _ in range(500):
            data = bytearray(SAMPLE[:END])
            for _ in range(generator.choice((1, 5, 50))):
                data[generator.randrange(END)] = generator.randrange(256)
            self.assertTrue(shown(data)[0].replace("\n", "").isprintable())

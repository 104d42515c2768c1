# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cache, with several users at once and after an interruption."""

import os
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from harness import cache


class Entries(unittest.TestCase):
    def setUp(self):
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        for patch in (mock.patch.dict(os.environ, XDG_CACHE_HOME=home.name),
                      mock.patch.object(cache, "say")):
            patch.start()
            self.addCleanup(patch.stop)

    def test_racing_users_fill_an_entry_once_and_all_see_it_whole(self):
        fills = []

        def fill(folder):
            fills.append(folder)
            time.sleep(0.2)
            (folder / "last").write_text("done")

        def use(_):
            return (cache.entry("x", 1, fill) / "last").read_text()

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(use, range(4))), ["done"] * 4)
        self.assertEqual(len(fills), 1)

    def test_an_interrupted_entry_is_made_afresh(self):
        def interrupted(folder):
            (folder / "half").touch()
            raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            cache.entry("x", 1, interrupted)
        folder = cache.entry("x", 1, lambda new: (new / "whole").touch())
        self.assertEqual(os.listdir(folder), ["whole"])

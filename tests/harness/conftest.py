# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tests that run on the host. Some are of the other suites' code."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / folder)
             for folder in ("check", "outside")]

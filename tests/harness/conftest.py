# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tests that run on the host. Some are of the other suites' code."""

import os
import sys
from pathlib import Path

# These tests never use KVM, even when pytest is started by hand.
os.environ["ACCEL"] = "tcg"

sys.path += [str(Path(__file__).resolve().parents[1] / folder)
             for folder in ("check", "outside")]

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds Debian guests without touching the host, and runs tests in them."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
GUEST_FILES = CHECKOUT / "scripts/guest"

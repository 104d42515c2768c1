# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tests the softrnic command on the PATH.

They load modules and change the network: "make test-command" gives them a
guest.
"""

import os

import pytest

import rig

# An emulated CPU takes long to compile the command for each call.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def leaving_nothing():
    with rig.leaving_nothing():
        yield

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tests the softrnic command on the PATH.

They load modules and change the network: "make test-command" gives them a
guest.
"""

import pytest

import rig


@pytest.fixture(autouse=True)
def leaving_nothing():
    with rig.leaving_nothing():
        yield

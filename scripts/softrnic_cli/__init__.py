# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The softrnic command: a thin layer over the kernel's interfaces."""


class Error(Exception):
    """A failure whose message is all that the user needs to see."""

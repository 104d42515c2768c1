# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The softrnic command: a thin layer over the kernel's interfaces.

On an emulated CPU, loading modules takes most of a quick subcommand's time.
Those subcommands therefore do without dataclasses and typing, and a slow
module that few calls need is imported in the function that uses it.
"""


class Error(Exception):
    """A failure whose message is all that the user needs to see."""

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One module for each subcommand; main.COMMANDS lists them."""

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Regions of a dma-buf. tools/dmabuf.c has the checks.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

through_udmabuf() {
	need_softrnic
	[[ $SELFTEST_BACKEND != mlx4 ]] || skip "mlx4's driver has no dma-buf"
	[[ -e /dev/udmabuf ]] || skip "this kernel has no udmabuf"
	modprobe "$LINK_TYPE"
	has_adapter st_a || with_profile a dmabuf=on
	has_adapter st_b || with_profile b dmabuf=on
	program firmware/tools/dmabuf "$1" --only library
	tool dmabuf "$1" '!(library)'
}

add_case within_a_host through_udmabuf aa4
add_case on_the_wire through_udmabuf ab4
create_network
run_cases

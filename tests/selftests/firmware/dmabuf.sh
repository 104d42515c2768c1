#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Regions of a dma-buf. tools/dmabuf.c has the checks.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

# from EXPORTER PATH CASES
from() {
	need_softrnic
	[[ $SELFTEST_BACKEND != mlx4 ]] || skip "mlx4's driver has no dma-buf"
	[[ -e /dev/$1 ]] || skip "this kernel has no $1"
	modprobe "$LINK_TYPE"
	has_adapter st_a || with_profile a dmabuf=on
	has_adapter st_b || with_profile b dmabuf=on
	program firmware/tools/dmabuf "$2" --only library
	tool dmabuf "$2" "$3"
}

add_case within_a_host from udmabuf aa4 '!(library|system_heap)'
add_case on_the_wire from udmabuf ab4 '!(library|system_heap)'
add_case system_heap.within_a_host from dma_heap/system aa4 system_heap
add_case system_heap.on_the_wire from dma_heap/system ab4 system_heap
create_network
run_cases

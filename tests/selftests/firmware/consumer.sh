#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What only a kernel consumer can ask for, through the module in kernel/.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly MODULE=rdma_consumer_test

# in_kernel CASE
in_kernel() {
	[[ -e /sys/module/$MODULE ]] ||
		modprobe "$MODULE" device=st_a gid_index="$(gid_index st_a "${ADDRESS[a4]}")"
	mark_kernel_log "$1"
	echo "$1" >"/sys/module/$MODULE/parameters/run" || fail "$(kernel_log_since_mark)"
}

unload() {
	[[ ! -e /sys/module/$MODULE ]] || rmmod "$MODULE"
}

# needing FEATURE CASE: rxe has them all, as far as it is tested here.
needing() {
	! is_softrnic || need_feature "$1"
	in_kernel "$2"
}

softrnic_only() {
	need_feature "$1"
	in_kernel "$2"
}

blocking_switched_off() {
	need_feature block_multicast_loopback
	with_profile a block_multicast_loopback=off
	in_kernel blocking_is_not_offered
}

add_case shared_receive_queue needing srq shared_receive_queue
add_case atomics needing atomics atomics
add_case inline_data in_kernel inline_data
add_case drain in_kernel drain
add_case dma_region_has_no_remote_rights softrnic_only max_mr dma_region_has_no_remote_rights
add_case blocking_is_offered softrnic_only block_multicast_loopback blocking_is_offered
add_case bad_create_flags softrnic_only ud bad_create_flags
add_cases blocking_switched_off
trap 'unload; clean_up' EXIT
create_network
# A request of the module has two SGEs.
[[ $SELFTEST_BACKEND != mana ]] || { modprobe "$LINK_TYPE" && write_profile a max_sge=2; }
add_adapter a
run_cases

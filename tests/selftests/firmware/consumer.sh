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

softrnic_only() {
	need_softrnic
	in_kernel "$1"
}

blocking_switched_off() {
	need_softrnic
	with_profile a block_multicast_loopback=off
	in_kernel blocking_is_not_offered
}

for name in shared_receive_queue inline_data atomics drain; do
	add_case "$name" in_kernel "$name"
done
for name in dma_region_has_no_remote_rights blocking_is_offered bad_create_flags; do
	add_case "$name" softrnic_only "$name"
done
add_cases blocking_switched_off
trap 'unload; clean_up' EXIT
create_network
add_adapter a
run_cases

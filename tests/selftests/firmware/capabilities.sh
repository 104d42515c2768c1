#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The default capabilities, and that each switch and limit has its effect.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly SWITCHES=(atomics timestamps roce_v1 uc ud xrc srq memory_windows odp odp_implicit ece
	device_memory multicast block_multicast_loopback devx dc cq_moderation scatter_to_cqe)

# Other tests skip what a device does not report. This keeps that from hiding a loss.
defaults_are_pinned() {
	local expected=("${SWITCHES[@]/%/=on}" odp_{rc,ud,xrc}_srq_receive=on
		selective_retransmit=off max_qp=262144 max_qp_wr=32768 max_sge=30 max_rd_atomic=16
		max_cq=16777216 max_cqe=4194303 max_srq=8388608 max_srq_wr=32767 max_srq_sge=31
		max_pd=8388608 max_ah=8388608 max_mr=16777216 max_mr_size=18446744073709551615
		max_msg_size=1073741824 max_mtu=4096 max_mcast_groups=8192 max_mcast_qp_attach=240
		ece_options=0x0 dmabuf=off)

	remove_adapter a
	remove_profiles
	add_adapter a
	read_caps a
	check_current "${expected[@]}"
	check_eq "the number of capabilities" "${#caps[@]}" "${#expected[@]}"
	tool switches aa4 '*'
}

# switched_off KEY...
switched_off() {
	local settings=("${@/%/=off}")

	with_profile a "${settings[@]}"
	read_caps a
	check_current "${settings[@]}"
	tool switches aa4 '*'
}

limit_both() {
	with_profile a "$@"
	with_profile b "$@"
	read_caps a
	check_current "$@"
}

lowered_limits() {
	limit_both max_qp=5 max_qp_wr=64 max_sge=3 max_rd_atomic=4 max_cq=6 max_cqe=63 max_srq=2 \
		max_srq_wr=15 max_srq_sge=7 max_pd=3 max_mr=8 max_mr_size=$((64 << 20)) \
		max_msg_size=10000 max_mtu=1024 max_mcast_groups=3 max_mcast_qp_attach=2
	tool lowered ab4 '!(rdma_cm*)'
}

minimum_ack_timeout() {
	local minimum

	for minimum in 0 17; do
		with_profile a min_ack_timeout=$minimum
		tool patience aa4 minimum.$minimum
	done
}

# One RC request takes four of the blocks that libmlx5 counts against max_qp_wr.
rdma_cm_under_the_smallest_limits() {
	limit_both ud=off max_qp=1 max_qp_wr=4 max_sge=1 max_rd_atomic=1 max_cq=1 max_cqe=3 \
		max_pd=1 max_mr=1 max_mr_size=4096 max_msg_size=64 max_mtu=256
	# rdma_cm takes the path MTU from the netdev.
	on a ip link set stnet_a mtu 384
	on b ip link set stnet_b mtu 384
	tool lowered ab4 'rdma_cm*'
}

need_mlx5_profiles
add_cases defaults_are_pinned
# The second group is what hides the first when it is off.
add_case switches_off.details switched_off atomics timestamps uc xrc odp_implicit \
	block_multicast_loopback dc cq_moderation scatter_to_cqe
add_case switches_off.features switched_off roce_v1 srq memory_windows odp ece multicast \
	device_memory devx
add_case switches_off.ud switched_off ud
if is_full; then
	for key in "${SWITCHES[@]}"; do
		[[ $key == ud ]] || add_case "switches_off.$key" switched_off "$key"
	done
fi
add_cases lowered_limits minimum_ack_timeout
# Last, because so small an MTU takes IPv6 off the link.
add_cases rdma_cm_under_the_smallest_limits
create_network
run_cases

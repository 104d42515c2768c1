#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The firmware of mlx4, bnxt and mana: their defaults, and what a profile changes.
# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly COMMON='max_rd_atomic=16 max_mtu=4096'
declare -rA DEFAULTS=(
	[mlx4]="$COMMON atomics=on roce_v1=on uc=on ud=on xrc=on srq=on memory_windows=on
		multicast=on block_multicast_loopback=on max_qp=393144 max_qp_wr=16351 max_sge=32
		max_cq=65408 max_cqe=4194303 max_srq=65472 max_srq_wr=16383 max_srq_sge=31
		max_pd=32764 max_mr=524032 max_mr_size=18446744073709551615
		max_msg_size=1073741824 max_mcast_groups=8192 max_mcast_qp_attach=244
		timestamps=on cq_moderation=on"
	[bnxt]="$COMMON atomics=on roce_v1=on ud=on srq=on max_qp=65472 max_qp_wr=65407 max_sge=6
		max_cq=131072 max_cqe=1048575 max_srq=8192 max_srq_wr=65535 max_srq_sge=6
		max_pd=65536 max_ah=1048575 max_mr=262144 max_mr_size=1099511627776
		max_msg_size=1073741824 dmabuf=off"
	[mana]="$COMMON error_cqe=on max_qp=65536 max_qp_wr=32768 max_sge=15 max_cq=65536
		max_cqe=1048576 max_pd=65536 max_mr=1048576 max_mr_size=18446744073709551615
		max_msg_size=16777216 device_memory=on dmabuf=off")

# Other tests skip what a device does not report. This keeps that from hiding a loss.
defaults_are_pinned() {
	local expected
	read -rd '' -a expected <<<"${DEFAULTS[$SELFTEST_BACKEND]}" || true
	with_profile a
	read_caps a
	check_current "${expected[@]}"
	check_eq "the number of capabilities" "${#caps[@]}" "${#expected[@]}"
}

# refused SETTING CAUSE
refused() {
	not write_profile a "$1"
	check_match "the error" "$(<"$PROFILES/st_a/error")" "$2"
}

lowered_numbers() {
	local srqs=(max_srq=2)
	[[ $SELFTEST_BACKEND != mana ]] || srqs=()
	with_profile a max_qp=5 max_cq=6 max_pd=3 max_mr=8 "${srqs[@]}"
	program firmware/tools/lowered aa4 --only numbers_of_objects
}

# switched CASES SETTING...
switched() {
	with_profile a "${@:2}"
	tool switches aa4 "$1"
}

# error_cqes CAPS SETTING...: CAPS are the maximum, the request and what is in force.
error_cqes() {
	with_profile a "${@:2}"
	read_caps a
	check_eq error_cqe "${caps[error_cqe]}" "$1"
	program adapter/mana aa4 --only 'failure_is_never*|owner_gets*'
}

failed_command_fails_the_link_add() {
	remove_adapter a
	write_profile a set_caps_fails=on
	not rdma link add st_a type "$LINK_TYPE" netdev stnet_a
	not has_adapter st_a
}

case $SELFTEST_BACKEND in
mlx4)
	add_case blocking.on switched block_multicast_loopback
	add_case blocking.off switched block_multicast_loopback block_multicast_loopback=off
	add_case switches_off switched 'atomics|roce_v1|uc|xrc|memory_windows|multicast|cq_mod*' \
		{atomics,roce_v1,uc,xrc,memory_windows,multicast,cq_moderation}=off
	add_case no_odp refused odp=on 'unknown key "odp"'
	;;
bnxt)
	add_case switches_off switched 'atomics|roce_v1|ud|srq' {atomics,roce_v1,ud,srq}=off
	add_case fixed_sges refused max_sge=4 'works only with 6'
	;;
mana)
	add_case error_cqes.on error_cqes 'on on on'
	add_case error_cqes.not_offered error_cqes 'off off off' error_cqe=off
	add_case error_cqes.not_asked_for error_cqes 'on - off' driver_asks=off
	add_case too_many_sges refused max_sge=16 '1 to 15'
	add_cases failed_command_fails_the_link_add
	;;
*)
	SELFTEST_ONLY='' add_case other_vendors skip "this is for mlx4, bnxt and mana"
	run_cases
	;;
esac
add_cases defaults_are_pinned lowered_numbers

modprobe "$LINK_TYPE"
create_network
run_cases

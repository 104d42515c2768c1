#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What topology code and scripts read about an adapter.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

readonly ADAPTER=/sys/class/infiniband/st_a

check_attribute() {
	check_match "$1" "$(<"$ADAPTER/$1")" "$2"
}

says_that_it_is_softrnic() {
	need_softrnic
	check_attribute board_id '^softrnic'
	check_attribute node_desc softrnic
}

looks_like_a_pci_function() {
	local -A ids=([mlx5]='15b3 1017 MT4119' [mlx4]='15b3 1007 MT4103'
		[bnxt]='14e4 1750 0x1750' [mana]='1414 00ba MANA')
	local vendor device type
	need_softrnic
	read -r vendor device type <<<"${ids[$SELFTEST_BACKEND]:-[0-9a-f]{4\} [0-9a-f]{4\} .+}"
	check_attribute device/vendor "^0x$vendor\$"
	check_attribute device/device "^0x$device\$"
	check_attribute device/modalias "^pci:v0000${vendor^^}d0000${device^^}"
	check_attribute device/numa_node '^(-1|[0-9]+)$'
	check_attribute device/current_link_speed '^(8|16)\.0 GT/s PCIe$'
	check_attribute device/current_link_width '^(8|16)$'
	check_attribute device/local_cpus '^[0-9a-f,]*[1-9a-f][0-9a-f,]*$'
	check_attribute hca_type "^$type\$"
	check_attribute hw_rev '^(0x)?[0-9a-f]+$'
	check_attribute fw_ver '^[0-9]+(\.[0-9]+){2,3}$'
	# UCX goes up two levels instead of following the link.
	[[ $(realpath "$ADAPTER")/../.. -ef $ADAPTER/device ]]
}

# NCCL takes parents whose paths differ only in the last four characters for one card.
parents_are_different_cards() {
	local a b

	need_softrnic
	add_adapter b
	a=$(realpath "$ADAPTER/device") b=$(realpath /sys/class/infiniband/st_b/device)
	[[ ${a%????} != "${b%????}" ]]
}

# rdma-ndd sets the description of every adapter at boot.
description_is_writable() {
	need_softrnic
	if [[ $SELFTEST_BACKEND == mana ]]; then
		not tee "$ADAPTER/node_desc" <<<host7
	else
		printf 'host7 st_a' >"$ADAPTER/node_desc"
		check_attribute node_desc '^host7 st_a$'
	fi
}

check_netdev_name() {
	check_attribute parent "^$1\$"
	check_attribute ports/1/gid_attrs/ndevs/0 "^$1\$"
	! is_softrnic || check_eq device/net "$(ls "$ADAPTER/device/net")" "$1"
}

names_its_netdev() {
	check_netdev_name stnet_a
}

resources_are_listed() {
	local kind listing

	hold idle aa4
	for kind in qp cq mr pd; do
		listing=$(rdma resource show "$kind" pid "$hold_pid")
		check_match "the list of ${kind}s" "$listing" "st_a.* pid $hold_pid comm hold"
	done
	listing=$(rdma resource show qp link st_a/1)
	check_eq "the number of RC QPs" "$(grep -c 'type RC state RTS' <<<"$listing")" \
		"$([[ $SELFTEST_BACKEND == mana ]] && echo 8 || echo 6)"
	check_match "the list of QPs" "$listing" 'lqpn 1 type GSI state RTS'
	hold_finish
	check_eq "the list afterwards" "$(rdma resource show qp pid "$hold_pid")" ''
}

follows_a_renamed_netdev() {
	ip link set stnet_a down
	ip link set stnet_a name stnet_new
	ip link set stnet_new up
	wait_for has_gid st_a "${ADDRESS[a4]}"
	check_netdev_name stnet_new
}

add_cases says_that_it_is_softrnic looks_like_a_pci_function names_its_netdev \
	parents_are_different_cards description_is_writable resources_are_listed \
	follows_a_renamed_netdev
create_network
add_adapter a
run_cases

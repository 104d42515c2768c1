#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The GID table of a real card, and RoCEv1 on both carriers.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

readonly V1='IB/RoCE v1'

need_v1() {
	need_feature roce_v1
}

# Scripts hard-code index 3.
table_order() {
	local port=/sys/class/infiniband/st_a/ports/1

	need_v1
	check_match "GID 0" "$(<$port/gids/0)" '^fe80:'
	check_eq "GID 1" "$(<$port/gids/1)" "$(<$port/gids/0)"
	check_eq "the type of GID 0" "$(<$port/gid_attrs/types/0)" "$V1"
	check_eq "the type of GID 1" "$(<$port/gid_attrs/types/1)" 'RoCE v2'
	check_eq "the IPv4 v1 index" "$(gid_index st_a "${ADDRESS[a4]}" "$V1")" 2
	check_eq "the IPv4 v2 index" "$(gid_index st_a "${ADDRESS[a4]}")" 3
	has_gid st_a "${ADDRESS[a6]}" "$V1"
}

# Counts frames with RoCE's Ethertype, a version 6 GRH and a BTH behind it.
traffic() {
	need_v1
	set_rule netdev 'ingress device stnet_b' \
		'ether type 0x8915 @ll,112,4 6 @ll,160,8 0x1b counter'
	program transport/transfer "$1" --roce-v1 --only 'both_directions.classic|every_path_mtu'
	program transport/datagram "$1" --roce-v1 --only 'network_header|reply_*|sl_*'
	if [[ ${1:0:1} == "${1:1:1}" ]]; then
		check_eq "the frame count" "$(rule_hits)" 0
	else
		(($(rule_hits) > 50)) || fail "only $(rule_hits) RoCEv1 frames crossed the wire"
	fi
}

add_cases table_order
for path in bb4 ab4 ba6; do
	add_case "traffic.$path" traffic "$path"
done
create_topology
run_cases

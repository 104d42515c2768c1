#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Enhanced connection establishment between adapters with different offers.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly SELECTIVE=0x08000000
readonly NAMES=(rxe off plain options selective both)
declare -rA PROFILE=([off]='ece=off ece_options=0x7 selective_retransmit=on' [plain]=''
	[options]='ece_options=0x4000005' [selective]='selective_retransmit=on'
	[both]='ece_options=0x4000006 selective_retransmit=on')
declare -rA OFFER=([rxe]=0 [off]=0 [plain]=0 [options]=0x4000005 [selective]=$SELECTIVE
	[both]=$((SELECTIVE | 0x4000006)))

# offer SIDE NAME: keeps the adapter of the case before if it is the same.
offer() {
	local settings

	export "OFFER_st_$1=${OFFER[$2]}"
	[[ ! -e $scratch/$1 || $(<"$scratch/$1") != "$2" ]] || return 0
	if [[ $2 == rxe ]]; then
		remove_adapter "$1"
		add_adapter "$1" rxe
	else
		read -ra settings <<<"${PROFILE[$2]}"
		with_profile "$1" "${settings[@]}"
	fi
	echo "$2" >"$scratch/$1"
}

# between NAME NAME PATH CASES
between() {
	offer a "$1"
	offer b "$2"
	tool handshake "$3" "$4"
}

# Each end is the client once.
add_pairing() {
	add_case "rdma_cm.$1.$2" between "$1" "$2" "$3" 'connect_by_cm.*'
}

# The connection manager carries these for any device.
fields() {
	need_side_b
	has_adapter st_a || add_adapter a
	has_adapter st_b || add_adapter b
	tool handshake "$1" 'both_fields*|rejection*'
}

add_case fields_and_rejection.ab4 fields ab4
! is_full || add_case fields_and_rejection.ba6 fields ba6
if [[ $SELFTEST_BACKEND == mlx5 ]]; then
	modprobe "$LINK_TYPE"
	if is_full; then
		for ((i = 0; i < ${#NAMES[@]}; i++)); do
			for ((j = i ? i : 1; j < ${#NAMES[@]}; j++)); do
				add_pairing "${NAMES[i]}" "${NAMES[j]}" "ab$((4 + j % 2 * 2))"
			done
		done
	else
		for name in "${NAMES[@]}"; do
			add_pairing "$name" both ab4
		done
	fi
	add_case rdma_cm.one_adapter between both both bb6 connect_by_cm.from_near
	add_case query_alone_agrees_nothing between both both ab4 'query_alone*'
	add_case set_agrees_the_common_options between options both ab4 'set_agrees*'
	add_case version_is_a_number between options both ab4 'later_version*'
fi
create_network
run_cases

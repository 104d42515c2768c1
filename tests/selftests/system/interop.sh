#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rxe as the peer: an independent check of what softrnic puts on the wire.
# Side a is rxe, so on "ab" paths rxe is the client or requester.

# shellcheck source-path=SCRIPTDIR source=../lib/stock.sh
source "$(dirname "$0")/../lib/stock.sh"

paths=(ab4 ba4 ab6 ba6)

checked() {
	echo "$1" >"$BATCHING"
	program "${@:2}"
}

if ! is_softrnic; then
	add_case rxe_peer skip "rxe against itself is what the other tests run"
	run_cases
fi

for path in "${paths[@]}"; do
	add_case "mix.$path" checked Y tools/traffic "$path" \
		--only 'one_of_each|datagrams|random_mix|quiet_streams' --count 2
done
add_case mix.unbatched checked N tools/traffic ba4 --only random_mix --count 2
add_case transfer.ba4 checked Y transport/transfer ba4 --only 'edge_sizes.*|every_path_mtu|psn_wrap'
add_case transfer.ab6 checked Y transport/transfer ab6 --only 'edge_sizes.*|every_path_mtu|psn_wrap'
add_case uc.ba6 checked Y transport/uc ba6 --only 'edge_sizes.classic'
add_case rnr.ab4 checked Y transport/retry ab4 --only 'late_receive.*|rnr_limit.3'
add_case rnr.ba4 checked Y transport/retry ba4 --only 'late_receive.*|rnr_limit.3'

for index in "${!STOCK_VARIANTS[@]}"; do
	variant=${STOCK_VARIANTS[index]}
	if is_full; then
		# Both roles, which take turns with the IP version.
		add_stock_case "${paths[index % 2 * 2]}" "$variant"
		add_stock_case "${paths[3 - index % 2 * 2]}" "$variant"
	elif [[ $variant == @(rping|*_pingpong) ]]; then
		add_stock_case ab4 "$variant"
		add_stock_case ba6 "$variant"
	elif ((index % 5 == 0)); then
		add_stock_case "${paths[index % 4]}" "$variant"
	fi
done
if is_full; then
	for index in "${!STOCK_SWEEPS[@]}"; do
		add_stock_case "${paths[index % 4]}" "${STOCK_SWEEPS[index]}"
	done
fi

create_network
add_adapter a rxe
add_adapter b
run_cases

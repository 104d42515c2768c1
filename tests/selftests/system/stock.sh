#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Unmodified example programs and perftest, on one adapter and across the wire.

# shellcheck source-path=SCRIPTDIR source=../lib/stock.sh
source "$(dirname "$0")/../lib/stock.sh"

paths=(aa4 ab4 bb6 ba6)

if is_full; then
	for variant in "${STOCK_VARIANTS[@]}"; do
		for path in "${paths[@]}"; do
			add_stock_case "$path" "$variant"
		done
	done
	# A sweep spends five seconds timing the CPU: each takes each carrier once.
	for index in "${!STOCK_SWEEPS[@]}"; do
		add_stock_case "${paths[index % 2 * 2]}" "${STOCK_SWEEPS[index]}"
		add_stock_case "${paths[3 - index % 2 * 2]}" "${STOCK_SWEEPS[index]}"
	done
else
	# Each program, option and path at least once.
	spread=('ibv_rc_pingpong' 'ibv_rc_pingpong -e' 'ibv_rc_pingpong -N' 'ibv_ud_pingpong'
		'rping' 'rping' 'ib_read_bw -q 16' 'ib_send_bw -b' 'ib_write_bw -a' 'ib_read_lat -R'
		'ib_send_lat -R' 'ib_atomic_bw' 'ib_write_lat' 'ib_atomic_lat' 'ib_write_bw -R'
		'ib_send_bw -R')
	for index in "${!spread[@]}"; do
		add_stock_case "${paths[index % 4]}" "${spread[index]}"
	done
fi

create_topology
run_cases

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
	# The variants come in fours, so the rotation slips by one each time round.
	for index in "${!STOCK_VARIANTS[@]}"; do
		add_stock_case "${paths[(index + index / 4) % 4]}" "${STOCK_VARIANTS[index]}"
	done
	add_stock_case aa4 'ib_write_bw -a'
fi

create_topology
run_cases

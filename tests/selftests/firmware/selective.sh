#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Selective retransmission on a wire that loses, repeats and reorders packets.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

# Figures go to the report even when the case passes.
exec {report}>&1

has_dropped() {
	[[ $(on "$1" tc -s qdisc show dev "stnet_$1") =~ dropped\ [1-9] ]]
}

# spoiled BATCHING PATH CASES [NETEM OPTION...]
spoiled() {
	local side seed full=()

	! is_full || full=(--full)
	echo "$1" >"$BATCHING"
	for side in a b; do
		on "$side" tc qdisc add dev "stnet_$side" root netem limit 10000 "${@:4}"
	done
	for seed in {1..20}; do
		tool lossy "$2" "$3" "${full[@]}" --seed "$seed" >"$scratch/output"
		grep '^# resent' "$scratch/output" >&"$report" || true
		! has_dropped "${2:0:1}" || return 0
	done
	fail "netem dropped nothing"
}

need_mlx5_profiles

after_case() {
	on a tc qdisc delete dev stnet_a root 2>/dev/null
	on b tc qdisc delete dev stnet_b root 2>/dev/null
}

disorder=(duplicate 1% delay 500us reorder 90%)
add_case resends_at_most_a_third spoiled N ab4 resends_at_most_a_third loss 1%
add_case disorder.single spoiled N ba6 mix.both loss 1% "${disorder[@]}"
# A batch counts as one packet, so the same rate would often drop none.
add_case disorder.batched spoiled Y ab4 mix.both loss 5% "${disorder[@]}"
add_case set_by_one_end spoiled N ab6 'mix.re*' loss 1% "${disorder[@]}"
add_case xrc.aa4 tool lossy aa4 'xrc_*'
add_case xrc.ab4 tool lossy ab4 'xrc_*'
create_network
with_profile a selective_retransmit=on
with_profile b selective_retransmit=on
run_cases

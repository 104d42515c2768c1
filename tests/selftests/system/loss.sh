#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A wire that loses, repeats and reorders packets, at random or by choice.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

# BTH opcodes
readonly SEND_MIDDLE=1 WRITE_FIRST=6 WRITE_LAST=8 READ_REQUEST=12 READ_FIRST=13 READ_MIDDLE=14
readonly READ_LAST=15 ACK=17 ATOMIC_ACK=18 UC_SEND_MIDDLE=33

set_batching() {
	need_side_b
	if is_softrnic; then
		echo "$1" >"$BATCHING"
	elif [[ $1 == Y ]]; then
		skip "rxe sends no batches"
	fi
}

impair() {
	on a tc qdisc add dev stnet_a root netem limit 10000 "$@"
	on b tc qdisc add dev stnet_b root netem limit 10000 "$@"
}

after_case() {
	if [[ $(tc qdisc show dev stnet_a) == *netem* ]]; then
		on a tc qdisc delete dev stnet_a root
		on b tc qdisc delete dev stnet_b root
	fi
}

# both_dropped COUNT
both_dropped() {
	local side

	for side in a b; do
		[[ $(on "$side" tc -s qdisc show dev "stnet_$side") =~ dropped\ ([0-9]+) ]] &&
			((BASH_REMATCH[1] >= $1)) || return
	done
}

# random_trouble BATCHING PATH CASE [NETEM OPTION...]
# Goes on until netem has really dropped packets in both directions.
random_trouble() {
	local seed drops=3

	(($# == 3)) || is_softrnic || skip "rxe's completer warns and fails on reordered responses"
	set_batching "$1"
	! is_full || drops=12
	impair loss 1% "${@:4}"
	for seed in {1..30}; do
		program tools/traffic "$2" --only "$3" --seed "$seed"
		! both_dropped "$drops" || return 0
	done
	fail "netem dropped too little"
}

dead_link() {
	need_side_b
	impair loss 100%
	program tools/traffic "$1" --only dead_link
}

# lose PATH OPCODES RANGE CASE: of the packets with these opcodes that side b
# receives, those whose numbers, from 0, are in RANGE.
lose() {
	set_batching N
	set_rule inet input \
		"udp dport 4791 @th,64,8 { $2 } numgen inc mod 100000 { $3 } counter drop"
	program tools/traffic "$1" --only "$4"
	(($(rule_hits) > 0)) || fail "the rule dropped nothing"
	on b nft flush ruleset
}

lose_atomic_acks() {
	! is_softrnic || need_feature atomics
	lose ba4 "$ATOMIC_ACK" '0, 1, 3' one_of_each
}

packets_for_a_mix() {
	local counter=/sys/class/net/stnet_a/statistics/tx_packets before

	set_batching "$1"
	before=$(<$counter)
	program tools/traffic ab4 --only random_mix --count 1 >&2
	echo $(($(<$counter) - before))
}

switch_controls_batches() {
	local batched single

	need_softrnic
	batched=$(packets_for_a_mix Y)
	single=$(packets_for_a_mix N)
	((batched < single * 3 / 4)) || fail "$batched packets with batches, $single without"
}

disorder=(random_mix duplicate 1% delay 500us reorder 90%)
add_case disorder.batched.ab4 random_trouble Y ab4 "${disorder[@]}"
add_case disorder.single.ba6 random_trouble N ba6 "${disorder[@]}"
add_case loss_alone.single.ab4 random_trouble N ab4 mix_without_atomics
add_case loss_alone.streams.ba6 random_trouble Y ba6 quiet_streams
if is_full; then
	add_case disorder.batched.ba6 random_trouble Y ba6 "${disorder[@]}"
	add_case disorder.single.ab4 random_trouble N ab4 "${disorder[@]}"
	add_case dead_link.ba6 dead_link ba6
fi
add_case dead_link.ab4 dead_link ab4
add_cases switch_controls_batches

responses="$READ_FIRST, $READ_MIDDLE, $READ_LAST"
add_case read_responses.all lose ba4 "$responses" 0-15 write_read_write
add_case read_responses.first lose ba4 "$READ_FIRST" 0 write_read_write
add_case read_responses.middle lose ba4 "$READ_MIDDLE" 5-6 write_read_write
add_case read_responses.last lose ba4 "$READ_LAST" 0 write_read_write
add_case read_responses.again_and_again lose ba4 "$responses" '3, 20, 30' write_read_write
add_case read_request lose ab4 "$READ_REQUEST" 0 write_read_write
add_case write_first lose ab4 "$WRITE_FIRST" 0 write_read_write
add_case write_last lose ab4 "$WRITE_LAST" 1 write_read_write
add_case send_middle lose ab4 "$SEND_MIDDLE" 1 one_of_each
add_case acks lose ba4 "$ACK" '0, 2, 4' one_of_each
add_case atomic_acks lose_atomic_acks
add_case uc_middle lose ab4 "$UC_SEND_MIDDLE" 0 uc_loses_a_whole_message

create_topology
run_cases

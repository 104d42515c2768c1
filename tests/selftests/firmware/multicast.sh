#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Multicast groups on one adapter and across the wire, and mckey.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

groups() {
	[[ $1 != *b* ]] || need_side_b
	program firmware/tools/groups "$1" --only "${@:2}"
}

has_joined() {
	[[ $(on b ip maddr show dev stnet_b) == *" $1"* ]]
}

# A late post only copies its WQEs, and its time would say nothing about the budget.
doorbell_budget() {
	need_softrnic
	need_feature multicast
	with_profile a timing=immediate
	groups aa4 'members_count*'
}

# mckey sleeps for three seconds, so both variants run at once.
mckey_with_and_without_loopback() {
	local -A options=([239.2.0.1]='' [239.2.0.2]=-l) started
	local group name

	need_feature multicast
	for group in "${!options[@]}"; do
		spawn b "$scratch/receiver.$group" mckey -m "$group" -b "${ADDRESS[b4]}" \
			${options[$group]:+"${options[$group]}"}
		started[receiver.$group]=$!
		wait_for has_joined "$group"
		spawn a "$scratch/sender.$group" mckey -m "$group" -b "${ADDRESS[a4]}" -s \
			${options[$group]:+"${options[$group]}"}
		started[sender.$group]=$!
	done
	for name in "${!started[@]}"; do
		wait_for grep -q 'return status' "$scratch/$name"
		wait "${started[$name]}" || fail "$name: $(<"$scratch/$name")"
		check_match "$name" "$(<"$scratch/$name")" 'data transfers complete'
	done
}

for path in ab4 ba6; do
	add_case "blocking_spares_a_namesake.$path" groups "$path" 'blocking_spares*'
done
for path in aa4 bb6 ab4 ba6; do
	add_case "exactly_once.$path" groups "$path" 'exactly_once.*'
done
for path in ab4 ba6; do
	add_case "attached_twice.$path" groups "$path" 'attached_twice.*'
	add_case "ip_join.$path" groups "$path" 'ip_join*'
	add_case "many_groups.$path" groups "$path" many_groups
done
if is_full; then
	add_case default_limits groups ab4 'many_groups|full_group' --full
fi
add_case refusals groups aa4 refusals
add_cases mckey_with_and_without_loopback doorbell_budget
create_topology
run_cases

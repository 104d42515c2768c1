#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The profile key timing: mistakes bite, and correct programs never fail.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly DEFAULT=/sys/module/softrnic/parameters/timing
readonly SECOND_CPU=/sys/devices/system/cpu/cpu1/online

with_timing() {
	need_softrnic
	[[ $(cat "$PROFILES/st_b/profile" 2>/dev/null) != *"timing=$1"* ]] || return 0
	with_profile a "timing=$1"
	with_profile b "timing=$1"
}

# mistakes PATH CASES [OPTION...]
mistakes() {
	local output

	output=$(program firmware/tools/mistakes "$1" --only "${@:2}") || fail "$output"
	figures "$(grep -cE '^ok [^#]*$' <<<"$output") cases on $1$(sed -n 's/^#/;/p' <<<"$output")"
}

# on_both_paths TIMING CASES [OPTION...]
on_both_paths() {
	with_timing "$1"
	mistakes aa4 "${@:2}" &
	mistakes ab4 "${@:2}"
	wait $!
}

bite() {
	with_timing sampled
	mistakes "$1" 'wrong.*'
}

bite_on_one_cpu() {
	with_timing sampled
	[[ -w $SECOND_CPU && $(nproc) == 2 ]] || skip "this needs two CPUs, to take one offline"
	echo 0 >"$SECOND_CPU"
	mistakes aa4 'wrong.*.RC.*.@(64|4096)'
}

one_case() {
	with_timing "$1"
	program_with_figures firmware/tools/mistakes "${3:-aa4}" --only "$2"
}

# Only the connection manager's QP 1 sends, since nobody listens.
kernel_consumers() {
	local counter=/sys/class/infiniband/st_a/ports/1/hw_counters/late_requests before

	with_timing "$1"
	before=$(<"$counter")
	check_match "the output" "$(rping -c -C 1 -a "${ADDRESS[b4]}" 2>&1)" REJECTED
	# The RDMA core caches counters for 10 ms.
	sleep 0.05
	check_eq "the number of late requests" $(($(<"$counter") - before)) "$2"
}

the_log_shows_the_seed() {
	need_softrnic
	with_profile a timing=LATE timing_seed=0x2a
	check_match "the log" "$(<"/sys/kernel/debug/softrnic/st_a/log")" \
		'^1 [^ ]+ timing: .*timing=late timing_seed=42$'
	remove_adapter b
	remove_profiles
}

the_parameter_gives_the_default() {
	local before

	need_softrnic
	before=$(<"$DEFAULT")
	not tee "$DEFAULT" <<<early
	echo immediate >"$DEFAULT"
	with_profile a
	echo "$before" >"$DEFAULT"
	mistakes aa4 nothing_is_late
	not write_profile a timing=early
	check_match "the error" "$(<"$PROFILES/st_a/error")" 'immediate, sampled or late'
}

after_case() {
	[[ ! -w $SECOND_CPU ]] || echo 1 >"$SECOND_CPU"
}

create_network
! is_softrnic || modprobe "$LINK_TYPE"
add_case bite.aa4 bite aa4
add_case bite.ab4 bite ab4
add_cases bite_on_one_cpu
add_case sampled one_case sampled a_few_stay_late
add_case kernel_consumers.sampled kernel_consumers sampled 0
add_case immediate one_case immediate nothing_is_late
add_case late one_case late most_stay_late
add_case kernel_consumers.late kernel_consumers late 1
add_case unrung_wqe one_case late unrung_wqe_waits ab4
add_case destroying one_case late destroying_sends_what_is_late aa4
add_case connecting.aa4 one_case sampled connections_wait_for_late_posts aa4
add_case connecting.ab4 one_case sampled connections_wait_for_late_posts ab4
add_case twins on_both_paths late 'right.*' ${SELFTEST_FULL:+--full}
add_case long_read on_both_paths late 'long.*' --count 10
add_cases the_log_shows_the_seed the_parameter_gives_the_default
run_cases

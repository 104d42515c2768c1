#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What tracing shows: a reason for an error, and nothing at all when idle.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

readonly TRACE=/sys/kernel/tracing/instances/selftest

# trace EVENT...
trace() {
	mkdir "$TRACE"
	printf '%s\n' "$@" >"$TRACE/set_event"
}

after_case() {
	[[ ! -d $TRACE ]] || rmdir "$TRACE"
	destroy_topology
}

# counter_is ADAPTER NAME VALUE
counter_is() {
	[[ $(rdma statistic show link "$1/1") == *" $2 $3 "* ]]
}

# Side b refuses a WRITE.
error_has_a_reason() {
	local rkey line

	need_softrnic
	create_topology
	trace 'softrnic:*'
	[[ $(program tools/traffic "$1" --only write_past_the_region) =~ rkey\ (0x[0-9a-f]+) ]]
	rkey=${BASH_REMATCH[1]}

	line="key_out_of_range: qp .*$rkey .* 8 bytes past"
	grep "$line" /sys/kernel/debug/softrnic/st_b/log
	grep "st_b $line" "$TRACE/trace"
	wait_for counter_is st_b key_out_of_range 1
	counter_is st_a key_out_of_range 0
	counter_is "st_${1:0:1}" remote_access_error 1
}

own_activity() {
	grep -E 'srn_|softrnic|rdma_rxe' "$TRACE/trace"
}

idle_adapter_does_nothing() {
	local path=ab4 seconds=2

	create_topology
	has_side_b || path=aa4
	! is_full || seconds=6
	trace timer:{timer,hrtimer}_{start,expire_entry} workqueue:workqueue_execute_start \
		sched:sched_wakeup
	# First the proof that this trace would show a timer.
	program transport/retry "$path" --only late_receive.send
	own_activity >/dev/null

	hold idle "$path"
	# The last acknowledgement timer, half a second long, may run out unused.
	sleep 1
	: >"$TRACE/trace"
	sleep "$seconds"
	not own_activity
	not grep -E 'srn_|softrnic' /proc/timer_list
	hold_finish
}

add_case error_has_a_reason.wire error_has_a_reason ab4
add_case error_has_a_reason.local error_has_a_reason bb6
add_cases idle_adapter_does_nothing
run_cases

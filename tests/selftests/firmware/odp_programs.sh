#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# On-demand paging with stock programs, and with a fault that does not end.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

# paged PATH PROGRAM [OPTION...]: the server's adapter must have served faults.
paged() {
	local counter=/sys/class/infiniband/st_${1:1:1}/ports/1/hw_counters/page_faults before

	need_feature odp
	before=$(<"$counter")
	stock "$1" "$next_port" "${@:2}"
	(($(<"$counter") > before)) || fail "no page was faulted in"
}

stall() {
	need_feature odp
	modprobe -q fuse || skip "this kernel has no FUSE"
	program firmware/tools/stall "$1" --only "$2"
}

after_case() {
	((next_port += 2))
}

add_case ibv_srq_pingpong.ab4 paged ab4 ibv_srq_pingpong -o -q 4
add_case ib_send_bw.bb6 paged bb6 ib_send_bw --odp --use-srq
if is_full; then
	add_case ibv_srq_pingpong.bb6 paged bb6 ibv_srq_pingpong -o -q 4
	add_case ib_send_bw.ab4 paged ab4 ib_send_bw --odp --use-srq
fi
add_case fault_stalls_only_its_qp.aa4 stall aa4 'at_the_*'
add_case fault_stalls_only_its_qp.ab4 stall ab4 'at_the_*'
add_case held_datagrams_spare_other_contexts stall aa4 'held_*'
create_topology
run_cases

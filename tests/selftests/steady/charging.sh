#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Programs pay for the kernel memory that they cause, and cannot hog the workers.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

readonly TRACING=/sys/kernel/tracing

tool() {
	program_with_figures steady/tools/charging aa4 --only "$1"
}

# One rdma_cm connection, whose packets the kernel's QP 1 sends.
kernel_consumers_have_their_own_workqueue() {
	local event=$TRACING/events/workqueue/workqueue_queue_work/enable

	need_softrnic
	echo >"$TRACING/trace"
	echo 1 >"$event"
	program steady/tools/reconnect aa4 --count 1
	echo 0 >"$event"
	grep -q 'workqueue=softrnic_kernel ' "$TRACING/trace"
}

for name in objects_are_charged.{qp,cq,pd,ah,mr,srq,devx} wqe_copies_{are_charged,fit_the_ring} \
	full_cgroup_still_sends {wqe_copies,page_faults}_hit_the_limit stuck_qps_cost_little; do
	add_case "$name" tool "$name"
done
add_cases kernel_consumers_have_their_own_workqueue
create_topology
run_cases

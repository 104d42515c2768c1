#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Checked traffic from many processes, while things are done to it at random.
# SOAK_SECONDS, SOAK_SEED and SOAK_BACKENDS say how long, what and on which.

# shellcheck source-path=SCRIPTDIR source=lib/lanes.sh
source "$(dirname "$0")/lib/lanes.sh"
# shellcheck source-path=SCRIPTDIR source=lib/injectors.sh
source "$(dirname "$0")/lib/injectors.sh"

DISTURBANCES=(kill_process flap_link change_address change_mtu congest_link move_netdev
	delete_adapter remove_function delete_namespace reload_back_end reload_core take_dump
	inject_fault)
! has_injectors || DISTURBANCES+=(fail_allocations)
readonly FAULTS=('drop;probability=5%' 'duplicate;every=3' 'corrupt;probability=3%'
	'delay;delay=20ms;every=5' 'drop;direction=receive;every=7' 'rnr;every=2'
	'error;status=rem_access_err;every=9' 'error;status=loc_prot_err;direction=receive'
	'refuse;op=create_qp;errno=ENOMEM' 'refuse;op=modify_qp;errno=EINVAL;every=2'
	'qp_fatal;every=20' port_down device_fatal)
readonly MAX_GROWTH_KIB=8192

# Each of these takes a lane, a side and a random number.

kill_process() {
	kill_worker "$1" $(($3 % WORKERS_PER_LANE))
}

flap_link() {
	in_lane "$1" "$2" ip link set "stnet_$2$1" down
	sleep "0.$(($3 % 10))"
}

change_address() {
	in_lane "$1" "$2" ip -batch - <<-END
		address flush dev stnet_$2$1
		address add 198.51.100.$(($3 % 250 + 1))/32 dev stnet_$2$1
	END
	sleep "0.$(($3 % 10))"
	in_lane "$1" "$2" ip address flush dev "stnet_$2$1"
}

change_mtu() {
	in_lane "$1" "$2" ip link set "stnet_$2$1" mtu $((600 + $3 % 4000))
	sleep "0.$(($3 % 10))"
}

congest_link() {
	in_lane "$1" "$2" tc qdisc add dev "stnet_$2$1" root netem limit $((10 + $3 % 100)) \
		rate $((1 + $3 % 20))mbit delay 2ms loss 5% ecn
	sleep $((1 + PATIENCE / 4))
	in_lane "$1" "$2" tc qdisc delete dev "stnet_$2$1" root
}

# The netdev visits the namespace of the other side.
move_netdev() {
	local -A namespace=([a]=$$ [b]=$NETNS$1) other=([a]=b [b]=a)

	in_lane "$1" "$2" ip link set "stnet_$2$1" netns "${namespace[${other[$2]}]}"
	sleep "0.$(($3 % 10))"
	in_lane "$1" "${other[$2]}" ip link set "stnet_$2$1" netns "${namespace[$2]}"
	has_adapter "st_$2$1" || fail "st_$2$1 went when its netdev moved"
}

delete_adapter() {
	rdma link delete "st_$2$1"
}

# An adapter without a PCI function sees only the rescan.
remove_function() {
	local file=/sys/class/infiniband/st_$2$1/device/remove

	[[ ! -e $file ]] || echo 1 >"$file"
	echo 1 >/sys/bus/pci/rescan
}

# A namespace lives for as long as a process is in it.
delete_namespace() {
	ip netns delete "$NETNS$1"
	sleep "0.$(($3 % 10))"
	wait_for unused "$1" not test -e "/sys/class/net/stnet_a$1"
	await_lane_gone "$1"
}

# unused LANE COMMAND...
unused() {
	"${@:2}" 2>/dev/null && return
	kill_workers "$1"
	return 1
}

reload_back_end() {
	rmmod "softrnic_${BACK_ENDS[$1]}"
}

unload_core() {
	local lane

	for lane in "${!BACK_ENDS[@]}"; do
		kill_workers "$lane"
	done
	rmmod softrnic 2>/dev/null
}

reload_core() {
	rmmod "${BACK_ENDS[@]/#/softrnic_}"
	wait_for unload_core
}

fail_allocations() {
	local modules=(softrnic softrnic "softrnic_${BACK_ENDS[$1]}")

	prepare_injectors
	only_in "${modules[$3 % 3]}" 8
	set_all probability $((1 + $3 % 30))
	sleep 3
	set_all probability 0
	injected >>"$scratch/failed_allocations"
}

take_dump() {
	in_lane "$1" "$2" ethtool -W "st_$2$1" 2
	in_lane "$1" "$2" ethtool -w "st_$2$1" data "$scratch/dump"
	test -s "$scratch/dump"
}

inject_fault() {
	local rule=$PROFILES/st_$2$1/faults/soak

	mkdir -p "$rule"
	echo "action=${FAULTS[$3 % ${#FAULTS[@]}]}" >"$rule/rule"
	echo 1 >"$rule/enable"
	sleep $((1 + PATIENCE / 4))
	take_dump "$@"
	rmdir "$rule" "$PROFILES/st_$2$1"
}

# Stopping every lane is slow, so that is rare, once each kind has had a turn.
choose_disturbance() {
	what=${DISTURBANCES[$1 < ${#DISTURBANCES[@]} ? $1 : RANDOM % ${#DISTURBANCES[@]}]}
	[[ $what != reload_core ]] || (($1 < ${#DISTURBANCES[@]} || RANDOM % 4 == 0)) ||
		what=inject_fault
}

disturb() {
	local lane=$((RANDOM % ${#BACK_ENDS[@]})) sides=(a b) side number=$RANDOM affected each

	side=${sides[RANDOM % 2]}
	echo "$1 ${BACK_ENDS[lane]} $side $number" >>"$scratch/done"
	# A dump excuses no failure.
	[[ $1 != take_dump ]] || { take_dump "$lane" "$side" && return; }
	affected=("$lane")
	[[ $1 != @(reload_core|fail_allocations) ]] || affected=("${!BACK_ENDS[@]}")
	for each in "${affected[@]}"; do
		mark_lane "$each"
	done
	"$1" "$lane" "$side" "$number"
	for each in "${affected[@]}"; do
		[[ $1 == @(kill_process|fail_allocations) ]] || mend_lane "$each"
		mark_lane "$each"
	done
}

# Without each adapter's index, which changes when it is added again.
objects() {
	rdma resource show | cut -d ' ' -f 2- | sort
}

# Each CPU keeps a part of these counts to itself, until they are refreshed.
pinned_pages() {
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^nr_foll_pin_acquired/ { n += $2 } /^nr_foll_pin_released/ { n -= $2 }
		END { print n }' /proc/vmstat
}

pins_are() {
	(($(pinned_pages) == $1))
}

# Shrinking a cache also empties KASAN's quarantine.
settled_kib() {
	echo 3 >/proc/sys/vm/drop_caches
	tee /sys/kernel/slab/*/shrink <<<1 >/dev/null
	kernel_kib
}

start_lanes() {
	local lane number

	for lane in "${!BACK_ENDS[@]}"; do
		mend_lane "$lane"
		: >"$scratch/epoch.$lane"
	done
	: >"$scratch/done"
	idle_objects=$(objects)
	idle_pins=$(pinned_pages)
	idle_kib=$(settled_kib)
	for lane in "${!BACK_ENDS[@]}"; do
		for ((number = 0; number < WORKERS_PER_LANE; number++)); do
			keep_working "$lane" "$number" $((RANDOM)) &
		done
	done
}

stop_workers() {
	local lane

	: >"$scratch/stop"
	for lane in "${!BACK_ENDS[@]}"; do
		printf xx >>"$scratch/epoch.$lane"
		kill_workers "$lane"
	done
	[[ ! $(jobs -rp) ]]
}

objects_are_back() {
	[[ $(objects) == "$idle_objects" ]]
}

# An adapter keeps its snapshot and its failed objects, and devcoredump a copy.
forget_failures() {
	local lane dump

	for dump in /sys/class/devcoredump/devcd*/data; do
		[[ ! -e $dump ]] || echo 1 >"$dump" || true
	done
	for lane in "${!BACK_ENDS[@]}"; do
		rdma link delete "st_a$lane"
		rdma link delete "st_b$lane"
		mend_lane "$lane"
	done
}

tally() {
	sort | uniq -c | xargs
}

check_outcome() {
	local lane exact growth

	figures "$(cut -d ' ' -f 1 "$scratch/done" | tally)"
	! has_injectors || figures "$(awk '{ n += $1 } END { print n }' \
		"$scratch/failed_allocations") allocations failed"
	for lane in "${!BACK_ENDS[@]}"; do
		exact=$(awk '$2 == "exact" { n += $3 } END { print n + 0 }' "$scratch/traffic.$lane")
		figures "${BACK_ENDS[lane]}: $exact requests in whole batches were exact, with $(
			awk '$2 == "made" { print $3 }' "$scratch/traffic.$lane" | tally)"
		((exact)) || fail "no traffic got through: $(tail -n 30 "$scratch/traffic.$lane")"
	done
	wait_for objects_are_back
	wait_for pins_are "$idle_pins"
	forget_failures
	growth=$(($(settled_kib) - idle_kib))
	figures "kernel memory grew by $growth KiB"
	((growth < MAX_GROWTH_KIB)) || fail "kernel memory grew by $growth KiB"
	[[ ! -e $scratch/failed ]] || fail "programs failed, as shown above"
}

mixed_traffic() {
	local turn end what idle_objects idle_pins idle_kib

	need_softrnic
	[[ ${BACK_ENDS[*]} != *mana* ]] || (($(rdma_core_release) > 55)) ||
		skip "libmana reports errors from rdma-core 56 on"
	RANDOM=${SOAK_SEED:-1}
	trap 'wait_for stop_workers' EXIT
	start_lanes
	end=$((SECONDS + ${SOAK_SECONDS:-0}))
	for ((turn = 0; turn < ${#DISTURBANCES[@]} || SECONDS < end; turn++)); do
		sleep "$((RANDOM % (1 + PATIENCE / 2))).$((RANDOM % 9 + 1))"
		choose_disturbance "$turn"
		disturb "$what"
		((turn % 50 != 49)) || figures "$((turn + 1)) disturbances so far"
	done
	wait_for stop_workers
	check_outcome
}

after_case() {
	local lane

	for lane in "${!BACK_ENDS[@]}"; do
		remove_lane "$lane"
	done
	! is_softrnic || modprobe -r "${BACK_ENDS[@]/#/softrnic_}"
}

add_cases mixed_traffic
run_cases

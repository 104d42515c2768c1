#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Stock programs and rdma_cm, while what they stand on comes and goes.

# shellcheck source-path=SCRIPTDIR source=../lib/stock.sh
source "$(dirname "$0")/../lib/stock.sh"

after_case() {
	destroy_topology
	[[ ! -e /run/netns/${NETNS}_child ]] || ip netns delete "${NETNS}_child"
}

packets_flow() {
	(($(</sys/class/infiniband/st_b/ports/1/hw_counters/received_packets) > 100))
}

start_perftest() {
	local common=(ib_write_bw -D 60 -F -p "$port") hex_port version=4

	printf -v hex_port %04X "$port"
	spawn b "$scratch/server" "${common[@]}" -d st_b -x "$(gid_of b)"
	wait_for listening $! tcp
	spawn a "$scratch/client" "${common[@]}" -d st_a -x "$(gid_of a)" "${ADDRESS[b4]}"
	client_job=$!
	wait_for packets_flow
}

has_ended() {
	! kill -0 "$1" 2>/dev/null
}

adapter_deleted_under_perftest() {
	local port=18515 client_job start

	need_softrnic
	create_topology
	start_perftest
	start=$SECONDS
	rdma link delete st_a
	((SECONDS - start <= 3 * PATIENCE)) || fail "deleting took $((SECONDS - start)) s"
	wait_for has_ended "$client_job"
	check_match "perftest's output" "$(<"$scratch/client")" \
		"Completion with error|Couldn't post send"
	end_jobs
	rmmod "$LINK_TYPE"
	wait_for rmmod softrnic
}

resources_are() {
	[[ $(rdma resource show) == "$1" ]]
}

many_connections() {
	local before

	need_side_b
	create_topology
	before=$(rdma resource show)
	program_with_figures steady/tools/reconnect ab4
	wait_for resources_are "$before"
}

# The namespace loses its name, and with it its last user, under traffic from outside.
namespace_deleted_under_traffic() {
	need_side_b
	create_topology
	hold busy_until_removed ba4
	ip netns delete "$NETNS"
	hold_await removed
	wait_for not has_adapter st_b
	# The veth goes only once nothing holds a reference to its other end.
	wait_for not test -e /sys/class/net/stnet_a
	hold_finish
}

in_child() {
	nsenter --net="/run/netns/${NETNS}_child" "$@"
}

# sysfs shows a GID only in the namespace of its netdev.
child_has_gid() {
	[[ $(in_child ibv_devinfo -v -d st_a) == *"::ffff:$1, RoCE v2"* ]]
}

macvlan_in_another_namespace() {
	local port=18515 address=192.0.2.3 ping

	need_softrnic
	create_topology
	ip netns add "${NETNS}_child"
	ip link add stnet_child link stnet_a netns "${NETNS}_child" type macvlan mode bridge
	in_child ip -batch - <<-END
		address add $address/24 dev stnet_child
		link set stnet_child up
	END
	wait_for child_has_gid "$address"

	ping=(rping -V -C 10 -p "$port" -a "${ADDRESS[b4]}")
	spawn b "$scratch/server" "${ping[@]}" -s
	wait_for listening $! cm
	check_eq "the number of pings" \
		"$(in_child timeout $((30 * PATIENCE)) "${ping[@]}" -c -v | grep -c '^ping data')" 10
	wait $!

	in_child ip address delete "$address/24" dev stnet_child
	wait_for not child_has_gid "$address"
}

add_cases adapter_deleted_under_perftest many_connections namespace_deleted_under_traffic \
	macvlan_in_another_namespace
run_cases

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Adding and removing adapters, in every way, also under running programs.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

modules=("$LINK_TYPE" softrnic)
is_softrnic || modules=(rdma_rxe)

unload() {
	local module

	for module; do
		[[ ! -e /sys/module/$module ]] || rmmod "$module"
	done
}

after_case() {
	destroy_topology
	! has_adapter sim0 || unload "${modules[0]}"
}

# add_dummy NAME ADDRESS
add_dummy() {
	ip -batch - <<-END
		link add $1 type dummy
		address add $2/24 dev $1
		link set $1 up
	END
}

add_loads_the_modules() {
	local round

	unload "${modules[@]}"
	create_network
	for round in 1 2; do
		echo "round $round"
		add_adapter a
		check_match "rdma link" "$(rdma link show st_a/1)" \
			'state ACTIVE physical_state LINK_UP netdev stnet_a'
		program tools/traffic aa4 --only one_of_each
		rdma link delete st_a
		not has_adapter st_a
	done
	unload "${modules[@]}"
}

delete_link() {
	rdma link delete st_b
}

delete_netdev() {
	on b ip link delete stnet_b
}

delete_namespace() {
	ip netns delete "$NETNS"
}

unload_back_end() {
	rmmod "${modules[0]}"
}

removal() {
	need_side_b
	create_topology
	"$1"
	wait_for not has_adapter st_b
	destroy_topology
	unload "${modules[@]}"
}

removal_under_load() {
	need_side_b
	create_topology
	hold busy_until_removed "$2"
	"$1"
	hold_await removed
	wait_for not has_adapter st_b
	if is_softrnic; then
		# The program still has its doorbell mapped, which only the core serves.
		unload "${modules[0]}"
		not rmmod softrnic
	fi
	hold_finish
	destroy_topology
	wait_for unload "${modules[@]}"
}

# rxe takes the UDP port when it loads or, on newer kernels, with its first link.
add_rxe() {
	add_dummy stnet_rxe 198.51.100.1
	rdma link add st_rxe type rxe netdev stnet_rxe
	wait_for has_gid st_rxe 198.51.100.1
}

beside_rxe() {
	need_softrnic
	unload rdma_rxe "${modules[@]}"
	"$1"
	"$2"
	program tools/traffic ba4 --only one_of_each
	program_between tools/traffic st_rxe st_rxe --only one_of_each
	unload rdma_rxe
	program tools/traffic ab6 --only one_of_each
}

module_parameter() {
	need_softrnic
	unload "${modules[@]}"
	add_dummy stnet_early 198.51.100.1
	modprobe "$LINK_TYPE" netdev=stnet_early,stnet_late
	wait_for has_gid sim0 198.51.100.1
	not has_adapter sim1

	add_dummy stnet_late 203.0.113.1
	wait_for has_gid sim1 203.0.113.1
	check_eq "the parent of sim1" "$(</sys/class/infiniband/sim1/parent)" stnet_late
	wait_for port_is sim1 ACTIVE
	# Dummy netdevs carry nothing, so this is the local carrier between two adapters.
	program_between tools/traffic sim0 sim1 --only 'one_of_each|datagrams'

	unload "${modules[0]}"
	not has_adapter sim0
	not has_adapter sim1
}

# expect_refusal NETDEV CAUSE
expect_refusal() {
	local mark

	mark_kernel_log refusal
	not rdma link add st_refused type "$LINK_TYPE" netdev "$1"
	not has_adapter st_refused
	check_match "the kernel log" "$(kernel_log_since_mark)" "softrnic: [^"$'\n'"]*$1.*($2)"
}

unsuitable_netdevs() {
	need_softrnic
	expect_refusal lo 'Ethernet|loopback'
	modprobe tun
	ip tuntap add stnet_tun mode tun
	expect_refusal stnet_tun Ethernet
}

occupied_netdevs() {
	need_softrnic
	create_network
	add_adapter a
	expect_refusal stnet_a 'already carries'
	add_rxe
	expect_refusal stnet_rxe 'already carries'
	program tools/traffic aa4 --only one_of_each
}

# The bound leaves room for the RDMA core, whose QP 1 posts 512 receives.
limits_cost_no_memory() {
	local index before each

	need_softrnic
	modprobe "$LINK_TYPE"
	before=$(kernel_kib)
	for index in {1..4}; do
		ip link add "stnet_$index" type dummy
		rdma link add "st_$index" type "$LINK_TYPE" netdev "stnet_$index"
	done
	each=$((($(kernel_kib) - before) / 4))
	((each < 4096)) || fail "an unused adapter takes $each KiB"
}

name_in_use() {
	create_network
	add_adapter a
	add_dummy stnet_other 198.51.100.1
	not rdma link add st_a type "$LINK_TYPE" netdev stnet_other
	rdma link add st_other type "$LINK_TYPE" netdev stnet_other
	program tools/traffic aa4 --only one_of_each
}

add_cases add_loads_the_modules
for way in delete_link delete_netdev delete_namespace unload_back_end; do
	add_case "$way.idle" removal "$way"
	add_case "$way.busy_wire" removal_under_load "$way" ba4
	if is_full || [[ $way == delete_link ]]; then
		add_case "$way.busy_local" removal_under_load "$way" bb6
	fi
done
add_case rxe_loaded_before beside_rxe add_rxe create_topology
add_case rxe_loaded_after beside_rxe create_topology add_rxe
add_cases module_parameter unsuitable_netdevs occupied_netdevs name_in_use limits_cost_no_memory
run_cases

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The networks that clusters have: VRFs, containers, VLANs, macvlans and bonds.
# Each case builds one without special settings, and runs stock programs on it.

# shellcheck source-path=SCRIPTDIR source=../lib/stock.sh
source "$(dirname "$0")/../lib/stock.sh"

# Ping-pong's TCP connection has a link of its own, as on a cluster.
declare -rA TCP_ADDRESS=([a]=203.0.113.1 [b]=203.0.113.2)
readonly GROUP=239.1.0.1

# The side whose namespace holds each adapter's netdev.
declare -A home=([a]=a [b]=b)

after_case() {
	destroy_topology
}

need_module() {
	modprobe -q "$1" || skip "this kernel has no $1"
}

counter() {
	cat "/sys/class/infiniband/$1/ports/1/hw_counters/$2"
}

counter_exceeds() {
	(($(counter "$1" "$2") > $3))
}

# await_rise ADAPTER COUNTER
await_rise() {
	wait_for counter_exceeds "$1" "$2" "$(counter "$1" "$2")"
}

create_namespace() {
	need_softrnic
	ip -batch - <<-END
		netns add $NETNS
		link add stnet_tcp up type veth peer name stnet_tcp netns $NETNS
		address add ${TCP_ADDRESS[a]}/24 dev stnet_tcp
	END
	on b ip -batch - <<-END
		link set lo up
		link set stnet_tcp up
		address add ${TCP_ADDRESS[b]}/24 dev stnet_tcp
	END
}

# add_veth NAME_A NAME_B: its second end is in the namespace of adapter st_b.
add_veth() {
	local place=()

	[[ ${home[b]} == a ]] || place=(netns "$NETNS")
	ip link add "$1" mtu 9000 type veth peer name "$2" mtu 9000 "${place[@]}"
}

# give_addresses SIDE NETDEV
give_addresses() {
	skip_dad "${home[$1]}" "$2"
	on "${home[$1]}" ip -batch - <<-END
		address add ${ADDRESS[${1}4]}/24 dev $2
		address add ${ADDRESS[${1}6]}/64 dev $2 nodad
		link set $2 up
	END
}

# adapters_on NETDEV_A NETDEV_B
adapters_on() {
	on "${home[a]}" rdma link add st_a type "$LINK_TYPE" netdev "$1"
	on "${home[b]}" rdma link add st_b type "$LINK_TYPE" netdev "$2"
	wait_for_adapter a
	wait_for_adapter b
}

# end_at SIDE VERSION: an end as drive() takes it.
end_at() {
	local namespace=

	[[ ${home[$1]} == a ]] || namespace=$NETNS
	echo "st_$1,$(gid_index "st_$1" "${ADDRESS[$1$2]}"),$namespace"
}

# run_on PATH PROGRAM [OPTION...]
run_on() {
	local near=${1:0:1} far=${1:1:1} version=${1:2:1}

	drive "$(end_at "$near" "$version")" "$(end_at "$far" "$version")" \
		"${TCP_ADDRESS[${home[$far]}]}" "${ADDRESS[$far$version]}" $((next_port += 2)) "${@:2}"
}

# With "bound", rping names its own address, which selects the VRF.
expect_programs_work() {
	local path source=()

	for path in ab4 ba6; do
		[[ ${1-} != bound ]] || source=(-I "${ADDRESS[${path:0:1}${path:2:1}]}")
		run_on "$path" ibv_rc_pingpong -c -r 16
		run_on "$path" rping -V -S 1500 "${source[@]}"
	done
}

# enter_vrf SIDE TABLE
enter_vrf() {
	on "${home[$1]}" ip -batch - <<-END
		link add stnet_vrf_$1 up type vrf table $2
		link set stnet_$1 master stnet_vrf_$1
	END
	give_addresses "$1" "stnet_$1"
}

# vrf HOME_B. Two VRFs are as far apart as two namespaces, so packets cross the link.
vrf() {
	need_module vrf
	home[b]=$1
	create_namespace
	add_veth stnet_a stnet_b
	enter_vrf a 101
	enter_vrf b 102
	adapters_on stnet_a stnet_b
	expect_programs_work bound
	check_eq "the number of packets that skipped the link" "$(counter st_a local_packets)" 0
}

address_of_the_vrf_itself() {
	need_module vrf
	create_namespace
	add_veth stnet_a stnet_b
	enter_vrf a 101
	give_addresses b stnet_b
	adapters_on stnet_a stnet_b
	ip address add 198.51.100.1/32 dev stnet_vrf_a
	on b ip route add 198.51.100.1 via "${ADDRESS[a4]}"
	wait_for has_gid st_a 198.51.100.1
	program_between tools/traffic st_a,198.51.100.1 "st_b,${ADDRESS[b4]}" --only one_of_each
}

management_is_beside_netdev() {
	[[ $(<"/sys/class/infiniband/st_$1/management") == \
		"st_$1 $(on "${home[$1]}" readlink /proc/self/ns/net)" ]]
}

# expect_adapter_followed SIDE NETDEV
expect_adapter_followed() {
	local folder=/sys/class/infiniband/st_$1

	has_adapter "st_$1" || fail "st_$1 went when its netdev moved"
	give_addresses "$1" "$2"
	wait_for management_is_beside_netdev "$1"
	check_match "ethtool -i" "$(on "${home[$1]}" ethtool -i "st_$1")" "bus-info: st_$1"
	check_eq "the parent" "$(<"$folder/parent")" "$2"
	check_eq "the link to the netdev" "$(ls "$folder/device/net")" "$2"
}

# move SIDE NEW_HOME OLD_NAME NEW_NAME
move() {
	local -A namespace=([a]=$$ [b]=$NETNS)

	on "${home[$1]}" ip link set "$3" netns "${namespace[$2]}" name "$4"
	home[$1]=$2
	expect_adapter_followed "$1" "$4"
}

start_in_one_namespace() {
	home[b]=a
	create_namespace
	add_veth stnet_a stnet_b
	give_addresses a stnet_a
	give_addresses b stnet_b
	adapters_on stnet_a stnet_b
}

moved_to_a_container_and_back() {
	start_in_one_namespace
	move b b stnet_b net1
	wait_for_adapter b
	expect_programs_work

	move b a net1 stnet_b
	# The other end takes its place, so that the packets still cross the link.
	move a b stnet_a stnet_a
	wait_for_adapter a
	wait_for_adapter b
	expect_programs_work
}

in_group() {
	[[ $(on "$1" ip maddr show dev stnet_b) == *" $GROUP"* ]]
}

groups_move_with_the_netdev() {
	start_in_one_namespace
	need_feature multicast
	hold multicast_member bb4
	in_group a
	move b b stnet_b stnet_b
	in_group b
	hold_finish
	not in_group b
}

remove_tunnel() {
	ip l2tp del tunnel tunnel_id 4791
}

# A veth ends with its namespace. An L2TP netdev returns, as a card's does.
container_deleted() {
	need_module l2tp_eth
	create_namespace
	ip l2tp add tunnel tunnel_id 4791 peer_tunnel_id 4791 encap udp udp_sport 1701 \
		udp_dport 1701 local "${TCP_ADDRESS[a]}" remote "${TCP_ADDRESS[b]}"
	trap 'end_jobs; remove_tunnel' EXIT
	ip l2tp add session name stnet_a tunnel_id 4791 session_id 1 peer_session_id 1
	rdma link add st_a type "$LINK_TYPE" netdev stnet_a
	move a b stnet_a stnet_a

	ip netns delete "$NETNS"
	wait_for test -e /sys/class/net/stnet_a
	home[a]=a
	expect_adapter_followed a stnet_a
	wait_for_adapter a
	stock aa4 $((next_port += 2)) ibv_rc_pingpong
	stock aa4 $((next_port += 2)) rping
}

module_parameter_and_a_move() {
	create_namespace
	[[ ! -e /sys/module/$LINK_TYPE ]] || rmmod "$LINK_TYPE"
	ip link add stnet_a type dummy
	modprobe "$LINK_TYPE" netdev=stnet_a,stnet_last
	trap 'rmmod "$LINK_TYPE"' EXIT
	mark_kernel_log move
	ip link set stnet_a netns "$NETNS"
	has_adapter sim0 || fail "sim0 went when its netdev moved"
	on b ip link set stnet_a netns $$
	# The module takes netdevs in order, so it has seen the first by now.
	ip link add stnet_last type dummy
	wait_for has_adapter sim1
	check_eq "the parents" "$(cat /sys/class/infiniband/sim*/parent | xargs)" 'stnet_a stnet_last'
	not grep 'cannot add' <<<"$(kernel_log_since_mark)"
}

# The RDMA core gives a device on a VLAN netdev no IP GID.
vlan() {
	local side

	create_namespace
	add_veth stnet_a stnet_b
	for side in a b; do
		on $side ip link set "stnet_$side" up
		on $side ip link add stnet_vlan link "stnet_$side" type vlan id 5
		give_addresses $side stnet_vlan
	done
	mark_kernel_log refusal
	not rdma link add st_a type "$LINK_TYPE" netdev stnet_vlan
	check_match "the kernel log" "$(kernel_log_since_mark)" \
		'softrnic: cannot add st_a on stnet_vlan: .*VLAN.* stnet_a'
	adapters_on stnet_a stnet_b
	expect_programs_work
}

# Has side b send side a's packets to that netdev, as an ARP reply from it does.
steer_to() {
	local version

	for version in 4 6; do
		on b ip neighbour replace "${ADDRESS[a$version]}" dev stnet_child \
			lladdr "$(<"/sys/class/net/$1/address")"
	done
}

# macvlan ADAPTER_NETDEV_A. Every netdev on the link answers ARP for the child.
macvlan() {
	local side netdev

	create_namespace
	add_veth stnet_a stnet_b
	for side in a b; do
		on $side ip link set "stnet_$side" up
		on $side ip link add stnet_child link "stnet_$side" type macvlan mode bridge
		give_addresses $side stnet_child
	done
	ip link add stnet_sibling link stnet_a up type macvlan mode bridge
	adapters_on "$1" stnet_b
	expect_programs_work
	for netdev in stnet_a stnet_sibling; do
		steer_to $netdev
		program tools/traffic ba4 --only one_of_each
		program tools/traffic ba6 --only one_of_each
	done
}

gid_has_moved() {
	local index

	index=$(gid_index st_a "$1") && ((index != $2))
}

# The stream's QP holds its GID's index, so the address comes back at another.
expect_stream_survives() {
	wait_for gid_has_moved "$1" "$2"
	await_rise st_a received_packets
}

bond_fails_over() {
	local index slave

	need_module bonding
	need_module bridge
	create_namespace
	add_veth stnet_a0 stnet_b0
	add_veth stnet_a1 stnet_b1
	ip -batch - <<-END
		link add stnet_a mtu 9000 type bond mode active-backup miimon 50
		link set stnet_a0 master stnet_a
		link set stnet_a1 master stnet_a
	END
	on b ip -batch - <<-END
		link add stnet_b type bridge
		link set stnet_b0 up master stnet_b
		link set stnet_b1 up master stnet_b
	END
	give_addresses a stnet_a
	give_addresses b stnet_b
	wait_for grep -q . /sys/class/net/stnet_a/bonding/active_slave
	adapters_on stnet_a stnet_b

	index=$(gid_index st_a "${ADDRESS[a4]}")
	hold stream ab4
	for _ in over back; do
		slave=$(</sys/class/net/stnet_a/bonding/active_slave)
		on b ip link set "${slave/_a/_b}" down
		wait_for not grep -qx "$slave" /sys/class/net/stnet_a/bonding/active_slave
		expect_stream_survives "${ADDRESS[a4]}" "$index"
		on b ip link set "${slave/_a/_b}" up
		wait_for grep -qx up "/sys/class/net/$slave/bonding_slave/mii_status"
	done
	hold_finish
	wait_for grep -q '^fe80:' /sys/class/infiniband/st_a/ports/1/gids/0
	expect_programs_work
}

# address_comes_back PATH ADAPTER COUNTER: the counter shows that the stream has met the gap.
address_comes_back() {
	local address=${ADDRESS[a${1:2:1}]} index prefix=24 options=()

	[[ $1 == *4 ]] || prefix=64 options=(nodad)
	create_namespace
	add_veth stnet_a stnet_b
	give_addresses a stnet_a
	give_addresses b stnet_b
	adapters_on stnet_a stnet_b

	index=$(gid_index st_a "$address")
	hold stream "$1"
	ip address delete "$address/$prefix" dev stnet_a
	await_rise "$2" "$3"
	ip address add "$address/$prefix" dev stnet_a "${options[@]}"
	expect_stream_survives "$address" "$index"
	hold_finish
	expect_programs_work
}

add_case vrf.two_namespaces vrf b
add_case vrf.one_namespace vrf a
add_case vrf.own_address address_of_the_vrf_itself
add_cases moved_to_a_container_and_back groups_move_with_the_netdev container_deleted \
	module_parameter_and_a_move vlan
add_case macvlan.adapter_on_parent macvlan stnet_a
add_case macvlan.adapter_on_child macvlan stnet_child
add_cases bond_fails_over
add_case address_comes_back.requester address_comes_back ab4 st_a source_gid_invalid
add_case address_comes_back.responder address_comes_back ba6 st_b ack_timeout
run_cases

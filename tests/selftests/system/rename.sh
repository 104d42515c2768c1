#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A renamed adapter is found under its new name.

# shellcheck source-path=SCRIPTDIR source=../firmware/lib/profile.sh
source "$(dirname "$0")/../firmware/lib/profile.sh"

readonly DEBUGFS=/sys/kernel/debug/softrnic

after_case() {
	local entry

	for entry in /sys/class/infiniband/st_*; do
		[[ ! -e $entry ]] || rdma link delete "${entry##*/}"
	done
	remove_profiles
}

start() {
	need_softrnic
	add_adapter a
}

# add_rule NAME TEXT
add_rule() {
	mkdir -p "$PROFILES/$1/faults/1"
	echo "$2" >"$PROFILES/$1/faults/1/rule"
	echo 1 >"$PROFILES/$1/faults/1/enable"
}

debugfs_follows() {
	local caps_file

	start
	exec {caps_file}<"$DEBUGFS/st_a/caps"
	rdma dev set st_a name st_new
	[[ -e $DEBUGFS/st_new/log && ! -e $DEBUGFS/st_a ]] || fail "there is: $(ls $DEBUGFS)"
	check_match "a file that was open" "$(cat <&"$caps_file")" max_qp

	on b rdma link add st_a type "$LINK_TYPE" netdev stnet_b
	[[ -e $DEBUGFS/st_a/log ]] || fail "the old name is not free: $(ls $DEBUGFS)"
}

ethtool_follows() {
	local long=st_too_long_for_a_netdev

	start
	rdma dev set st_a name "$long"
	check_match "the netdev" "$(<"/sys/class/infiniband/$long/management")" '^softrnic[0-9]+ '
	rdma dev set "$long" name st_new
	check_match "ethtool -i" "$(ethtool -i st_new)" 'bus-info: st_new'
	[[ ! -e /sys/class/net/st_a ]] || fail "the old netdev is left"
}

netdev_keeps_a_name_from_the_user() {
	start
	ip link set st_a name st_mine
	rdma dev set st_a name st_new
	check_match "ethtool -i" "$(ethtool -i st_mine)" 'bus-info: st_new'
}

rules_follow() {
	start
	add_rule st_a action=drop
	add_rule st_new action=port_down
	port_is st_a ACTIVE
	rdma dev set st_a name st_new
	port_is st_new DOWN || fail "the rule that waited has not fired"
	check_eq "the old rule's adapter" "$(<"$PROFILES/st_a/faults/1/adapter")" st_new
	rdma link delete st_new
	check_eq "its adapter afterwards" "$(<"$PROFILES/st_a/faults/1/adapter")" ''
}

add_cases debugfs_follows ethtool_follows netdev_keeps_a_name_from_the_user rules_follow
create_network
run_cases

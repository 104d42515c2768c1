#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The management netdev, its dumps, and fault rules as configfs shows them.
# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"
# shellcheck source-path=SCRIPTDIR source=../lib/nvme.sh
source "$SELFTEST_DIR/lib/nvme.sh"

readonly RULE=$PROFILES/st_a/faults/first

judge() {
	with_profile a max_pd=999
	python3 "$SELFTEST_DIR/tools/dumps.py" "$1"
}

after_case() {
	stop_nvme_target
	remove_profiles
}

management_of() {
	cut -d ' ' -f 1 "/sys/class/infiniband/$1/management"
}

answers_ethtool() {
	with_profile a
	check_match "ethtool -i" "$(ethtool -i st_a)" \
		"driver: $LINK_TYPE.version: $(</sys/module/softrnic/version).*bus-info: st_a"
	program tools/traffic aa4 --only write_past_the_region
	check_match "ethtool -S" "$(ethtool -S st_a)" 'sent_packets: 2.*key_out_of_range: 1'
	check_match "flag 3" "$(ethtool -W st_a 3 2>&1 || true)" 'Invalid argument'
	ethtool -W st_a 1
	check_match "no snapshot" "$(ethtool -w st_a data /dev/null 2>&1 || true)" 'No data available'
	grep 'there is no snapshot' /sys/kernel/debug/softrnic/st_a/log
}

is_no_network_device() {
	with_profile a
	not ip link set st_a up
	not ip link delete st_a
	check_match "its type" "$(ip link show st_a)" 'state DOWN.*link/void'
	grep -x DEVTYPE=softrnic /sys/class/net/st_a/uevent
	not test -e /sys/class/net/st_a/device
	check_eq device/net "$(ls /sys/class/infiniband/st_a/device/net)" stnet_a
	remove_adapter a
	not test -e /sys/class/net/st_a
}

takes_another_name_if_it_must() {
	local name
	remove_adapter a
	for name in stnet_a st_too_long_for_a_netdev st_a:b; do
		rdma link add "$name" type "$LINK_TYPE" netdev stnet_a
		check_match "the netdev of $name" "$(management_of "$name")" '^softrnic[0-9]+$'
		check_match "ethtool -i" "$(ethtool -i "$(management_of "$name")")" "bus-info: $name"
		rdma link delete "$name"
	done
}

lives_in_the_netdevs_namespace() {
	add_adapter b
	on b ethtool -i st_b
	not test -e /sys/class/net/st_b
	# Moved away, it goes with that namespace and before its adapter.
	ip netns add st_brief
	on b ip link set st_b netns st_brief
	ip netns delete st_brief
	wait_for not grep -q . /sys/class/infiniband/st_b/management
	not test -e /sys/class/net/st_b
	program tools/traffic bb4 --only one_of_each
	remove_adapter b
}

# A kernel consumer's regions lie at kernel addresses. The NVMe host keeps many.
kernel_addresses_stay_out() {
	with_profile a
	start_nvme_target
	nvme_host connect -n "$NQN"
	python3 "$SELFTEST_DIR/tools/dumps.py" no_kernel_address
	nvme disconnect -n "$NQN"
}

rule_waits_for_its_adapter() {
	remove_adapter a
	mkdir -p "$RULE"
	echo 'action=refuse; op=alloc_pd; errno=ENOMEM; nth=1' >"$RULE/rule"
	echo 1 >"$RULE/enable"
	add_adapter a
	not "$SELFTEST_BIN/tools/traffic" --only one_of_each st_a
	# It also outlives it.
	remove_adapter a
	add_adapter a
	program tools/traffic aa4 --only one_of_each
	check_eq "the counts" "$(<"$RULE/matches") $(<"$RULE/hits")" '3 1'
}

malformed_rule_is_refused_whole() {
	with_profile a
	mkdir "$RULE"
	echo action=drop >"$RULE/rule"
	not env printf 'action=drop\nqp=many\n' >"$RULE/rule"
	check_match "the error" "$(<"$RULE/error")" 'qp cannot be "many"; it takes 1 to'
	check_eq "the rule" "$(<"$RULE/rule")" ''
	not echo 1 >"$RULE/enable"
	program tools/traffic aa4 --only one_of_each

	echo 'action=duplicate' >"$RULE/rule"
	echo on >"$RULE/enable"
	not echo action=drop >"$RULE/rule"
	not rmdir "$PROFILES/st_a"
	program tools/traffic aa4 --only one_of_each
	(($(<"$RULE/hits") > 0))
}

if ! is_softrnic; then
	SELFTEST_ONLY='' add_case dumps skip "this is specific to softrnic"
	run_cases
fi
add_cases answers_ethtool is_no_network_device takes_another_name_if_it_must \
	lives_in_the_netdevs_namespace rule_waits_for_its_adapter malformed_rule_is_refused_whole
for name in live_objects failures_outlive_their_process only_the_last_1024_are_kept \
	overrun_cq_has_failed snapshot_survives_recovery short_buffer_says_what_is_missing \
	during_traffic_and_churn; do
	add_case "$name" judge "$name"
done
add_cases kernel_addresses_stay_out

modprobe "$LINK_TYPE"
create_network
run_cases

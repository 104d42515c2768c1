#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The PCI function that pci=on gives an adapter.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly PARENT=/sys/class/infiniband/st_a/device
readonly FUNCTION=/sys/bus/pci/devices/5200:00:00.0
readonly DRIVER=/sys/bus/pci/drivers/softrnic
declare -rA VENDORS_DRIVER=([mlx5]=mlx5_core [mlx4]=mlx4_core [bnxt]=bnxt_en [mana]=mana)

# check_functions [ADDRESS...]. Starting a program takes the debug kernel half a second.
check_functions() {
	local found=(/sys/bus/pci/devices/52??:*)

	check_eq "the functions" "${found[*]##*/}" "${*:-52??:*}"
}

no_function_is_left() {
	[[ ! -e $FUNCTION ]] && check_functions
}

plug_in() {
	need_softrnic
	modprobe "$LINK_TYPE"
	with_profile a pci=on "$@"
	[[ $PARENT -ef $FUNCTION ]]
}

rescan() {
	echo 1 >/sys/bus/pci/rescan
}

after_case() {
	remove_adapter a
	remove_adapter b
	remove_profiles
}

has_the_files_of_a_card() {
	local name expected=()
	local -r names=(vendor device {current,max}_link_{speed,width})

	need_softrnic
	add_adapter a
	for name in "${names[@]}"; do
		expected+=("$(<"$PARENT/$name")")
	done
	plug_in numa_node=0
	check_eq "the ids and the link" "$(cd "$FUNCTION" && cat "${names[@]}" | xargs)" \
		"${expected[*]}"
	check_eq "the class" "$(<"$FUNCTION/class")" 0x020000
	check_eq "the NUMA node" "$(<"$FUNCTION/numa_node")" 0
	# The Kubernetes plugin for shared devices reads these.
	[[ $FUNCTION/driver -ef $DRIVER ]]
	check_eq net "$(ls "$FUNCTION/net")" stnet_a
	check_eq infiniband "$(ls "$FUNCTION/infiniband")" st_a
	check_match infiniband_verbs "$(ls "$FUNCTION/infiniband_verbs")" '^uverbs[0-9]+$'

	with_profile b pci=on
	check_functions 5200:00:00.0 5201:00:00.0
}

absent_node_is_refused() {
	need_softrnic
	modprobe "$LINK_TYPE"
	not write_profile a numa_node=7
	check_match "the error" "$(<"$PROFILES/st_a/error")" "this machine's nodes: 0"
}

# Without the vendor's driver in this kernel, the function is still checked.
load_vendors_driver() {
	modprobe -q "${VENDORS_DRIVER[$SELFTEST_BACKEND]:-none}" ||
		figures "this kernel lacks the vendor's driver"
}

removal_unplugs_the_adapter() {
	load_vendors_driver
	plug_in
	[[ ! -e $FUNCTION/driver/unbind ]]
	hold busy_until_removed aa4
	echo 1 >"$FUNCTION/remove"
	not has_adapter st_a
	hold_await removed
	rescan
	no_function_is_left
	hold_finish
}

comes_and_goes() {
	local round rounds=3

	! is_full || rounds=100
	load_vendors_driver
	plug_in
	for ((round = 0; round < rounds; round++)); do
		has_adapter st_a || add_adapter a
		program transport/states aa4 --only rd_atomic_accepted.16
		rescan
		check_functions 5200:00:00.0
		[[ $FUNCTION/driver -ef $DRIVER ]]
		# Every other time, the function goes before its adapter.
		((round % 2 == 0)) || echo 1 >"$FUNCTION/remove"
		remove_adapter a
		rescan
		wait_for no_function_is_left
	done
}

add_cases has_the_files_of_a_card absent_node_is_refused removal_unplugs_the_adapter \
	comes_and_goes
create_network
run_cases

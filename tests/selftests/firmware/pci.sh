#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The PCI function that pci=on gives an adapter.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly PARENT=/sys/class/infiniband/st_a/device
declare -rA VENDORS_DRIVER=([mlx5]=mlx5_core [mlx4]=mlx4_core [bnxt]=bnxt_en [mana]=mana)

functions() {
	find /sys/bus/pci/devices -mindepth 1 -name '52??:*' -printf '%f\n' | sort | xargs
}

no_function_is_left() {
	[[ ! $(functions) ]]
}

# Sets "function" to the folder of the adapter's PCI function.
plug_in() {
	need_softrnic
	modprobe "$LINK_TYPE"
	with_profile a pci=on "$@"
	function=/sys/bus/pci/devices/$(basename "$(realpath "$PARENT")")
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
	check_eq "the address" "${function##*/}" 5200:00:00.0
	check_eq "the ids and the link" "$(cd "$function" && cat "${names[@]}" | xargs)" \
		"${expected[*]}"
	check_eq "the class" "$(<"$function/class")" 0x020000
	check_eq "the NUMA node" "$(<"$function/numa_node")" 0
	# The Kubernetes plugin for shared devices reads these.
	check_eq "the driver" "$(basename "$(realpath "$function/driver")")" softrnic
	check_eq net "$(ls "$function/net")" stnet_a
	check_eq infiniband "$(ls "$function/infiniband")" st_a
	check_match infiniband_verbs "$(ls "$function/infiniband_verbs")" '^uverbs[0-9]+$'

	with_profile b pci=on
	check_eq "the functions" "$(functions)" '5200:00:00.0 5201:00:00.0'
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
	[[ ! -e $function/driver/unbind ]]
	hold busy_until_removed aa4
	echo 1 >"$function/remove"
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
	for ((round = 0; round < rounds; round++)); do
		plug_in
		program transport/states aa4 --only rd_atomic_accepted.16
		rescan
		check_eq "the functions" "$(functions)" 5200:00:00.0
		check_eq "the driver" "$(basename "$(realpath "$function/driver")")" softrnic
		# Every other time, the function goes before its adapter.
		((round % 2 == 0)) || echo 1 >"$function/remove"
		remove_adapter a
		rescan
		wait_for no_function_is_left
	done
}

add_cases has_the_files_of_a_card absent_node_is_refused removal_unplugs_the_adapter \
	comes_and_goes
create_network
run_cases

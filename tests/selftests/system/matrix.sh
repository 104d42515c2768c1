#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Every back end with every other and with rxe, and beside the vendors' own drivers.
# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

mapfile -t BACK_ENDS < <(sed -n 's/^obj-m += softrnic_\(.*\)\.o$/\1/p' \
	"$SELFTEST_DIR"/../../drivers/hw/*/Kbuild)
readonly REAL_DRIVERS=(mlx5_ib mlx4_ib bnxt_re mana_ib)

# become SIDE NAME: keeps the adapter of the case before if it is the same.
become() {
	local type=softrnic_$2
	[[ $2 != rxe ]] || type=rxe
	[[ ! -e $scratch/$1 || $(<"$scratch/$1") != "$2" ]] || return 0
	! has_adapter "st_$1" || rdma link delete "st_$1"
	add_adapter "$1" "$type"
	echo "$2" >"$scratch/$1"
}

# between A B PATH: rxe works only on side a, so it meets itself on one adapter.
between() {
	become a "$1"
	become b "$2"
	program tools/traffic "$3" --only 'one_of_each|random_mix' --count 1
}

add_one_of_each() {
	local index
	for index in "${!BACK_ENDS[@]}"; do
		has_adapter "st_$index" && continue
		[[ -e /sys/class/net/stnet_$index ]] || ip -batch - <<-END
			link add stnet_$index type dummy
			address add 198.51.100.$((index + 1))/32 dev stnet_$index
			link set stnet_$index up
		END
		rdma link add "st_$index" type "softrnic_${BACK_ENDS[index]}" netdev "stnet_$index"
		wait_for has_gid "st_$index" "198.51.100.$((index + 1))"
	done
}

# On the local carrier, each with the next.
all_of_them_work() {
	local index
	for index in "${!BACK_ENDS[@]}"; do
		program_between tools/traffic "st_$index" "st_$(((index + 1) % ${#BACK_ENDS[@]}))" \
			--only one_of_each
	done
}

# Until 6.3, unloading bnxt_re takes every device with its driver id.
excludes_an_adapter() {
	[[ $1 == bnxt_re && $(uname -r) == 6.[12].* ]]
}

beside_real_drivers() {
	local driver real=()
	for driver in "${REAL_DRIVERS[@]}"; do
		excludes_an_adapter "$driver" || ! modprobe -nq "$driver" || real+=("$driver")
	done
	add_one_of_each
	all_of_them_work
	((${#real[@]})) || skip "this kernel has none of ${REAL_DRIVERS[*]}"
	modprobe -a "${real[@]}"
	# Their notifiers hear of our netdevs.
	ip link set stnet_2 mtu 4000
	all_of_them_work
	rmmod "${BACK_ENDS[@]/#/softrnic_}"
	for driver in "${real[@]}"; do
		check_eq "the state of $driver" "$(<"/sys/module/$driver/initstate")" live
	done
	add_one_of_each
	rmmod "${real[@]}"
	all_of_them_work
}

old_bnxt_re_is_refused() {
	local mark index=0
	excludes_an_adapter bnxt_re || skip "this kernel's bnxt_re leaves other devices alone"
	modprobe -nq bnxt_re || skip "this kernel has no bnxt_re"
	until [[ ${BACK_ENDS[index]} == bnxt ]]; do
		((++index < ${#BACK_ENDS[@]}))
	done
	add_one_of_each
	mark_kernel_log rival
	not modprobe bnxt_re
	all_of_them_work
	rdma link delete "st_$index"
	modprobe bnxt_re
	not rdma link add "st_$index" type softrnic_bnxt netdev "stnet_$index"
	check_match "the kernel log" "$(kernel_log_since_mark)" \
		"cannot load bnxt_re: .*st_$index.*cannot add st_$index: .*rmmod bnxt_re"
	rmmod bnxt_re
	add_one_of_each
	all_of_them_work
}

if [[ $SELFTEST_BACKEND != mlx5 ]]; then
	SELFTEST_ONLY='' add_case matrix skip "this covers every back end, and runs with mlx5"
	run_cases
fi
if (($(rdma_core_release) < 53)); then
	SELFTEST_ONLY='' add_case matrix skip "libmana has RC QPs from rdma-core 53 on"
	run_cases
fi
for a in "${BACK_ENDS[@]}" rxe; do
	for b in "${BACK_ENDS[@]}"; do
		add_case "${a}_to_$b" between "$a" "$b" ab4
		[[ $a != rxe ]] || add_case "${b}_to_rxe" between rxe "$b" ba4
	done
done
add_case rxe_to_rxe between rxe mana aa4
add_cases beside_real_drivers old_bnxt_re_is_refused

# Other tests unload the core.
trap 'destroy_topology; modprobe -r "${BACK_ENDS[@]/#/softrnic_}"; rm -rf "$scratch"' EXIT
create_network
run_cases

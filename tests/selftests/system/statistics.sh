#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What "rdma statistic" shows for the port and for QPs.

# shellcheck source-path=SCRIPTDIR source=../firmware/lib/profile.sh
source "$(dirname "$0")/../firmware/lib/profile.sh"

need_mlx5() {
	[[ $SELFTEST_BACKEND == mlx5 ]] || skip "only mlx5's driver has this"
}

# value NAME: reads the output of "rdma statistic".
value() {
	grep -oP " $1 \K[0-9]+"
}

port_value() {
	rdma statistic show link st_a/1 | value "$1"
}

# check_listed NAME...
check_listed() {
	local listing name

	listing=$(rdma statistic show link st_a/1)
	for name; do
		[[ $name == lifespan ]] || check_match "the listing" "$listing" " $name [0-9]+"
	done
}

# One netlink message has too little room for these and all of the vendor's.
own_counters_are_listed() {
	local names

	need_softrnic
	mapfile -t names < <(ethtool -S st_a | sed -n 's/^ *\(.*\): [0-9]*$/\1/p')
	((${#names[@]} > 70))
	check_listed "${names[@]}"
}

only_the_vendors_counters() {
	local files=/sys/class/infiniband/st_a/ports/1/hw_counters names

	need_softrnic
	with_profile a own_counters=off
	[[ ! -e $files/sent_packets ]]
	mapfile -t names < <(ls "$files")
	((${#names[@]} > 20))
	check_listed "${names[@]}"
}

after_case() {
	rdma statistic qp set link st_a/1 auto off 2>/dev/null
}

# Each of the three RC pairs of "hold idle" makes two WRITEs, before its pause and after it.
automatic_mode() {
	local before sets

	need_mlx5
	before=$(port_value rx_write_requests)
	rdma statistic qp set link st_a/1 auto type on
	hold idle aa4
	sets=$(rdma statistic qp show link st_a/1 | xargs | sed 's/ link /\n/g')
	check_eq "the WRITEs on RC" "$(grep 'qp-type RC' <<<"$sets" | value rx_write_requests)" 6
	check_eq "the WRITEs on UD" "$(grep 'qp-type UD' <<<"$sets" | value rx_write_requests)" 0
	check_eq "the port's WRITEs" $(($(port_value rx_write_requests) - before)) 6
	hold_finish
	check_eq "the sets that are left" "$(rdma statistic qp show link st_a/1)" ''
	check_eq "the port's WRITEs" $(($(port_value rx_write_requests) - before)) 12
}

qp_writes_above() {
	(($(rdma statistic qp show link st_a/1 | value rx_write_requests) > $1))
}

binding_by_hand() {
	local qps set

	need_mlx5
	hold stream aa4
	mapfile -t qps < <(rdma resource show qp link st_a/1 type RC | value lqpn)
	rdma statistic qp bind link st_a/1 lqpn "${qps[0]}"
	set=$(rdma statistic qp show link st_a/1 | value cntn)
	rdma statistic qp bind link st_a/1 lqpn "${qps[1]}" cntn "$set"
	not rdma statistic qp bind link st_a/1 lqpn "${qps[1]}"
	wait_for qp_writes_above 0
	rdma statistic qp unbind link st_a/1 cntn "$set"
	check_eq "the sets that are left" "$(rdma statistic qp show link st_a/1)" ''
	hold_finish
}

optional_counters() {
	need_mlx5
	with_profile a own_counters=off
	program transport/states aa4 --only rd_atomic_accepted.16
	not port_value rdma_tx_packets
	rdma statistic set link st_a/1 optional-counters rdma_tx_packets
	check_eq rdma_tx_packets "$(port_value rdma_tx_packets)" \
		"$(</sys/class/infiniband/st_a/ports/1/counters/port_xmit_packets)"
	rdma statistic unset link st_a/1 optional-counters
	not port_value rdma_tx_packets
}

rule_with_an_unknown_counter_is_refused() {
	local rule=/sys/kernel/config/softrnic/st_a/faults/count

	need_softrnic
	mkdir -p "$rule"
	echo 'action=count; counter=out_of_bufer' >"$rule/rule"
	not tee "$rule/enable" <<<1
	check_match "the error" "$(<"$rule/error")" 'no port counter .* named out_of_bufer'
}

add_cases own_counters_are_listed automatic_mode binding_by_hand only_the_vendors_counters \
	optional_counters rule_with_an_unknown_counter_is_refused
create_network
add_adapter a
run_cases

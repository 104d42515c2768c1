#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A packet for an adapter's GID that the adapter does not take has a reason.

# shellcheck source-path=SCRIPTDIR source=../firmware/lib/profile.sh
source "$(dirname "$0")/../firmware/lib/profile.sh"

counter() {
	cat "/sys/class/infiniband/st_a/ports/1/hw_counters/$1"
}

counter_is() {
	(($(counter "$1") == $2))
}

send_stray() {
	on "$1" python3 "$SELFTEST_DIR/tools/stray.py" "${@:2}"
}

# expect_counted REASON CAUSE SIDE KIND ADDRESS [NETDEV MAC]
expect_counted() {
	local before

	need_softrnic
	before=$(counter "$1")
	send_stray "${@:3}"
	wait_for counter_is "$1" $((before + 1))
	check_match "the log" "$(</sys/kernel/debug/softrnic/st_a/log)" "$1.*$2"
}

# A second link between the sides, on which side b reaches 198.51.100.1 and 2001:db8:1::1.
add_second_link() {
	ip -batch - <<-END
		link add stnet_other address 02:00:00:00:01:0a up type veth \
			peer name stnet_other netns $NETNS
		address add 203.0.113.1/24 dev stnet_other
	END
	on b ip -batch - <<-END
		link set stnet_other up
		address add 203.0.113.2/24 dev stnet_other
		address add 2001:db8:2::2/64 dev stnet_other nodad
		route add 198.51.100.1 dev stnet_other
		route add 2001:db8:1::1 dev stnet_other
		neighbour add 198.51.100.1 lladdr 02:00:00:00:01:0a dev stnet_other
		neighbour add 2001:db8:1::1 lladdr 02:00:00:00:01:0a dev stnet_other
	END
	ip address add 198.51.100.1/32 dev stnet_a
	ip address add 2001:db8:1::1/128 dev stnet_a nodad
	wait_for has_gid st_a 198.51.100.1
	wait_for has_gid st_a 2001:db8:1::1
}

# another_netdev ADDRESS [OPTION]. Once that netdev has the address too, its
# packets may be meant for another RoCE device.
another_netdev() {
	local before

	expect_counted wrong_netdev 'on stnet_other.* on stnet_a' b plain "$1"
	ip address add "$1" dev stnet_other "${@:2}"
	before=$(counter wrong_netdev)
	send_stray b plain "$1"
	expect_counted wrong_netdev 'on lo.* on stnet_a' a plain "${ADDRESS[a4]}"
	check_eq wrong_netdev "$(counter wrong_netdev)" $((before + 1))
}

another_vlan() {
	ip link add stnet_vlan link stnet_a up type vlan id 5
	ip address add 192.0.2.5/32 dev stnet_vlan
	wait_for has_gid st_a 192.0.2.5
	on b ip neighbour add 192.0.2.5 lladdr "${MAC[a]}" dev stnet_b
	expect_counted wrong_netdev 'on stnet_a.* on stnet_vlan' b plain 192.0.2.5
}

roce_v1_with_another_next_header() {
	need_feature roce_v1
	expect_counted packet_malformed 'next header' b v1_next_header "${ADDRESS[a6]}" \
		stnet_b "${MAC[a]}"
}

roce_v1_for_an_adapter_without_it() {
	need_softrnic
	! has_feature st_a roce_v1 || with_profile a roce_v1=off
	expect_counted packet_malformed 'no RoCEv1' b v1 "${ADDRESS[a6]}" stnet_b "${MAC[a]}"
}

add_case ip_options expect_counted packet_malformed 'IP options' b options "${ADDRESS[a4]}"
add_case extension_header expect_counted packet_malformed 'extension header' b options \
	"${ADDRESS[a6]}"
for version in 4 6; do
	add_case "fragments.ipv$version" expect_counted packet_malformed fragments b fragments \
		"${ADDRESS[a$version]}"
done
add_case another_netdev.ipv4 another_netdev 198.51.100.1
add_case another_netdev.ipv6 another_netdev 2001:db8:1::1 nodad
add_cases another_vlan roce_v1_with_another_next_header roce_v1_for_an_adapter_without_it
create_network
add_adapter a
add_second_link
run_cases

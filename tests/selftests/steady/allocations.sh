#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Makes each allocation fail in turn. kmemleak and KASAN judge the unwinding.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"
# shellcheck source-path=SCRIPTDIR source=lib/injectors.sh
source "$(dirname "$0")/lib/injectors.sh"

set_up() {
	need_softrnic
	has_injectors || skip "the kernel has no fault injection; use DEBUG=1"
	prepare_injectors
	# A doorbell whose instruction cannot be read is refused, and rightly.
	echo 1 >"$DEBUG/fail_usercopy/require-end"
	only_under 0 0xffffffffffffffff 32
}

after_case() {
	! has_injectors || set_all reject-end 0
	destroy_topology
}

add_with_failure() (
	echo "$1" >"/proc/$BASHPID/fail-nth"
	exec rdma link add st_a type "$LINK_TYPE" netdev stnet_a 2>/dev/null
)

# The depth takes in what the modules allocate, also through a helper, and the
# first steps of registration, but not each of the RDMA core's sysfs files.
bring_up() {
	local nth refused=0

	set_up
	create_network
	modprobe "$LINK_TYPE"
	only_in softrnic 8
	for ((nth = 1; ; nth++)); do
		if add_with_failure "$nth"; then
			(($(injected) == nth)) || break
			rdma link delete st_a
		else
			((++refused))
		fi
		not has_adapter st_a
		not test -e /sys/class/net/st_a
		not test -e "$DEBUG/softrnic/st_a"
	done
	figures "$((nth - 1)) allocations failed in turn, and $refused refused the adapter"
	((refused))
	wait_for_adapter a
	program tools/traffic aa4 --only one_of_each
}

# starve CASE [COMMAND...]: the command narrows down what may fail.
starve() {
	local before

	set_up
	create_topology
	before=$(rdma resource show)
	"${@:2}"
	program_with_figures steady/tools/starve ab4 --only "$1"
	check_eq "what is left" "$(rdma resource show)" "$before"
}

# If the RDMA core fails after the driver has made an XRC target, it keeps the
# domain's reference, and warns when the program ends. No driver can mend that.
spare_the_opening_of_targets() {
	local bounds

	mapfile -t bounds < <(grep -E ' [tT] .*\[ib_core\]' /proc/kallsyms | sort |
		grep -A 1 ' __ib_open_qp')
	set_all reject-start "0x${bounds[0]%% *}"
	set_all reject-end "0x${bounds[-1]%% *}"
}

add_cases bring_up
add_case verbs starve other_verbs
add_case devx_objects starve devx_objects
add_case xrc_target starve xrc_target spare_the_opening_of_targets
run_cases

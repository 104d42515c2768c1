# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The debug kernel's means to make allocations fail.

readonly DEBUG=/sys/kernel/debug
readonly INJECTORS=("$DEBUG/failslab" "$DEBUG/fail_page_alloc")
readonly PLENTY=1000000

# set_all ATTRIBUTE VALUE
set_all() {
	local injector

	for injector in "${INJECTORS[@]}"; do
		echo "$2" >"$injector/$1"
	done
}

# only_under FIRST LAST DEPTH: allocations with such an address in that many frames.
only_under() {
	set_all require-start "$1"
	set_all require-end "$2"
	set_all stacktrace-depth "$3"
}

# only_in MODULE DEPTH. A module's exit code follows the rest of its code.
only_in() {
	local sections=/sys/module/$1/sections

	only_under "$(<"$sections/.text")" "$(<"$sections/.exit.text")" "$2"
}

has_injectors() {
	[[ -e ${INJECTORS[0]} ]]
}

prepare_injectors() {
	set_all verbose 0
	set_all ignore-gfp-wait N
	set_all times "$PLENTY"
	echo 0 >"$DEBUG/fail_page_alloc/min-order"
}

# Prints the number of failures since prepare_injectors.
injected() {
	local slab pages

	read -r slab <"${INJECTORS[0]}/times"
	read -r pages <"${INJECTORS[1]}/times"
	echo $((2 * PLENTY - slab - pages))
}

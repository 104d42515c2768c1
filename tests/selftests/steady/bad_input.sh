#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A user who does not play by the rules, and a host that sends rubbish.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

# tool NAME PATH CASE [OPTION...]
tool() {
	need_softrnic
	program_with_figures "steady/tools/$1" "$2" --only "$3" --seed "${SOAK_SEED:-1}" "${@:4}"
}

add_case scribbling.local tool scribble aa4 beside_another_user
add_case scribbling.wire tool scribble ab4 beside_another_user
add_case anothers_doorbell tool scribble aa4 anothers_doorbell
add_case devx_commands tool commands aa4 beside_another_user
# On the debug kernel this takes longer than all the rest, so it runs only by its name.
if [[ ${SELFTEST_ONLY-} == a_million_commands ]]; then
	add_case a_million_commands program_with_figures steady/tools/commands aa4 --count 1000000
fi
add_case anothers_keys tool trespass aa4 anothers_keys
add_case anothers_keys.wire tool trespass ba6 anothers_keys
add_case kernel_key tool trespass aa4 kernel_key
add_case kernel_key.wire tool trespass ba6 kernel_key
add_case locked_memory_limit tool trespass aa4 locked_memory_limit
add_case packets.ipv4 tool flood ab4 bad_packets
add_case packets.ipv6 tool flood ab6 bad_packets
create_topology
run_cases

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rdma_cm with a lowered max_mtu, on netdevs whose MTU stays 9000.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

# shellcheck source-path=SCRIPTDIR source=../lib/nvme.sh
source "$SELFTEST_DIR/lib/nvme.sh"

after_case() {
	stop_nvme_target
}

lower() {
	need_softrnic
	modprobe "$LINK_TYPE"
	with_profile "$1" "max_mtu=$2"
}

# connects PATH MTU_OF_A [MTU_OF_B]
connects() {
	lower a "$2"
	[[ -z ${3-} ]] || lower b "$3"
	tool cm_mtu "$1" takes_the_clients_mtu
}

# The discovery log is longer than a packet.
kernel_consumer() {
	lower a 256
	start_nvme_target
	check_match "the discovery" "$(nvme_host discover)" "subnqn: +$NQN"
}

add_case one_adapter connects aa4 1024
add_case client_lowered connects ab4 256 4096
add_case server_lowered connects ab6 4096 512
add_case both_lowered connects ab4 2048 1024
add_cases kernel_consumer
create_network
run_cases

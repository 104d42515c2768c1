#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A kernel consumer that connects again and again without a pause. It fails if
# a QP number comes back while the CM still holds it in time-wait.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

# shellcheck source-path=SCRIPTDIR source=../lib/nvme.sh
source "$SELFTEST_DIR/lib/nvme.sh"

after_case() {
	stop_nvme_target
}

repeated_discovery() {
	local round rounds=10 listing

	! is_full || rounds=200
	start_nvme_target
	for ((round = 1; round <= rounds; round++)); do
		listing=$(nvme_host discover)
		check_match "discovery $round" "$listing" "subnqn: +$NQN"
	done
}

add_cases repeated_discovery
create_network
add_adapter a
run_cases

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A kernel consumer that connects again and again without a pause. It fails if
# a QP number comes back while the CM still holds it in time-wait.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

readonly NVMET=/sys/kernel/config/nvmet
readonly NQN=nqn.2014-08.org.example:selftest
readonly HOST_ID=00000000-0000-4000-8000-000000000001
readonly SUBSYSTEM=$NVMET/subsystems/$NQN NVME_PORT=$NVMET/ports/4420

create_target() {
	modprobe -a nvmet-rdma nvme-rdma
	mkdir "$SUBSYSTEM" "$NVME_PORT"
	echo 1 >"$SUBSYSTEM/attr_allow_any_host"
	echo rdma >"$NVME_PORT/addr_trtype"
	echo ipv4 >"$NVME_PORT/addr_adrfam"
	echo "${ADDRESS[a4]}" >"$NVME_PORT/addr_traddr"
	echo 4420 >"$NVME_PORT/addr_trsvcid"
	ln -s "$SUBSYSTEM" "$NVME_PORT/subsystems/"
}

after_case() {
	rm -f "$NVME_PORT/subsystems/$NQN"
	[[ ! -d $SUBSYSTEM ]] || rmdir "$NVME_PORT" "$SUBSYSTEM"
}

repeated_discovery() {
	local round rounds=10 listing

	command -v nvme >/dev/null || skip "nvme-cli is not installed"
	! is_full || rounds=200
	create_target
	for ((round = 1; round <= rounds; round++)); do
		listing=$(nvme discover -t rdma -a "${ADDRESS[a4]}" -s 4420 --hostid "$HOST_ID" \
			--hostnqn "nqn.2014-08.org.nvmexpress:uuid:$HOST_ID")
		check_match "discovery $round" "$listing" "subnqn: +$NQN"
	done
}

add_cases repeated_discovery
create_network
add_adapter a
run_cases

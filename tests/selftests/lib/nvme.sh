# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# An NVMe target with no disk, on side a. Source net.sh first.

readonly NVMET=/sys/kernel/config/nvmet
readonly NQN=nqn.2014-08.org.example:selftest
readonly HOST_ID=00000000-0000-4000-8000-000000000001
readonly SUBSYSTEM=$NVMET/subsystems/$NQN NVME_PORT=$NVMET/ports/4420

start_nvme_target() {
	command -v nvme >/dev/null || skip "nvme-cli is not installed"
	modprobe -a nvmet-rdma nvme-rdma
	mkdir "$SUBSYSTEM" "$NVME_PORT"
	echo 1 >"$SUBSYSTEM/attr_allow_any_host"
	echo rdma >"$NVME_PORT/addr_trtype"
	echo ipv4 >"$NVME_PORT/addr_adrfam"
	echo "${ADDRESS[a4]}" >"$NVME_PORT/addr_traddr"
	echo 4420 >"$NVME_PORT/addr_trsvcid"
	ln -s "$SUBSYSTEM" "$NVME_PORT/subsystems/"
}

stop_nvme_target() {
	rm -f "$NVME_PORT/subsystems/$NQN"
	[[ ! -d $SUBSYSTEM ]] || rmdir "$NVME_PORT" "$SUBSYSTEM"
}

# nvme_host discover|connect [OPTION...]
nvme_host() {
	nvme "$@" -t rdma -a "${ADDRESS[a4]}" -s 4420 --hostid "$HOST_ID" \
		--hostnqn "nqn.2014-08.org.nvmexpress:uuid:$HOST_ID"
}

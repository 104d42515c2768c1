#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# mlx5's negotiation of srq_receive: in the caps file, ibv_devinfo and the data path.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly CONNECTED='SEND RECV WRITE READ ATOMIC'
declare -rA OPERATIONS=([rc]=$CONNECTED [xrc]=$CONNECTED [ud]='SEND RECV')
declare -rA VARIANT=([rc]=rc_srq [xrc]=xrc [ud]=ud_srq)

# Sets odp[SECTION] to the words that ibv_devinfo lists under SECTION_odp_caps.
declare -A odp
read_devinfo() {
	local line section=

	ibv_devinfo -v -d st_a >"$scratch/devinfo"
	while read -r line; do
		if [[ $line == *:* ]]; then
			section=${line%_odp_caps:}
		elif [[ $line == *SUPPORT* ]]; then
			odp[$section]+=${odp[$section]:+ }${line#SUPPORT_}
		fi
	done <"$scratch/devinfo"
}

# By default the cases take turns with the carrier.
paths=(aa4 ba6)
after_case() {
	paths=("${paths[1]}" "${paths[0]}")
}

no_set_command() {
	local key

	for key in "${!caps[@]}"; do
		check_match "$key" "${caps[$key]}" ' - '
	done
}

# branch RC UD XRC [KEY=VALUE...]: each transport's "MAXIMUM REQUESTED CURRENT".
branch() {
	local -A expected=([rc]=$1 [ud]=$2 [xrc]=$3)
	local transport cases='' listed path

	with_profile a "${@:4}"
	read_caps a
	[[ $1 != *-* ]] || no_set_command
	read_devinfo
	check_eq "the general ODP caps" "${odp[general]}" 'ODP_SUPPORT ODP_SUPPORT_IMPLICIT'
	check_eq "UC's ODP caps" "${odp[uc]}" 'NO SUPPORT'
	for transport in rc ud xrc; do
		check_eq "$transport's bit" "${caps[odp_${transport}_srq_receive]}" \
			"${expected[$transport]}"
		listed=${OPERATIONS[$transport]}
		if [[ ${expected[$transport]} == *on ]]; then
			listed+=' SRQ'
			cases+="|served.${VARIANT[$transport]}"
		else
			cases+="|refused.${VARIANT[$transport]}"
		fi
		check_eq "$transport's ODP caps" "${odp[$transport]}" "$listed"
	done
	[[ $cases == *served* ]] || cases+='|own_queue*'
	for path in "${paths[@]}"; do
		tool srq_receive "$path" "$cases"
		is_full || break
	done
}

# The command would fail, so the adapter's existence shows that none was sent.
without_paging() {
	local section

	with_profile a odp=off set_caps_fails=on
	read_caps a
	no_set_command
	check_current odp=off odp_{rc,ud,xrc}_srq_receive=off
	read_devinfo
	for section in rc uc ud xrc; do
		check_eq "$section's ODP caps" "${odp[$section]}" 'NO SUPPORT'
	done
	check_eq "the general ODP caps" "${odp[general]-}" ''
	tool switches aa4 'odp*'
}

traces_of_adapters() {
	echo /sys/class/{infiniband,infiniband_verbs,net}/* /sys/kernel/debug/softrnic/*
	cat /sys/module/{softrnic,"$LINK_TYPE"}/refcnt
}

# The runner's kernel log check, and kmemleak where there is one, see the rest.
failing_set_command_unwinds() {
	local before error

	remove_adapter a
	write_profile a set_caps_fails=on
	before=$(traces_of_adapters)
	mark_kernel_log "failing set command"
	for _ in 1 2 3; do
		not rdma link add st_a type "$LINK_TYPE" netdev stnet_a
	done
	check_eq "what exists" "$(traces_of_adapters)" "$before"
	error=$(<"$PROFILES/st_a/error")
	check_match "the error" "$error" 'set_caps_fails|SET_HCA_CAP'
	[[ $(kernel_log_since_mark) == *softrnic:*"$error"* ]]

	with_profile a
	program tools/traffic ab4 --only one_of_each
}

on='on on on' off='off off off' absent='off - off' unasked='on - off'
need_mlx5_profiles
add_case all_bits_on branch "$on" "$on" "$on"
add_case only_rc_on branch "$on" "$off" "$off" odp_{ud,xrc}_srq_receive=off
add_case only_ud_on branch "$off" "$on" "$off" odp_{rc,xrc}_srq_receive=off
add_case only_xrc_on branch "$off" "$off" "$on" odp_{rc,ud}_srq_receive=off
if is_full; then
	add_case only_rc_off branch "$off" "$on" "$on" odp_rc_srq_receive=off
	add_case only_ud_off branch "$on" "$off" "$on" odp_ud_srq_receive=off
	add_case only_xrc_off branch "$on" "$on" "$off" odp_xrc_srq_receive=off
fi
add_case all_bits_off branch "$absent" "$absent" "$absent" odp_{rc,ud,xrc}_srq_receive=off \
	set_caps_fails=on
add_case driver_does_not_ask branch "$unasked" "$unasked" "$unasked" driver_asks=off \
	set_caps_fails=on
add_cases without_paging failing_set_command_unwinds
create_network
add_adapter b
run_cases

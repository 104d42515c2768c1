#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Writing profiles: spellings, refusals, and when a profile takes effect.

# shellcheck source-path=SCRIPTDIR source=lib/profile.sh
source "$(dirname "$0")/lib/profile.sh"

readonly FOLDER=$PROFILES/st_a

after_case() {
	remove_adapter a
	remove_profiles
}

spellings() {
	local lines=($'\xef\xbb\xbf# an older card' '' '  Backend = MLX5 ' 'ATOMICS=No' 'uc=0'
		'Memory-Windows = FALSE' $'\txrc\t=\toff' 'ud=Yes' 'srq=1' 'odp=TRUE'
		'selective-retransmit=On' 'max_qp=0X100' 'max_pd=2k' 'max_cq=1KB' 'max_mr=1MiB'
		'max_msg_size=64M' 'max_mr_size=2T' 'max_mtu=1K' 'ece_options=0xaB') text

	printf -v text '%s\r\n' "${lines[@]}"
	write_text a "${text}max_sge=7"
	add_adapter a
	read_caps a
	check_current atomics=off uc=off memory_windows=off xrc=off ud=on srq=on odp=on \
		selective_retransmit=on max_qp=256 max_pd=2048 max_cq=1024 max_mr=1048576 \
		max_msg_size=$((64 << 20)) max_mr_size=$((2 << 40)) max_mtu=1024 \
		ece_options=0xab max_sge=7
}

# refused TEXT PATTERN: the error matches, and the profile stays as it was.
refused() {
	local before error

	before=$(<"$FOLDER/profile")
	if write_text a "$1" 2>"$scratch/errno"; then
		fail "accepted: $1"
	fi
	check_match "the errno for '$1'" "$(<"$scratch/errno")" 'Invalid argument'
	error=$(<"$FOLDER/error")
	check_match "the error for '$1'" "$error" "$2"
	[[ $error != *$'\n'* ]] || fail "the error has several lines: $error"
	check_eq "the profile after '$1'" "$(<"$FOLDER/profile")" "$before"
}

# The good line before the bad one must have no effect either.
refused_line() {
	refused $'backend=mlx5\nmax_pd=9\n'"$1" "$2"
}

unknown_key_names_the_valid_ones() {
	local key error

	with_profile a
	read_caps a
	refused_line 'max_qps=5' max_qps
	error=$(<"$FOLDER/error")
	for key in "${!caps[@]}" min_ack_timeout ecn pci numa_node own_counters driver_asks \
		set_caps_fails; do
		check_match "the error" "$error" "\<$key\>"
	done
}

refusals_change_nothing() {
	write_profile a max_qp=77
	refused_line 'odp=maybe' 'odp.*\<on\>.*\<off\>'
	refused_line 'odp=' 'odp.*\<on\>.*\<off\>'
	refused_line 'odp' 'odp|KEY=VALUE'
	refused_line 'max_qp=262145' 'max_qp.*262144'
	refused_line 'max_qp=-1' 'max_qp.*262144'
	refused_line 'max_qp=12 cats' 'max_qp.*262144'
	refused_line 'max_sge=0' 'max_sge.*30'
	refused_line 'max_mr_size=99999999999T' max_mr_size
	refused_line 'max_mr_size=18446744073709551617' max_mr_size
	refused_line 'max_mtu=1500' 'max_mtu.*256.*4096'
	refused_line 'max_cqe=100' max_cqe
	refused_line 'min_ack_timeout=32' 'min_ack_timeout.*0 to 31'
	refused_line 'ece_options=0x08000000' 'ece_options.*(0x0?7ffffff|134217727)'
	refused 'backend=mlx6' 'mlx6.*mlx5|mlx5.*mlx6'

	add_adapter a
	read_caps a
	check_current max_qp=77 max_pd=8388608
	write_profile a
	check_eq "the error after a good write" "$(<"$FOLDER/error")" ''
}

lines_without_a_backend_add_up() {
	mkdir "$FOLDER"
	refused 'max_qp=5' backend
	printf '%s\n' backend=mlx5 max_qp=5 odp=off >"$FOLDER/profile"
	echo max_qp=6 >"$FOLDER/profile"
	refused 'max_pd=0' max_pd
	add_adapter a
	read_caps a
	check_current max_qp=6 odp=off
}

read_when_the_link_is_added() {
	with_profile a max_qp=77 odp=off
	write_profile a max_qp=88
	read_caps a
	check_current max_qp=77 odp=off

	remove_adapter a
	add_adapter a
	read_caps a
	check_current max_qp=88 odp=on

	rmdir "$FOLDER"
	read_caps a
	check_current max_qp=88
	remove_adapter a
	add_adapter a
	read_caps a
	check_current max_qp=262144
}

need_mlx5_profiles
add_cases spellings unknown_key_names_the_valid_ones refusals_change_nothing \
	lines_without_a_backend_add_up read_when_the_link_is_added
create_network
run_cases

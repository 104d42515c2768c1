# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Adapters with a profile, and what their firmware made of it.

# shellcheck source-path=SCRIPTDIR source=../../lib/stock.sh
source "${BASH_SOURCE[0]%/*}/../../lib/stock.sh"

readonly PROFILES=/sys/kernel/config/softrnic

# Ends a script whose keys and values are those of mlx5, for other back ends.
need_mlx5_profiles() {
	if [[ $SELFTEST_BACKEND != mlx5 ]]; then
		SELFTEST_ONLY='' add_case mlx5_profiles skip "this is specific to mlx5's profiles"
		run_cases
	fi
	modprobe "$LINK_TYPE"
}

# write_text SIDE TEXT: in one write, where the shell's own printf makes one per line.
write_text() {
	[[ -d $PROFILES/st_$1 ]] || mkdir "$PROFILES/st_$1" || return
	env printf %s "$2" >"$PROFILES/st_$1/profile"
}

# write_profile SIDE [KEY=VALUE...]
write_profile() {
	local text

	printf -v text '%s\n' "backend=$SELFTEST_BACKEND" "${@:2}"
	write_text "$1" "$text"
}

remove_adapter() {
	! has_adapter "st_$1" || rdma link delete "st_$1"
}

# with_profile SIDE [KEY=VALUE...]: replaces the side's adapter.
with_profile() {
	remove_adapter "$1"
	write_profile "$@" || fail "the profile was refused: $(<"$PROFILES/st_$1/error")"
	add_adapter "$1"
}

remove_profiles() {
	local folder

	for folder in "$PROFILES"/st_*{/faults/*,}; do
		[[ ! -d $folder ]] || rmdir "$folder"
	done
}

# read_caps SIDE: sets caps[KEY] to "MAXIMUM REQUESTED CURRENT".
declare -A caps
read_caps() {
	local key maximum requested current

	caps=()
	while read -r key maximum requested current; do
		caps[$key]="$maximum $requested $current"
	done <"/sys/kernel/debug/softrnic/st_$1/caps"
	check_eq "the header" "${caps[capability]}" "maximum requested current"
	unset 'caps[capability]'
}

# check_current KEY=VALUE...: after read_caps.
check_current() {
	local setting key

	for setting; do
		key=${setting%=*}
		check_eq "the current $key" "${caps[$key]##* }" "${setting#*=}"
	done
}

# tool NAME PATH CASES [OPTION...]: a program of firmware/tools. A skip fails.
tool() {
	local output

	output=$(program "firmware/tools/$1" "$2" --only "${@:3}") || fail "$output"
	[[ $output != *'# SKIP'* ]] || fail "$output"
	echo "$output"
}

clean_up() {
	destroy_topology
	remove_profiles
	rm -rf "$scratch"
}

trap clean_up EXIT

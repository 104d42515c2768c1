# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Cases and checks for the shell tests. A case runs in a subshell under
# "set -e": any command that fails, fails the case and is named.

readonly EXIT_SKIP=4

# KASAN and lockdep make an emulated machine about ten times slower.
[[ ! -e /proc/lockdep ]] || export KSFT_MACHINE_SLOW=${KSFT_MACHINE_SLOW:-yes}

# What time limits are multiplied by.
PATIENCE=1
[[ ${KSFT_MACHINE_SLOW-} != yes ]] || PATIENCE=8

case_names=()
case_commands=()
case_lanes=()

# How many of the cases that are added from now on may run at once.
lanes=1

note() {
	local line

	while IFS= read -r line; do
		printf '# %s\n' "$line"
	done <<<"$*"
}

# What a case measured, which is shown even if it passes.
figures() {
	[[ ! $* ]] || note "$*" >&"$report"
}

fail() {
	echo "$*" >&2
	exit 1
}

# The last line of output is the reason.
skip() {
	echo "$*"
	exit "$EXIT_SKIP"
}

# "set -e" ignores a command that follows "!".
not() {
	! "$@"
}

check_eq() {
	[[ $2 == "$3" ]] || fail "$1 is '$2', expected '$3'"
}

check_match() {
	[[ $2 =~ $3 ]] || fail "$1 does not match /$3/: '$2'"
}

# wait_for COMMAND...: until it succeeds, within a time limit.
wait_for() {
	local deadline=$((SECONDS + 15 * PATIENCE))

	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*"
		sleep 0.02
	done
}

# add_case NAME COMMAND...
add_case() {
	[[ $1 == @(${SELFTEST_ONLY:-*}) ]] || return 0
	case_names+=("$1")
	shift
	case_commands+=("${*@Q}")
	case_lanes+=("$lanes")
}

# add_cases FUNCTION...
add_cases() {
	local name

	for name; do
		add_case "$name" "$name"
	done
}

end_jobs() {
	local pids

	mapfile -t pids < <(jobs -p)
	((${#pids[@]})) || return 0
	kill "${pids[@]}" 2>/dev/null || true
	wait
}

# A test that needs to undo something after every case redefines this.
after_case() {
	:
}

case_subshell() (
	set -eE -o pipefail
	shopt -s inherit_errexit
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
	trap end_jobs EXIT
	eval "$1"
)

start_case() {
	local output=$scratch/case.$1 scratch=$scratch

	((case_lanes[$1] == 1)) || scratch=$(mktemp -d -p "$scratch")
	case_subshell "${case_commands[$1]}" >"$output" 2>&1 &
	case_jobs[$1]=$!
}

# Runs the added cases and exits. A case's output is shown only if it fails.
run_cases() {
	local index started=0 case_jobs=() status output report result=$EXIT_SKIP

	exec {report}>&1
	((${#case_names[@]})) || fail "no case matches '${SELFTEST_ONLY-}'"
	printf 'KTAP version 1\n1..%d\n' "${#case_names[@]}"
	for index in "${!case_names[@]}"; do
		while ((started < ${#case_names[@]} && started < index + case_lanes[index] &&
			started < index + case_lanes[started])); do
			start_case $((started++))
		done
		wait "${case_jobs[index]}"
		status=$?
		output=$(<"$scratch/case.$index")
		after_case
		if ((status == 0)); then
			echo "ok $((index + 1)) ${case_names[index]}"
			((result == 1)) || result=0
		elif ((status == EXIT_SKIP)); then
			echo "ok $((index + 1)) ${case_names[index]} # SKIP ${output##*$'\n'}"
		else
			note "$output"
			echo "not ok $((index + 1)) ${case_names[index]}"
			result=1
		fi
	done
	exit "$result"
}

scratch=$(mktemp -d)

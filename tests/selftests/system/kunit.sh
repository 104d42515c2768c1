#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Loads the module in kunit/, which runs its suites, and prints their KTAP.

# shellcheck source-path=SCRIPTDIR source=../firmware/lib/profile.sh
source "$(dirname "$0")/../firmware/lib/profile.sh"

readonly MODULE=srn_kunit RESULTS=/sys/kernel/debug/kunit

skip_all() {
	SELFTEST_ONLY='' add_case kunit skip "$1"
	run_cases
}

unload() {
	[[ ! -e /sys/module/$MODULE ]] || rmmod "$MODULE"
	[[ ! -e /sys/module/kunit ]] || rmmod kunit
}

[[ ${SELFTEST_ONLY-} != *'|'* ]] || fail "KUnit takes only one pattern of cases"
trap 'unload; clean_up' EXIT
is_softrnic || skip_all "this is specific to softrnic"
modprobe -q kunit filter_glob="*.${SELFTEST_ONLY:-*}" ||
	skip_all "this kernel has no KUnit; DEBUG=1 builds one that has"
grep -qw kunit_vm_mmap /proc/kallsyms || skip_all "this kernel's KUnit cannot map user memory"

create_network
# The cases follow the transport step by step.
modprobe "$LINK_TYPE"
with_profile a timing=immediate
modprobe "$MODULE" device=st_a gid_index="$(gid_index st_a "${ADDRESS[a4]}")" ||
	fail "cannot load $MODULE"

# Each file is a KTAP document with one suite, and they are joined into one.
suites=("$RESULTS"/srn_*/results)
[[ -e ${suites[0]} ]] || fail "no case matches '${SELFTEST_ONLY-}'"
printf 'KTAP version 1\n1..%d\n' "${#suites[@]}"
for index in "${!suites[@]}"; do
	sed -E "1,2d; s/^((not )?ok) 1 /\1 $((index + 1)) /" "${suites[index]}"
done | tee "$scratch/results"
not grep -q '^ *not ok' "$scratch/results"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Provokes every reason. tools/reasons.c has the cases, and prints the KTAP.

# shellcheck source-path=SCRIPTDIR source=../lib/net.sh
source "$(dirname "$0")/../lib/net.sh"

if [[ $SELFTEST_BACKEND != mlx5 ]]; then
	SELFTEST_ONLY='' add_case reasons skip "only mlx5 has the features to reach every reason"
	run_cases
fi

create_topology
# IPv4 takes a peer without a route to be on the link, so it never gives no_route.
path_ends ab6
set -o pipefail
"$SELFTEST_BIN/firmware/tools/reasons" --only "${SELFTEST_ONLY:-*}" "${ends[@]}" |
	tee "$scratch/results" || exit 1
not grep -q '# SKIP' "$scratch/results" || fail "a skipped case leaves its reason untested"

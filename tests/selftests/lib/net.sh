# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The network that the tests run on, and adapters on it.
#
#      initial namespace          |       namespace "selftest"
#   side a: adapter st_a          |    side b: adapter st_b
#           netdev  stnet_a ---- veth ---- netdev  stnet_b
#           192.0.2.1             |            192.0.2.2
#           2001:db8::1           |            2001:db8::2
#
# Side a stays in the initial namespace because rxe works nowhere else on
# older kernels. A path names two sides and an IP version: "ab4" crosses the
# wire over IPv4, "bb6" stays on one adapter.

SELFTEST_DIR=$(realpath "${BASH_SOURCE[0]%/*}/..")
: "${SELFTEST_BIN:=$SELFTEST_DIR/../../build/selftests}"
: "${SELFTEST_BACKEND:=mlx5}"
: "${SELFTEST_FULL:=}"
export SELFTEST_DIR SELFTEST_BIN SELFTEST_BACKEND

# shellcheck source-path=SCRIPTDIR source=ktap.sh
source "$SELFTEST_DIR/lib/ktap.sh"

readonly NETNS=selftest
# For programs that use rdma_cm, ip or the neighbour table on both sides.
export NETNS_st_a=/proc/$$/ns/net NETNS_st_b=/run/netns/$NETNS
readonly BATCHING=/sys/module/softrnic/parameters/batching
declare -rA ADDRESS=([a4]=192.0.2.1 [b4]=192.0.2.2 [a6]=2001:db8::1 [b6]=2001:db8::2)
declare -rA MAC=([a]=02:00:00:00:00:0a [b]=02:00:00:00:00:0b)

if [[ $SELFTEST_BACKEND == rxe ]]; then
	readonly LINK_TYPE=rxe
else
	readonly LINK_TYPE=softrnic_$SELFTEST_BACKEND
fi

is_full() {
	[[ $SELFTEST_FULL ]]
}

is_softrnic() {
	[[ $LINK_TYPE != rxe ]]
}

need_softrnic() {
	is_softrnic || skip "this is specific to softrnic"
}

# has_feature ADAPTER KEY: whether a softrnic adapter has that capability in force.
has_feature() {
	grep -qE "^$2 .* (on|[0-9]+)$" "/sys/kernel/debug/softrnic/$1/caps"
}

need_feature() {
	need_softrnic
	has_feature st_a "$1" || skip "the adapter has no $1"
}

# The release of rdma-core, from the name of libibverbs.so.1.MINOR.RELEASE.PATCH.
rdma_core_release() {
	local name
	name=$(readlink -f "$(ldconfig -p | awk '$1 == "libibverbs.so.1" { print $NF; exit }')")
	name=${name%.*}
	echo "${name##*.}"
}

# A look at the module, since stable kernels gain features too. It is slow, so
# the scripts inherit the answer.
if [[ ! ${SELFTEST_SIDE_B-} ]]; then
	export SELFTEST_SIDE_B=no
	if is_softrnic || { modprobe rdma_rxe && grep -qw rxe_namespace_init /proc/kallsyms; }; then
		SELFTEST_SIDE_B=yes
	fi
fi

has_side_b() {
	[[ $SELFTEST_SIDE_B == yes ]]
}

need_side_b() {
	has_side_b || skip "this kernel's rxe works only in the initial namespace"
}

# on SIDE COMMAND...
on() {
	if [[ $1 == a ]]; then
		"${@:2}"
	else
		nsenter --net="/run/netns/$NETNS" "${@:2}"
	fi
}

# spawn SIDE OUTPUT COMMAND...: in the background with a time limit; sets "$!".
spawn() {
	local enter=()

	[[ $1 == a ]] || enter=(nsenter --net="/run/netns/$NETNS")
	: >"$2"
	"${enter[@]}" timeout --foreground $((100 * PATIENCE)) "${@:3}" >>"$2" 2>&1 &
}

# Prints an address the way sysfs prints a GID. IPv6 must be PREFIX::GROUP.
gid_text() {
	local parts

	if [[ $1 == *.* ]]; then
		IFS=. read -ra parts <<<"$1"
		printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x' "${parts[@]}"
	else
		IFS=: read -ra parts <<<"${1%::*}"
		while ((${#parts[@]} < 7)); do
			parts+=(0)
		done
		printf '%04x:' "${parts[@]/#/0x}"
		printf '%04x' "0x${1#*::}"
	fi
}

# gid_index ADAPTER ADDRESS [TYPE]: fails if there is no such GID.
gid_index() {
	local port=/sys/class/infiniband/$1/ports/1 wanted gid type index

	wanted=$(gid_text "$2")
	for index in {0..31}; do
		read -r gid <"$port/gids/$index" && [[ $gid == "$wanted" ]] &&
			read -r type <"$port/gid_attrs/types/$index" &&
			[[ $type == "${3:-RoCE v2}" ]] && echo "$index" && return
	done 2>/dev/null
	return 1
}

has_gid() {
	gid_index "$@" >/dev/null
}

has_adapter() {
	[[ -e /sys/class/infiniband/$1 ]]
}

# port_is ADAPTER STATE
port_is() {
	[[ $(<"/sys/class/infiniband/$1/ports/1/state") == *": $2" ]]
}

# Until duplicate detection ends, a netdev cannot resolve IPv6 neighbours.
skip_dad() {
	on "$1" tee "/proc/sys/net/ipv6/conf/$2/accept_dad" <<<0 >/dev/null
}

# Fixed neighbours save a second each, and stay when a test loses every packet.
configure_side() {
	local side=$1 other=$2

	skip_dad "$side" "stnet_$side"
	on "$side" ip -batch - <<-END
		link set lo up
		address add ${ADDRESS[${side}4]}/24 dev stnet_$side
		address add ${ADDRESS[${side}6]}/64 dev stnet_$side nodad
		link set stnet_$side up
		neighbour add ${ADDRESS[${other}4]} lladdr ${MAC[$other]} dev stnet_$side
		neighbour add ${ADDRESS[${other}6]} lladdr ${MAC[$other]} dev stnet_$side
	END
}

create_network() {
	ip -batch - <<-END
		netns add $NETNS
		link add stnet_a address ${MAC[a]} mtu 9000 type veth \
			peer name stnet_b address ${MAC[b]} mtu 9000 netns $NETNS
	END
	configure_side a b
	configure_side b a
}

wait_for_adapter() {
	wait_for port_is "st_$1" ACTIVE
	wait_for has_gid "st_$1" "${ADDRESS[${1}4]}"
	wait_for has_gid "st_$1" "${ADDRESS[${1}6]}"
}

# add_adapter SIDE [TYPE]
add_adapter() {
	on "$1" rdma link add "st_$1" type "${2:-$LINK_TYPE}" netdev "stnet_$1" ||
		fail "cannot add an adapter of type '${2:-$LINK_TYPE}'"
	wait_for_adapter "$1"
}

create_topology() {
	create_network
	add_adapter a
	if has_side_b; then
		add_adapter b
	fi
}

# Removes whatever of the above exists. Tests name their extras st_* and stnet_*.
destroy_topology() {
	local entry

	for entry in /sys/class/infiniband/st_*; do
		# It may be going already, along with its netdev.
		[[ ! -e $entry ]] || rdma link delete "${entry##*/}" 2>/dev/null ||
			wait_for not has_adapter "${entry##*/}"
	done
	for entry in /sys/class/net/stnet_*; do
		[[ ! -e $entry ]] || ip link delete "${entry##*/}"
	done
	[[ ! -e /run/netns/$NETNS ]] || ip netns delete "$NETNS"
	[[ ! -e $BATCHING ]] || echo Y >"$BATCHING"
}

# Sets "ends" to the DEVICE and PEER arguments of a C program for a path.
path_ends() {
	local near=${1:0:1} far=${1:1:1} version=${1:2:1}

	ends=("st_$near,${ADDRESS[$near$version]}" "st_$far,${ADDRESS[$far$version]}")
}

# program NAME PATH [OPTION...]: runs a C program as part of a case.
program() {
	local ends

	path_ends "$2"
	program_between "$1" "${ends[@]}" "${@:3}"
}

# program_between NAME DEVICE PEER [OPTION...]
program_between() {
	local output status=0

	output=$("$SELFTEST_BIN/$1" "${@:2}" 2>&1) || status=$?
	((status != EXIT_SKIP)) || skip "${output##*# SKIP }"
	((status == 0)) || fail "$*"$'\n'"$output"
	echo "$output"
}

# Like "program", but with full counts if those are asked for, and it shows the notes.
program_with_figures() {
	local output status=0

	output=$(program "$@" ${SELFTEST_FULL:+--full}) || status=$?
	((status == 0)) || { echo "$output" && exit "$status"; }
	figures "$(sed -n 's/^# //p' <<<"$output")"
}

# hold CASE PATH: starts a case of tools/hold, and waits until it is ready.
hold() {
	local ends

	path_ends "$2"
	spawn a "$scratch/hold" "$SELFTEST_BIN/tools/hold" --only "$1" "${ends[@]}"
	hold_job=$!
	hold_await ready
}

hold_reached() {
	local output

	output=$(<"$scratch/hold")
	[[ $output != *"not ok"* ]] || fail "$output"
	[[ $output =~ \#\ $1\ ([0-9]+) ]] && hold_pid=${BASH_REMATCH[1]}
}

hold_await() {
	wait_for hold_reached "$1"
}

hold_resume() {
	kill -USR1 "$hold_pid"
}

hold_finish() {
	hold_resume
	wait "$hold_job" || fail "$(<"$scratch/hold")"
}

# set_rule FAMILY HOOK RULE: the only nftables rule of side b. It must say "counter".
set_rule() {
	on b nft -f - <<-END
		flush ruleset
		table $1 selftest {
			chain rules {
				type filter hook $2 priority 0
				$3
			}
		}
	END
}

rule_hits() {
	[[ $(on b nft list ruleset) =~ counter\ packets\ ([0-9]+) ]]
	echo "${BASH_REMATCH[1]}"
}

kernel_kib() {
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

# Writes a mark into the kernel log, and sets "mark" to it.
mark_kernel_log() {
	mark="selftests: $1 [$EPOCHREALTIME]"
	echo "<7>$mark" >/dev/kmsg
}

kernel_log_since_mark() {
	dmesg --notime | awk -v mark="$mark" '$0 == mark { text = ""; next }
		{ text = text $0 "\n" } END { printf "%s", text }'
}

trap 'destroy_topology; rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM

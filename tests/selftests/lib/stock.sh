# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Running and judging Debian's example programs and perftest. The selftests call
# stock(), and the outside suites reach drive() through tools/stock.

# shellcheck source-path=SCRIPTDIR source=net.sh
source "${BASH_SOURCE[0]%/*}/net.sh"

# A program with the options that set the variant apart.
# shellcheck disable=SC2034
STOCK_VARIANTS=(
	'ibv_rc_pingpong' 'ibv_rc_pingpong -e' 'ibv_rc_pingpong -N' 'ibv_ud_pingpong' 'rping'
	ib_{send,write,read,atomic}_{bw,lat}{,' -R'}
	ib_{send,write,read,atomic}_bw{' -b',' -q 16'}
)
# Atomics have one size.
# shellcheck disable=SC2034
STOCK_SWEEPS=(ib_{send,write,read}_{bw,lat}' -a')

next_port=18600

listening() {
	local tcp='' tcp6=''

	kill -0 "$1" 2>/dev/null || fail "the server ended early: $(<"$scratch/server")"
	if [[ $2 == cm ]]; then
		[[ $(rdma resource show cm_id) =~ LISTEN[^$'\n']*:$port ]]
	else
		# These go if the server ends just now, which the next call reports.
		{
			read -rd '' tcp <"/proc/$1/net/tcp"
			read -rd '' tcp6 <"/proc/$1/net/tcp6"
		} 2>/dev/null
		[[ $tcp$tcp6 =~ :$hex_port\ 0+:0000\ 0A ]]
	fi
}

# start_role ROLE NAMESPACE COMMAND...: in the background with a time limit; sets "$!".
start_role() {
	: >"$scratch/$1"
	${2:+nsenter "--net=/run/netns/$2"} timeout --foreground $((100 * PATIENCE)) "${@:3}" \
		>>"$scratch/$1" 2>&1 &
}

# converse tcp|cm: runs the commands in "server" and "client".
converse() {
	local server_job hex_port status=0

	printf -v hex_port %04X "$port"
	start_role server "$server_namespace" "${server[@]}"
	server_job=$!
	wait_for listening "$server_job" "$1"
	start_role client "$client_namespace" "${client[@]}"
	wait $! && wait "$server_job" || status=$?

	output=$(<"$scratch/client")$'\n'$(<"$scratch/server")
	printf '%s\n' "client: ${client[*]}" "server: ${server[*]}" "$output"
	check_eq "the exit status" "$status" 0
}

gid_of() {
	gid_index "st_$1" "${ADDRESS[$1$version]}"
}

run_pingpong() {
	local common=("$@" -n 50 -p "$port") done='50 iters in'

	[[ $1 != *xsrq* ]] || done=success
	server=("${common[@]}" -d "$server_device" -g "$server_gid")
	client=("${common[@]}" -d "$client_device" -g "$client_gid" "$host")
	converse tcp
	check_match "the output" "$output" "$done.*$done"
	# -c complains, but still exits with 0.
	[[ $output != *invalid* ]]
}

run_rping() {
	local common=("$@" -C 10 -p "$port" -a "$address")

	server=("${common[@]}" -s)
	client=("${common[@]}" -c -v)
	converse cm
	check_eq "the number of pings" "$(grep -c '^ping data' "$scratch/client")" 10
}

run_cm_example() {
	local common=("$@" -p "$port") done='return status 0'

	# udaddy has no option for its port.
	[[ $1 != udaddy ]] || common=("$@") port=7174
	server=("${common[@]}" -b "$address")
	client=("${common[@]}" -s "$address")
	if [[ $1 == rdma_server ]]; then
		server=("${client[@]}")
		client[0]=rdma_client
		done='rdma_client: end 0'
	fi
	converse cm
	check_match "the client's output" "$(<"$scratch/client")" "$done"
}

run_perftest() {
	local common=("$@" -F -p "$port") count=20 size='[0-9]+' figure='[0-9]+\.[0-9]+'

	[[ $* != *' -a'* ]] || size=8388608
	if [[ $* =~ ' -n '([0-9]+) ]]; then
		count=${BASH_REMATCH[1]}
	else
		common+=(-n "$count")
	fi
	if [[ $* == *' -R'* ]]; then
		if [[ $address == *:* ]]; then
			[[ $("$1" --help || true) == *--ipv6-addr* ]] ||
				skip "this perftest cannot use rdma_cm over IPv6"
			common+=(--ipv6-addr)
		fi
		server=("${common[@]}" -d "$server_device")
		client=("${common[@]}" -d "$client_device" "$address")
		converse cm
	else
		server=("${common[@]}" -d "$server_device" -x "$server_gid")
		client=("${common[@]}" -d "$client_device" -x "$client_gid" "$host")
		converse tcp
	fi
	[[ ! $* =~ ' -q '([0-9]+) ]] || count="($count|$((count * BASH_REMATCH[1])))"
	# On a busy machine perftest can fail to time the CPU. It says so, and prints "inf".
	[[ $output != *'Correlation coefficient'* ]] || figure="($figure|inf)"
	check_match "the report" "$output" $'\n'" *$size +${count}[[:space:]]+$figure"
}

# drive CLIENT SERVER HOST ADDRESS PORT PROGRAM [OPTION...]
# An end is DEVICE,GID_INDEX,NAMESPACE, with no name for the present namespace.
# The server is HOST, in IPv4, to TCP, and ADDRESS to rdma_cm.
drive() {
	local client_device client_gid client_namespace server_device server_gid server_namespace
	local host=$3 address=$4 port=$5 server client output

	IFS=, read -r client_device client_gid client_namespace <<<"$1"
	IFS=, read -r server_device server_gid server_namespace <<<"$2"
	case $6 in
	*pingpong) run_pingpong "${@:6}" ;;
	rping) run_rping "${@:6}" ;;
	ucmatose | udaddy | rdma_server) run_cm_example "${@:6}" ;;
	*) run_perftest "${@:6}" ;;
	esac
}

# Skips a program that needs more than the adapter or its library has.
need_support() {
	case $SELFTEST_BACKEND:$* in
	mlx4:*' -N'* | mana:*' -N'*) skip "the library has no ibv_wr_*() interface" ;;
	bnxt:*' -N'*) (($(rdma_core_release) > 55)) || skip "libbnxt_re 44 has no ibv_wr_*()" ;;
	mana:*_ud_*) skip "the adapter has no ud" ;;
	mana:*atomic*) skip "the adapter has no atomics" ;;
	esac
}

end_of() {
	echo "st_$1,$(gid_of "$1"),$([[ $1 == a ]] || echo "$NETNS")"
}

# stock PATH PORT PROGRAM [OPTION...]: the first side of the path is the client.
stock() {
	local near=${1:0:1} far=${1:1:1} version=${1:2:1} words=("${@:3}")

	[[ $1 != *b* ]] || need_side_b
	need_support "${@:3}"
	case ${*:3} in
	*pingpong*) words+=(-c -r 16) ;;
	rping) words+=(-V -S 1500) ;;
	*' -a' | *' -q '*) words+=(-n 5) ;;
	esac
	# perftest takes on its peer's depth unchecked, and rxe's exceeds a ConnectX's.
	[[ $3 != ib_@(read|atomic)_* ]] || words+=(-o 16)
	drive "$(end_of "$near")" "$(end_of "$far")" "${ADDRESS[${far}4]}" \
		"${ADDRESS[$far$version]}" "$2" "${words[@]}"
}

# add_stock_case PATH VARIANT
add_stock_case() {
	local words

	# Most of a run is start-up and timing the CPU, one side after the other.
	# With -R, perftest's client races its server's second listen, and crashes
	# if a busy machine lets it win.
	lanes=1
	! is_full || [[ $2 == *' -R' ]] || lanes=3
	read -ra words <<<"$2"
	add_case "${2// /}.$1" stock "$1" $((next_port += 2)) "${words[@]}"
}

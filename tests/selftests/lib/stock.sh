# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Running Debian's example programs and perftest between two sides. The first
# side of a path is the client.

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
	local tables

	kill -0 "$1" 2>/dev/null || fail "the server ended early: $(<"$scratch/server")"
	if [[ $2 == cm ]]; then
		[[ $(rdma resource show cm_id) =~ LISTEN[^$'\n']*:$port ]]
	else
		tables=$(<"/proc/$1/net/tcp")$(<"/proc/$1/net/tcp6")
		[[ $tables =~ :$hex_port\ 0+:0000\ 0A ]]
	fi
}

# converse tcp|cm: runs the commands in "server" and "client".
converse() {
	local server_job hex_port status=0

	printf -v hex_port %04X "$port"
	spawn "$far" "$scratch/server" "${server[@]}"
	server_job=$!
	wait_for listening "$server_job" "$1"
	spawn "$near" "$scratch/client" "${client[@]}"
	wait $! && wait "$server_job" || status=$?

	output=$(<"$scratch/client")$'\n'$(<"$scratch/server")
	printf '%s\n' "client: ${client[*]}" "server: ${server[*]}" "$output"
	check_eq "the exit status" "$status" 0
}

gid_of() {
	gid_index "st_$1" "${ADDRESS[$1$version]}"
}

run_pingpong() {
	local common=("$@" -c -n 50 -r 16 -p "$port")

	server=("${common[@]}" -d "st_$far" -g "$(gid_of "$far")")
	client=("${common[@]}" -d "st_$near" -g "$(gid_of "$near")" "${ADDRESS[${far}4]}")
	converse tcp
	check_match "the output" "$output" '50 iters in.*50 iters in'
	# -c complains, but still exits with 0.
	[[ $output != *invalid* ]]
}

run_rping() {
	local common=(rping -V -C 10 -S 1500 -p "$port" -a "${ADDRESS[$far$version]}")

	server=("${common[@]}" -s)
	client=("${common[@]}" -c -v)
	converse cm
	check_eq "the number of pings" "$(grep -c '^ping data' "$scratch/client")" 10
}

run_perftest() {
	local common=("$@" -F -p "$port") count=20 size='[0-9]+' transport=tcp
	local target=${ADDRESS[${far}4]}

	[[ $* != *' -a' ]] || count=5 size=8388608
	[[ $* != *' -q '* ]] || count=5
	common+=(-n "$count")
	# perftest takes on its peer's depth unchecked, and rxe's exceeds a ConnectX's.
	[[ $1 != ib_@(read|atomic)_* ]] || common+=(-o 16)
	if [[ $* == *' -R' ]]; then
		transport=cm
		target=${ADDRESS[$far$version]}
		if ((version == 6)); then
			[[ $("$1" --help || true) == *--ipv6-addr* ]] ||
				skip "this perftest cannot use rdma_cm over IPv6"
			common+=(--ipv6-addr)
		fi
		server=("${common[@]}" -d "st_$far")
		client=("${common[@]}" -d "st_$near" "$target")
	else
		server=("${common[@]}" -d "st_$far" -x "$(gid_of "$far")")
		client=("${common[@]}" -d "st_$near" -x "$(gid_of "$near")" "$target")
	fi
	converse "$transport"
	[[ $* != *' -q '* ]] || count="($count|$((count * 16)))"
	# On a busy machine perftest can fail to time the CPU, and then prints "inf".
	check_match "the report" "$output" $'\n'" *$size +${count}[[:space:]]+([0-9]|inf)"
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

# stock PATH PORT PROGRAM [OPTION...]
stock() {
	local near=${1:0:1} far=${1:1:1} version=${1:2:1} port=$2 server client output

	[[ $1 != *b* ]] || need_side_b
	need_support "${@:3}"
	case $3 in
	*pingpong) run_pingpong "${@:3}" ;;
	rping) run_rping ;;
	*) run_perftest "${@:3}" ;;
	esac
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

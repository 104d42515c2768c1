# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The soak's network, and the programs on it. Each back end has a lane: a veth
# from the initial namespace to one of its own, with an adapter on each end.

# shellcheck source-path=SCRIPTDIR source=../../lib/net.sh
source "${BASH_SOURCE[0]%/*}/../../lib/net.sh"

readonly PROFILES=/sys/kernel/config/softrnic
readonly TIMINGS=(sampled late immediate) SWITCHES=(off on)
read -ra BACK_ENDS <<<"${SOAK_BACKENDS:-$SELFTEST_BACKEND}"
readonly WORKERS_PER_LANE=$((${#BACK_ENDS[@]} > 1 ? 2 : 3))

# lane_address LANE SIDE VERSION
lane_address() {
	local host=1

	[[ $2 == a ]] || host=2
	if (($3 == 4)); then
		echo "192.0.2.$((4 * $1 + host))"
	else
		echo "2001:db8:$(($1 + 1))::$host"
	fi
}

# in_lane LANE SIDE COMMAND...
in_lane() {
	if [[ $2 == a ]]; then
		"${@:3}"
	else
		nsenter --net="/run/netns/$NETNS$1" "${@:3}"
	fi
}

# add_random_adapter LANE SIDE. A profile that stayed would keep its module loaded.
add_random_adapter() {
	local back_end=${BACK_ENDS[$1]} name=$2$1 settings

	settings=("backend=$back_end" "timing=${TIMINGS[RANDOM % 3]}"
		"pci=${SWITCHES[RANDOM % 2]}" "ecn=${SWITCHES[RANDOM % 2]}")
	[[ $back_end == mlx4 ]] || settings+=(dmabuf=on)
	[[ -e /sys/module/softrnic_$back_end ]] || modprobe "softrnic_$back_end"
	mkdir "$PROFILES/st_$name"
	env printf '%s\n' "${settings[@]}" >"$PROFILES/st_$name/profile"
	in_lane "$1" "$2" rdma link add "st_$name" type "softrnic_$back_end" netdev "stnet_$name"
	rmdir "$PROFILES/st_$name"
	printf '# made %s\n' "${settings[@]:1:3}" >>"$scratch/traffic.$1"
}

mend_side() {
	local lane=$1 side=$2 name=$2$1 v4 v6

	v4=$(lane_address "$lane" "$side" 4)
	v6=$(lane_address "$lane" "$side" 6)
	# Below an MTU of 1280 the netdev has no IPv6 to configure.
	in_lane "$lane" "$side" ip -batch - <<-END
		link set lo up
		link set stnet_$name mtu 9000
		link set stnet_$name addrgenmode none up
		address replace $v4/30 dev stnet_$name
		address replace $v6/64 dev stnet_$name nodad
	END
	has_adapter "st_$name" || add_random_adapter "$lane" "$side"
	wait_for has_gid "st_$name" "$v4"
	wait_for has_gid "st_$name" "$v6"
}

# Makes whatever the lane lacks.
mend_lane() {
	[[ -e /run/netns/$NETNS$1 ]] || ip netns add "$NETNS$1"
	[[ -e /sys/class/net/stnet_a$1 ]] || ip link add "stnet_a$1" address "${MAC[a]}" \
		type veth peer name "stnet_b$1" address "${MAC[b]}" netns "$NETNS$1"
	mend_side "$1" a
	mend_side "$1" b
	wait_for grep -qx up "/sys/class/net/stnet_a$1/operstate"
	wait_for port_is "st_a$1" ACTIVE
	wait_for port_is "st_b$1" ACTIVE
	# Fixed neighbours, so that a mended lane works at once.
	fix_neighbours "$1" a b
	fix_neighbours "$1" b a
}

fix_neighbours() {
	in_lane "$1" "$2" ip -batch - <<-END
		neighbour replace $(lane_address "$1" "$3" 4) lladdr ${MAC[$3]} dev stnet_$2$1
		neighbour replace $(lane_address "$1" "$3" 6) lladdr ${MAC[$3]} dev stnet_$2$1
	END
}

await_lane_gone() {
	wait_for not has_adapter "st_a$1"
	wait_for not has_adapter "st_b$1"
	wait_for not test -e "/sys/class/net/stnet_a$1"
}

remove_lane() {
	[[ ! -e /sys/class/net/stnet_a$1 ]] || ip link delete "stnet_a$1"
	[[ ! -e /run/netns/$NETNS$1 ]] || ip netns delete "$NETNS$1"
	await_lane_gone "$1"
}

# A lane's file has a byte for each start and end of a disturbance. While their
# number is odd, no program starts; if it changes, a program may fail.
mark_lane() {
	printf x >>"$scratch/epoch.$1"
}

epoch_of() {
	read -r epoch <"$scratch/epoch.$1" || true
	epoch=${#epoch}
}

run_worker() {
	local lane=$1 output=$2 sides=(ab ba aa bb) tool=churn ends=() prefix=() path version side

	path=${sides[RANDOM % 4]}
	version=$((RANDOM % 2 * 2 + 4))
	[[ ${BACK_ENDS[lane]} != mlx5 ]] || ((RANDOM % 2)) || tool=devx_churn
	((RANDOM % 6)) || tool=reconnect
	((RANDOM % 6)) || prefix=(softrnic sanitize
		--suppressions "$SELFTEST_DIR/steady/lib/churn.supp" --)
	for side in "${path:0:1}" "${path:1:1}"; do
		ends+=("st_$side$lane,$(lane_address "$lane" "$side" "$version")")
	done
	echo "# made ${prefix[1]:+sanitized-}$tool on ${ends[*]}" >"$output"
	# The disturbances go first, or there would be few of them. timeout makes a process group.
	timeout 1h nice -n 15 env "NETNS_st_a$lane=/proc/$$/ns/net" \
		"NETNS_st_b$lane=/run/netns/$NETNS$lane" "${prefix[@]}" \
		"$SELFTEST_BIN/steady/tools/$tool" --seed "$RANDOM" "${ends[@]}" >>"$output" 2>&1 &
	echo $! >"$output.pid"
	wait $!
}

# keep_working LANE NUMBER SEED: until the file "stop" appears.
keep_working() {
	local output=$scratch/worker.$1.$2 epoch began status text

	RANDOM=$3
	until [[ -e $scratch/stop ]]; do
		epoch_of "$1"
		began=$epoch status=0
		((began % 2 == 0)) || { sleep 0.3 && continue; }
		run_worker "$1" "$output" 2>/dev/null || status=$?
		: >"$output.pid"
		epoch_of "$1"
		text=$(<"$output")
		echo "$text" >>"$scratch/traffic.$1"
		if [[ $text =~ broken:|time\ limit|Segmentation|Bus\ error|Aborted ]] ||
			((status && epoch == began)); then
			figures "on ${BACK_ENDS[$1]}: $text"$'\nafter:\n'"$(tail -n 3 "$scratch/done")"
			: >"$scratch/failed"
		fi
	done
}

# kill_worker LANE NUMBER
kill_worker() {
	local pid

	! read -r pid <"$scratch/worker.$1.$2.pid" || kill -KILL -- "-$pid" || true
} 2>/dev/null

kill_workers() {
	local number

	for ((number = 0; number < WORKERS_PER_LANE; number++)); do
		kill_worker "$1" "$number"
	done
}

# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What the scenarios share. They change the system that they run on, so only
# "make test-install" runs them: a stage at a time, in a chroot or booted.
# OLD and NEW, in the chroot, are the releases of two kernels.

export PATH=/run/bin:/usr/lib/ccache:/usr/local/bin:/usr/sbin:/usr/bin
export LC_ALL=C.UTF-8 HOME=/root
PAGES=/opt/tests/pages
CLONE=/home/user/softrnic
ORIGIN=/tmp/origin
count=0

# Each command of a case must succeed.
check()
{
	local result=ok start=$SECONDS status

	(set -e -o pipefail -x; "$1") </dev/null >/tmp/log 2>&1
	status=$?
	if [ $status != 0 ]; then
		tail -n 60 /tmp/log | sed 's/^/#| /'
		result="not ok"
	fi
	echo "$result $((++count)) $1 # $((SECONDS - start)) s"
}

# Bring the tests in, and let uname name the system's kernel, not the host's.
enter_chroot()
{
	mkdir -p $PAGES /run/bin
	cp /mnt/src/tests/install/* /opt/tests
	cp /mnt/src/README.md /mnt/src/action.yml /mnt/src/Documentation/* $PAGES
	cat >/run/bin/uname <<-EOF
	#!/bin/sh
	[ "\$*" = -r ] && echo $OLD || exec /usr/bin/uname "\$@"
	EOF
	chmod +x /run/bin/uname
}

run_stage()
{
	[ -z "${OLD-}" ] || enter_chroot
	echo "KTAP version 1"
	"stage_$1"
	echo "1..$count"
}

# has TEXT COMMAND...: it succeeds, and prints this.
has()
{
	"${@:2}" 2>&1 | tee /tmp/output
	grep -qF -- "$1" /tmp/output
}

# refused TEXT COMMAND...: it fails, and prints this.
refused()
{
	if "${@:2}" 2>&1 | tee /tmp/output; then
		return 1
	fi
	grep -qF -- "$1" /tmp/output
}

# Run standard input as the user, in the clone if there is one. An emulated
# CPU needs longer than the manual's "sleep 1" to start a server.
as_user()
{
	local folder=$CLONE commands

	commands=$(cat)
	[ -n "$commands" ] || return
	[ -d $folder ] || folder=/home/user
	setpriv --reuid=user --regid=user --init-groups env -C $folder \
		HOME=/home/user PATH="${PATH/:\/usr\/sbin/}" MAKEFLAGS="-j$(nproc)" \
		RUNNER_TEMP=/home/user/runner SOFTRNIC_URL=file://$ORIGIN \
		bash -exc "sleep() { command sleep 4; }; $commands" </dev/null
}

# block PAGE TEXT: the page's first block of commands that has the text.
block()
{
	awk -v RS= -v text="$2" '/^    / && index($0, text) { print; exit }' \
		"$PAGES/$1"
}

follow()
{
	block "$@" | as_user
}

# The commands of the workflow's first step of that name.
follow_step()
{
	awk -v RS= -v name="- name: $1\n" 'index($0, name) { print; exit }' \
		$PAGES/github-workflow.yml | sed -n 's/^ \{10\}//p' | as_user
}

# The same for the action. Its steps are indented less.
follow_action()
{
	awk -v RS= -v name="- name: $1\n" 'index($0, name) { print; exit }' \
		$PAGES/action.yml | sed -n '/run: |/,$s/^ \{8\}//p' | as_user
}

# Of the working tree, so that what is not yet committed is tested too.
git_clone_works()
{
	mkdir $ORIGIN
	tar -C /mnt/src -c --exclude=.git --exclude=./build . | tar -C $ORIGIN -x
	chown -R user: $ORIGIN
	as_user <<-EOF
	cd $ORIGIN
	git init -q
	git add .
	git -c user.name=test -c user.email=test@localhost commit -qm test
	git clone -q file://$ORIGIN $CLONE
	EOF
}

remove_checkouts()
{
	rm -rf $CLONE $ORIGIN /home/user/runner
}

# The kernel would load all the modules, which are signed and were built for it.
has_modules()
{
	local module modules

	modules=$(sed -n 's/^obj-m += \(.*\)\.o$/\1/p' /mnt/src/drivers/{core,hw/*}/Kbuild)
	for module in $modules; do
		has "$1 " modinfo -k "$1" -F vermagic "$module"
		has DKMS modinfo -k "$1" -F signer "$module"
	done
	has softrnic_mlx5.ko modprobe -S "$1" --show-depends rdma-link-softrnic_mlx5
}

the_man_page_has_every_command_and_option()
{
	local name option

	MANWIDTH=200 man --warnings softrnic >/tmp/page 2>/tmp/warnings
	diff /dev/null /tmp/warnings
	softrnic --help | sed -n 's/^    \([a-z]\+\) .*/\1/p' >/tmp/commands
	grep -x up /tmp/commands
	while read -r name; do
		grep "^ *$name\b" /tmp/page
		for option in $(softrnic "$name" --help |
				sed -n '/^options/,/^$/p' | grep -o -- '--[a-z-]*'); do
			grep -qF -- "$option" /tmp/page
		done
	done </tmp/commands
}

completion_is_installed()
{
	# shellcheck disable=SC2016 # for the inner shell
	has restore bash -c '. $(ls /usr{,/local}/share/bash-completion/completions/softrnic)
		COMP_WORDS=(softrnic re) COMP_CWORD=1; _softrnic softrnic re; echo $COMPREPLY'
}

nothing_is_left()
{
	find / -xdev \( -path /opt/tests -o -path /home -o -path /tmp \) -prune \
		-o -iname '*softrnic*' -print | diff /dev/null -
	{ grep -il softrnic /lib/modules/*/modules.* /var/lib/dpkg/status || :; } |
		diff /dev/null -
}

# The rest needs a booted system.

set_up_eth0()
{
	# udev may still be loading its driver.
	timeout 60 sh -c 'until [ -e /sys/class/net/eth0 ]; do sleep 1; done'
	ip link set eth0 up
	ip address add 192.0.2.1/24 dev eth0
}

up_and_rping_work()
{
	[ ! -e $CLONE ]
	has rdma-ping-2 follow install.md rping
	softrnic down
}

# Name, GUID, back end and capabilities.
describe()
{
	local name

	for name; do
		grep -H . "/sys/class/infiniband/$name"/{node_guid,board_id} \
			"/sys/kernel/debug/softrnic/$name/caps"
	done
}

# secure_boot_is_explained CHECK-SIGNING VALUE FILE: once the file has the value.
secure_boot_is_explained()
{
	local sentence="run 'sudo mokutil --import /var/lib/dkms/mok.pub', reboot"

	follow install.md 'modprobe -r'
	[ ! -e /sys/module/softrnic ]
	"$1" 2>&1 | diff /dev/null -
	echo "$2" >"$3"
	refused "$sentence" softrnic up
	has "$sentence" "$1"
	[ -f /var/lib/dkms/mok.pub ]
}

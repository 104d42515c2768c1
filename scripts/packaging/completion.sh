# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Completion for bash. Subcommands and options come from the command's own help.

# _softrnic_words COMMAND...: the options and subcommands that it lists.
_softrnic_words()
{
	"$@" --help 2>/dev/null | sed -n '/^examples:/q
		s/^  \(-[a-z]\( [A-Z]*\)\?, \)\?\(--[a-z-]*\).*/\3/p
		s/^    \([a-z]\+\)\(  .*\)\?$/\1/p'
}

_softrnic_adapters()
{
	grep -ls ^softrnic_ /sys/class/infiniband/*/board_id | cut -d/ -f5
}

_softrnic_backends()
{
	grep -so 'rdma-link-softrnic_[a-z0-9_]*' "/lib/modules/$(uname -r)/modules.alias" |
		cut -d_ -f2-
}

_softrnic_candidates()
{
	local command=("${COMP_WORDS[@]:0:COMP_CWORD}") depth=2

	[[ ${command[1]-} != fault ]] || depth=3
	if [[ $2 == --netdev ]]; then
		command ls /sys/class/net
	elif [[ " ${command[*]} " == *" -- "* ]]; then
		[[ $2 != -- ]] || compgen -c -- "$1"
	elif [[ $1 == -* ]]; then
		_softrnic_words "${command[@]:0:depth}"
	elif ((COMP_CWORD < depth)); then
		_softrnic_words "${command[@]}" | grep -v ^-
	else
		case ${command[1]}:$((COMP_CWORD - depth)) in
		up:0) _softrnic_backends ;;
		exec:0) command ls /run/softrnic/nodes 2>/dev/null ;;
		down:* | log:0 | caps:0 | collect:0 | fault:0) _softrnic_adapters ;;
		esac
	fi
}

# compgen -W would expand an adapter's name as shell code.
_softrnic()
{
	local word

	COMPREPLY=()
	while read -r word; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done < <(_softrnic_candidates "$2" "$3")
}

complete -o default -F _softrnic softrnic

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for pmcgate. Commands and options come from its own help, so they cannot go stale.

_pmcgate() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword choices i
	_init_completion || return

	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	if ((cword == 1)); then
		choices=$("$1" --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')
	elif [[ $prev == --per ]]; then
		choices='node socket controller channel core step'
	elif [[ $cur == -* ]]; then
		choices=$(_parse_help "$1" "${words[1]} --help")
	elif [[ ${words[1]} == revoke ]]; then
		choices=$(compgen -u)
	else
		_filedir
		return
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
}

complete -F _pmcgate pmcgate

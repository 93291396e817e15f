#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The command line, which needs no device.
# shellcheck disable=SC2154 # bats sets stderr
load ../tool/helpers
load ../tool/results

COMMANDS=(watch run report export list read write check verify status revoke reclaim)

# refused MESSAGE ARGUMENT...
refused() {
	run --separate-stderr pmcgate "${@:2}"
	assert_failure 125
	assert_output ''
	assert_stderr --partial "$1"
}

@test "every command has help with examples, and every option is in the man page" {
	local command option
	groff -man -Tascii -P-cbou -ww -rLL=200n "$TOP/userspace/man/pmcgate.1" >page 2>warnings
	assert_equal "$(<warnings)" ''
	for command in "${COMMANDS[@]}"; do
		pmcgate --help | grep -q "^  $command "
		grep -q "pmcgate $command" page
		run pmcgate "$command" --help
		assert_line --regexp "^  .*pmcgate $command"
		while read -r option; do
			grep -qw -- "$option" page || fail "$option is not in the man page"
		done < <(grep -oP '^ +(-., )?\K--[a-z]+' <<<"$output")
	done
}

@test "the version is the library's" {
	assert_equal "$(pmcgate --version | head -n 1)" "pmcgate $(grep -oP 'PMCGATE_VERSION "\K[^"]+' "$TOP/uapi/linux/pmcgate.h")"
}

@test "an interval needs a unit and a sane length" {
	refused "'5' needs a unit: 5s or 5ms" watch -I 5
	refused 'not between 1ms and 24h' watch -I 0s
	refused 'not between 1ms and 24h' watch -I 25h
	refused "'1,5s' is not an interval" watch -I 1,5s
	refused "'-1s' is not an interval" watch -I -1s
}

@test "bad usage names the word and what would be accepted" {
	refused "'wacth' is not a command" wacth
	refused "not 'dimm'" watch --per dimm
	refused "above 0, not '0'" watch -n 0
	refused "'3-1' is not a list" read -p 3-1 PMC0
	refused 'not both' watch --csv --json
	refused "no argument like '5'" watch 5
	refused "see 'pmcgate watch --help'" watch --plot x.svg
	refused 'dram-reads-local' watch --per core
	refused 'needs a command' run --csv
	refused 'after -- a command' write 0x189=1
	refused 'needs --textfile' export
}

@test "text that cannot be written is an error" {
	run -125 sh -c 'pmcgate --help >/dev/full'
	assert_output --partial 'No space left on device'
}

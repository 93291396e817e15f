#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# flops, flops-dp and flops-sp on each CPU, wherever an event works.
# bats file_tags=once
load flops

# count EVENTS [OPTION...]: runs the mix under "pmcgate run" for $MS, and leaves its lines in out.json.
count() {
	guest pmcgate run -o out.json -e "$@" -- flop-load "-,${MS:-20},0,$MIX"
}

# exact EVENT [REGEX]: the event has exactly the FLOPs of those sorts.
exact() {
	assert_equal "$1 $(figure out.json "$1")" "$1 $(flops_in "$MACHINE" "$MIX" "${2-}") ${STATUS:-ok}"
}

on() {
	MACHINE=$1 MIX=$(mix "$1" 1e8)
	boot "$1" cpus=2 sockets=1 dies=1 "${@:2}"
}

each_precision_is_exact() {
	count flops-dp
	exact flops-dp ' dp'
	count flops-sp
	exact flops-sp ' sp'
}

@test "Sapphire Rapids weighs each width, for a command, for CPUs and in regions" {
	on spr
	count flops
	exact flops
	exact vector-flops vector
	assert_near "$(figure out.json vector-share)" "$(jq -n "$(flops_in spr "$MIX" vector) / $(flops_in spr "$MIX")")" 0.01 ok
	refute grep -q '"r[0-9a-f]*"' out.json

	# All three fit its eight counters.
	for scope in '' '-p 0-1'; do
		# shellcheck disable=SC2086 # an option, or none
		count flops,flops-dp,flops-sp $scope
		exact flops
		exact flops-dp ' dp'
		exact flops-sp ' sp'
		exact vector-flops-dp 'dp vector'
	done
	count FLOPS-DP:u
	exact FLOPS-DP:u ' dp'

	run guest -e PMCGATE_EVENTS=flops-dp flop-load "solve,20,0,$MIX"
	assert_line --regexp "^  flops-dp +$(flops_in spr "$MIX" ' dp')\$"
	assert_line --regexp '^  vector-share-dp +0\.9[0-9][0-9]$'
	run guest pmcgate list --events flops-
	assert_line --regexp '^flops-sp +Floating-point operations in single precision$'
}

@test "Zen 5 counts FLOPs on pairs of counters, beside the watchdog and other events" {
	on zen5
	guest pmcgate run -o out.json -p 1 -e r1f03 -- modelctl events 1 0x1f03 6400
	assert_equal "$(figure out.json r1f03)" '6400 ok'

	count flops
	exact flops
	count flops-dp
	exact flops-dp ' dp'
	exact vector-flops-dp 'dp vector'
	count flops-sp -p 0-1
	exact flops-sp ' sp'
	# The three that come first have to make room for the pair.
	count cycles,instructions,rc4,flops -p 0-1
	exact flops
	assert_equal "$(figure out.json rc4)" '0 ok'
	run -125 guest pmcgate watch -n 1 -e flops-dp,flops-sp
	assert_output --partial "takes 2 events on this CPU"
}

# bats test_tags=slow
@test "Broadwell counts all FLOPs on its four counters" {
	on bdx
	count flops
	exact flops
	each_precision_is_exact
}

# bats test_tags=slow
@test "Skylake-SP has an estimate only when its five events take turns on four counters" {
	on skx
	each_precision_is_exact
	MS=2000 count flops
	assert_near "$(figure out.json flops)" "$(flops_in skx "$MIX")" 15 estimate

	on skx counters=8
	count flops
	exact flops
}

# bats test_tags=slow
@test "Ice Lake, Granite Rapids, Sierra Forest and Zen 1 count each precision" {
	for machine in icx gnr srf zen1; do
		on $machine
		count flops
		exact flops
		each_precision_is_exact
	done
}

# bats test_tags=slow
@test "Zen 2 to 4 have only flops, and say so" {
	for machine in zen2 zen3 zen4; do
		on $machine
		run count flops,flops-dp
		assert_output --partial "this CPU's events do not tell double from single precision; use 'flops'"
		exact flops
		assert_equal "$(figure out.json flops-dp)" 'null uncounted'
		assert_equal "$(figure out.json vector-share)" ''
		guest pmcgate list --events flops >listed
		refute grep -q '^flops-dp' listed
	done
}

# bats test_tags=slow
@test "Sandy Bridge and Ivy Bridge overcount, so theirs is an estimate" {
	for machine in snb-ep ivb-ep; do
		on $machine
		STATUS=estimate each_precision_is_exact
	done
}

# bats test_tags=slow
@test "Haswell refuses, and says why" {
	on hsx
	run -125 guest pmcgate watch -n 1 -e flops
	assert_output --partial 'Haswell has no events for them'
	run guest -e PMCGATE_EVENTS=flops-dp flop-load solve,1,0
	assert_line --regexp '^  flops-dp +uncounted .*Haswell has no events for them'
	run -125 guest pmcgate roofline -- touch ran
	assert_output --partial 'Haswell has no events for them'
	assert [ ! -e ran ]
}

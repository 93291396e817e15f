#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A server with the uncore of a real PCI listing.
load records

@test "traffic is ok and exact on each channel and check passes, however functions that are no channel behave" {
	local leftovers fault
	boot -n "$RECORD" memory=512
	if [[ $(record_key hidden) ]]; then
		load_module
		run -125 guest pmcgate check --quiet
		assert_output --partial 'counters are hidden'
		return
	fi
	leftovers=$(record_key unpopulated)
	for fault in none ${leftovers:+all-ones ignores-writes}; do
		leftovers_are_left_out "$fault" "$leftovers"
	done
}

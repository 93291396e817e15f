#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The likeness of a node that sent a bundle.
load records

@test "check finds what it found on the node, but for versions and the number of CPUs" {
	local same='select(.part | IN("CPU", "DRAM", "boxes")) | [.part, .verdict, .text]'
	boot "$RECORD" memory=512
	run guest pmcgate check --json
	assert_equal "$(jq -c "$same" <<<"$output")" "$(jq -c ".findings[] | $same" "$RECORD")"
}

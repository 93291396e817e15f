#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# libFuzzer, with AddressSanitizer, on the tool's parsers.
# shellcheck disable=SC2154 # bats sets stderr
load ../tool/helpers
load ../tool/results

fuzz() {
	local seed
	mkdir corpus
	cp "$BATS_TEST_DIRNAME"/samples/* corpus
	for seed in run regions; do
		"$BATS_TEST_DIRNAME/jobs.py" write "$seed" 1 2 "$seed"
		cp "$seed/n0.json" "corpus/$seed"
	done
	sed 's/"final":true/"final":false/' corpus/regions >corpus/unended
	gzip -kn corpus/run
	for seed in 0-3,8 0x186-0x189 PMC0-PMC3 1.5s 100ms 0x4100c0 'r[1-2]n[01-03,7],login'; do
		printf %s "$seed" >"corpus/$seed"
	done
	run fuzz-parsers -seed=1 -runs="$1" -close_fd_mask=3 -timeout=60 -verbosity=0 -print_final_stats=1 corpus
	assert_success
	assert_line "stat::number_of_executed_units: $1"
}

@test "the parsers survive 10,000 inputs" {
	fuzz 10000
}

# bats test_tags=slow
@test "the parsers survive 300,000 inputs" {
	fuzz 300000
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Each folder of released/ holds files that commit 440274e wrote, and NAME.report what it made of them.
load ../tool/helpers

reports() {
	local options
	for options in '' --csv --json '--regions --csv' '--per socket'; do
		echo "\$ pmcgate report ${options:+$options }$1"
		# shellcheck disable=SC2086 # several words
		pmcgate report $options "$1" 2>/dev/null && echo 'exit 0' || echo "exit $?"
	done
}

@test "stored results give the reports that they gave when they were written" {
	cp -r "$BATS_TEST_DIRNAME"/released/* .
	for kind in run interval regions killed events; do
		reports $kind | diff $kind.report -
	done
}

@test "they give the same reports beside joined, reordered, reformatted and compressed copies" {
	cp -r "$BATS_TEST_DIRNAME"/released/* .
	for kind in run interval regions killed events; do
		cat $kind/*.json | tac | gzip >all.gz
		jq -S . $kind/*.json >pretty
		mv all.gz $kind
		[[ $kind != regions ]] || mv pretty $kind
		reports $kind | diff $kind.report -
	done
}

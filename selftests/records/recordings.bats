#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The traffic and the clock stops of a real run.
# shellcheck disable=SC2016 # awk programs and guest scripts
load records

setup_file() {
	boot "$RECORD" memory=512
}

before_each() {
	cp "$RECORD" recording.csv
}

# recorded FIRST LAST: the bytes read and written between two samples.
recorded() {
	gawk -M -F, -v first="$1" -v last="$2" '
		NR > 1 && NF > 1 && $1 >= first && $1 <= last {
			for (i = 5; i <= 6; i++) {
				if (($3, $4, i) in before)
					sum[i] += ($i - before[$3, $4, i] + 2^48) % 2^48
				before[$3, $4, i] = $i + 0
			}
		}
		END { print 64 * sum[5], 64 * sum[6] }' recording.csv
}

# Besides a run around the whole, one that samples twice a second must never lose its status.
@test "the whole recording is ok and exact, with its clock stops" {
	measure node pmcgate run --csv -I 500ms -o samples -- replay recording.csv
	assert_equal "$(reported)" "$(recorded 0 1000000000)"
	assert_equal "$(tail -n +2 samples | cut -d, -f9 | sort -u)" ok
	if [[ $RECORD == */skx-stream.csv ]]; then
		assert_equal "$(reported)" '3967184303232 2608560525248'
		assert_equal "$(cut -d' ' -f1-4 ordered)" $'sample 55: socket 0\nsample 55: socket 1'
	fi
}

@test "samples 19 to 51 alone are ok and exact" {
	measure node replay recording.csv 19 51
	assert_equal "$(reported)" "$(recorded 19 51)"
	# The lines that the recording's author counted.
	[[ $RECORD != */skx-stream.csv ]] ||
		assert_equal "$(reported)" "$((64 * 58598006789)) $((64 * 38486317102))"
}

@test "a freeze under the recorded load is disturbed" {
	measure socket sh -ec 'replay recording.csv 19 23 &
		sleep 1; modelctl freeze-socket 0; sleep 0.1; modelctl unfreeze-socket 0; wait'
	assert_equal "$(reported | head -n 1)" '0 disturbed'
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate report on a job's files as users keep them: nothing counts twice, and no loss goes unnamed.
# shellcheck disable=SC2154 # bats sets stderr
load ../tool/helpers

# job DIRECTORY NODES RANKS_PER_NODE run|regions. With 2 or more ranks, n0 reads 46080 bytes and n1 76800.
job() {
	"$BATS_TEST_DIRNAME/jobs.py" write "$@"
}

# edit FILTER FILE...
edit() {
	local file
	for file in "${@:2}"; do
		jq -c "$1" "$file" >edited
		mv edited "$file"
	done
}

nodes() {
	pmcgate report --json "$@" | jq -r 'select(.type == "node") | [.step, .host, .read_bytes, .status | values] | join(" ")' | paste -sd ,
}

# Calls, bytes and instructions of one region, each row with its status.
solve() {
	pmcgate report --json "$@" | jq -r 'select(.region == "solve") | [.step, .calls, .read_bytes, .value, .status | values] | join(" ")' | paste -sd ,
}

WHOLE_NODES='n0 46080 ok,n1 76800 ok'
WHOLE_SOLVE='40 12800 ok,40040 ok'

@test "a record counts once, however many files hold it" {
	job out 2 2 regions
	cat out/*.json >all.json
	jq -S . out/n1.json >pretty.json
	mv all.json pretty.json out
	assert_equal "$(solve out)" "$WHOLE_SOLVE"
}

@test "a copy that was taken while the program ran gives way to what it wrote later" {
	job out 2 2 regions
	jq -c '.final = false | .partial = true | .save = 0 | .calls = 3' out/n1.json >early.json
	assert_equal "$(solve early.json out) $(solve out early.json)" "$WHOLE_SOLVE $WHOLE_SOLVE"
	assert_equal "$(solve early.json out/n0.json)" '26 12800 partial,40040 partial'
}

@test "regions that lack a rank or a line are partial, and the rank is named" {
	job out 2 2 regions
	edit 'select(.rank != 2)' out/n1.json
	assert_equal "$(solve out)" '30 12800 partial,30030 partial'
	run -0 pmcgate report out
	assert_line --regexp '^regions +partial +no results of rank 2$'
	edit 'del(.dram)' out/*
	assert_equal "$(solve out)" '30 partial,30030 partial'

	job out 2 2 regions
	edit 'select(.rank != 3 or .region != "solve")' out/n1.json
	run -0 --separate-stderr pmcgate report --csv out
	assert_line --regexp '^solve,2,3,30,.*,partial$'
	assert_stderr 'pmcgate: regions: n1: rank 3 has lines that are missing'
}

@test "a rank that says it had no regions is not missing" {
	job out 2 2 regions
	edit 'if .rank == 2 then {format, type: "no_regions", host, job, step, rank, ranks, pid} else . end' out/n1.json
	assert_equal "$(solve out)" '30 12800 ok,30030 ok'
}

@test "a run that lacks a rank makes that rank's node partial, or every node if that is not known" {
	job out 2 2 run
	edit 'select(.rank != 3)' out/n1.json
	assert_equal "$(nodes out)" 'n0 46080 ok,n1 63360 partial'
	run -0 pmcgate report out
	assert_line --regexp '^n1 +partial +step 77.0: no results of rank 3$'
	edit 'del(.node_ranks, .slurm_nodes)' out/*
	assert_equal "$(nodes out)" 'n0 46080 partial,n1 63360 partial'
}

@test "a node that has no file and that no list names makes the sum partial" {
	job out 2 2 run
	edit 'del(.slurm_nodes)' out/n0.json
	run -0 pmcgate report out/n0.json
	assert_line --regexp '^the sum +partial +no results of ranks 2-3$'
}

@test "two jobs are refused by name, and --per step shows them apart" {
	job a 2 2 run
	job b 1 2 run
	edit '.job = "78"' b/*
	run -125 pmcgate report a b
	assert_output --regexp '^pmcgate: these are results of two jobs: job 77 \(a/n..json\) and job 78 \(b/n0.json\)'
	assert_equal "$(pmcgate report --csv --per step a b | cut -d, -f 3,7,9- | xargs)" \
		'host,read_bytes,status,job,step n0,46080,ok,77,0 n1,76800,ok,77,0 n0,46080,ok,78,0'
}

@test "outside a job, runs that follow each other are refused, and runs that overlap are joined" {
	job a 1 2 run
	edit '.job = null | .rank = null | del(.step, .ranks, .node_ranks)' a/n0.json
	assert_equal "$(nodes a)" 'n0 46080 ok'
	jq -c '.pid += 10 | .started_unix_ns += 1e12 | .time_ns += 1e12' a/n0.json >b.json
	run -125 pmcgate report a b.json
	assert_output --regexp 'two runs, one after the other: a/n0.json .* and b.json'
}

@test "the regions of two steps are shown apart, and a rank that ran twice in one step is refused" {
	job a 2 2 regions
	job b 1 1 regions
	edit '.step = "1"' b/*
	assert_equal "$(solve a b)" '0 40 12800 ok,1 10 6400 ok,0 40040 ok,1 10010 ok'
	jq -c 'select(.rank == 3) | .pid = 9 | .run = "9"' a/n1.json >again.json
	run -125 pmcgate report a again.json
	assert_line --partial "again.json:1: region 'setup' has lines of two runs"
}

@test "files are read through gzip, also joined to others, and one that is cut or corrupt is partial" {
	job out 2 2 run
	gzip out/n1.json
	assert_equal "$(nodes out 2>&1)" "$WHOLE_NODES"
	assert_equal "$(cat out/n1.json.gz out/n1.json.gz out/n0.json | nodes - 2>&1)" "$WHOLE_NODES"
	truncate -s -4 out/n1.json.gz
	assert_equal "$(nodes out)" 'n0 46080 ok,n1 76800 partial'
	printf 1234 >>out/n1.json.gz
	run -125 pmcgate report out
	assert_line --regexp '^pmcgate: out/n1.json.gz:5: the compressed data is damaged'
}

@test "banners, a program's output and the labels of launchers change nothing" {
	job out 2 2 run
	for label in ' 12: ' '[1,0]<stdout>:' '[3] ' 'n1: ' 'progress 50% {a}'; do
		(echo '[Lmod] loading {gcc/12}'; sed "s/^/$label/; 2a residual: 1e-9" out/*; printf 'done') >log
		assert_equal "$(nodes log 2>&1)" "$WHOLE_NODES"
	done
	jq -s . out/* >array.json
	assert_equal "$(nodes array.json 2>&1)" "$WHOLE_NODES"
}

@test "lines that span the reader's buffers are read, also compressed or as one long line" {
	job out 100 40 run
	expected=$(nodes out)
	assert_equal "$(grep -o ' ok' <<<"$expected" | wc -l)" 100
	assert_equal "$(cat out/* | gzip -1 | nodes - 2>&1)" "$expected"
	assert_equal "$(cat out/* | tr -d '\n' | nodes - 2>&1)" "$expected"
	assert_equal "$(jq . out/* | nodes - 2>&1)" "$expected"
}

@test "a file that is passed over is named, and counts against what it may belong to" {
	job out 12 2 run
	passed_over() {
		printf '%b' "$2" >"out/$1"
		run -0 --separate-stderr pmcgate report --csv out
		assert_stderr --partial "out/$1:1: "
		assert_equal "$1: $(grep partial <<<"$output" | cut -d, -f 3 | xargs)" "$1: $3"
		rm "out/$1"
	}
	passed_over job.sh '#!/bin/sh\nsrun app\n' ''
	passed_over a.out '\177ELF\0' ''
	passed_over n1.5.json '' n1
	passed_over n10.json.xz '\3757zXZ\0' n10
	passed_over n11.txt 'place  total MB/s\n' n11
	passed_over n12.json '' ''
	assert_stderr --partial 'nodes may be lacking: out/n12.json is empty'
	passed_over all.tar.zst '(\265/\375\0' "$(echo n{0..11})"

	job regions 2 2 regions
	echo 'Segmentation fault' >regions/n7.json
	assert_equal "$(solve regions)" '40 12800 partial,40040 partial'
}

@test "an earlier report and its plot among the results change nothing" {
	job out 2 2 run
	pmcgate report --json --plot out/job.svg out >out/report.json
	pmcgate report out >out/report.txt
	assert_equal "$(nodes out)" "$WHOLE_NODES"
}

@test "a plot of 10,000 nodes shows their spread, in a small file" {
	job out 10000 1 run
	pmcgate report --plot job.svg out >/dev/null
	run xmllint --xpath '//*[local-name() = "text"]/text()' job.svg
	assert_line 'median of 10000'
	assert_line 'minimum to maximum'
	assert [ "$(stat -c %s job.svg)" -lt 150000 ]
}

# Both outcomes must occur, or the test would prove little.
check_seeds() {
	run "$BATS_TEST_DIRNAME/jobs.py" check "$@"
	assert_success
	assert_line --regexp '^true [1-9]'
	assert_line --regexp '^flagged [1-9]'
}

@test "whatever is done to a job's files, the report is true or flagged" {
	check_seeds 1 150
}

# bats test_tags=slow
@test "10,000 more seeds give reports that are true or flagged" {
	check_seeds 1001 11000
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The roofline, summed events and imbalance in pmcgate report, on made-up results; and the peak kernels.
load ../tool/helpers

# Every line is of rank $RANK (default 0) of $RANKS on $HOST, in a job. A node reaches 100 GB/s and 1000 GFLOP/s.
numbered() {
	jq -cs --argjson rank "${RANK:-0}" --argjson ranks "${RANKS:-1}" --arg host "${HOST:-n1}" '
		length as $lines | to_entries[] | {format: 1, host: $host, job: "7", step: "0", rank: $rank, ranks: $ranks,
		pid: (100 + $rank), started_unix_ns: 1700000000000000000, line: .key, lines: $lines, final: true} + .value' |
		sed 's/1\.7e+18/1700000000000000000/g'
}

peak() {
	jq -nc --arg host "${HOST:-n1}" --argjson cpus "${1:-4}" '{format: 1, type: "peak", host: $host, cpus: $cpus, cores: $cpus,
		bytes_per_s: (25e9 * $cpus), flops_dp_per_s: (250e9 * $cpus), flops_sp_per_s: (500e9 * $cpus), status: "ok"}'
}

# region NAME BYTES FLOPS [JQ]: one second in one thread that had the node.
region() {
	jq -nc --arg name "$1" --argjson bytes "$2" --argjson flops "$3" '{type: "region", region: $name, calls: 1, threads: 1,
		elapsed_ns: 1e9, dram: {load_id: "1", start_ns: 1, time_ns: 1000000001, interval_ns: 1e9, read_bytes: $bytes,
		write_bytes: 0, total_bytes: $bytes, status: "ok"}, events: {flops: {value: $flops, status: "ok"}},
		per_thread: {slowest: 9, least_ns: 1e9, sum_ns: 1e9, least_calls: 1, most_calls: 1},
		load: {counted_ns: 1e9, busy_ns: 1e9}} | '"${4:-.}"
}

# command_run BYTES FLOPS BUSY-CPUS [PEAK-CPUS...]: a second of `run -e flops,dram`, on the CPU of its rank.
command_run() {
	local cpus
	{
		jq -nc --argjson bytes "$1" --argjson flops "$2" --argjson busy "$3" '{time_ns: 1.7e18, interval_ns: 1e9} + (
			{type: "dram", socket: 0, controller: null, channel: null, read_bytes: $bytes, write_bytes: 0, total_bytes: $bytes,
			 status: "ok", rows: 1, load_id: "0x1", generation: 1, start_ns: 0, end_ns: 1e9, read_start: 0, write_start: 0,
			 total_start: 0, read_end: $bytes, write_end: 0, total_end: $bytes},
			{type: "event", scope: "command", event: "flops", value: $flops, status: "ok"},
			{type: "load", counted_ns: 1e9, busy_ns: ($busy * 1e9)})'
		for cpus in "${@:4}"; do
			peak "$cpus" | jq -c ".allowed_cpus = \"${RANK:-0}\""
		done
	} | numbered
}

verdicts() {
	pmcgate report --json "$@" | jq -r 'select(.type == "roofline") | .verdict'
}

count() {
	xmllint --xpath "count($1)" "$2"
}

@test "the peak kernels compute what they claim, in each instruction set of this CPU" {
	run -0 peak-kernels
	assert_line --partial 'PASSED: 5 / 5'
}

@test "each verdict names its share of the peak" {
	peak >peak.json
	{
		region a 91e9 1e9
		region b 1e9 800e9
		region c 59e9 100e9
		region d 1e9 1500e9
		region e 130e9 0
		region f 0 700e9
		region g 91e9 1e9 '.events = {"flops-sp": {value: 1e9, status: "estimate"}}'
	} | numbered >regions.json
	run verdicts peak.json regions.json
	assert_output - <<-'END'
		memory-bound: 91% of this node's 100 GB/s
		compute-bound: 80% of this node's 1000 GFLOP/s in double precision
		far from both roofs: 59% of this node's 100 GB/s, and 10% of its 1000 GFLOP/s in double precision
		compute-bound: 75% of this node's 2000 GFLOP/s in single precision
		memory-bound: 130% of this node's 100 GB/s; that is above the peak, so run 'pmcgate peak' again
		compute-bound: 70% of this node's 1000 GFLOP/s in double precision
		memory-bound: 91% of this node's 100 GB/s (estimate)
	END
}

@test "there is no verdict without a peak, whole figures, or 90% of the node's busy time" {
	{
		region a 91e9 1e9 '.load.busy_ns = 1.12e9'
		region b 91e9 1e9 '.load.busy_ns = 1.14e9'
		region c 91e9 1e9 'del(.load)'
		region d 91e9 1e9 '.dram.status = "partial"'
		region e 91e9 1e9 '.events.flops = {value: null, status: "disturbed"}'
		region f 91e9 1e9 '.too_short = true'
	} | numbered >regions.json
	peak >peak.json
	run verdicts peak.json regions.json
	assert_line -n 0 --partial 'memory-bound'
	assert_line -n 1 --partial "no verdict: on n1 the region had only 87% of the node's busy CPU time"
	assert_line -n 2 --partial 'no verdict: it ran too briefly'
	assert_line -n 3 'no verdict: its DRAM traffic is partial'
	assert_line -n 4 'no verdict: its FLOPs are disturbed'
	assert_line -n 5 --partial 'no verdict: its calls are too short'
	run jq -sc 'map(select(.type == "roofline").flops_per_byte)' <(pmcgate report --json regions.json)
	assert_output '[0.010989,null,null,null,null,null]'

	run -125 pmcgate report --roofline a.svg regions.json
	assert_line --partial "no roofline to draw: the results hold no peak of n1; add the output of 'pmcgate peak --json'"
	assert [ ! -e a.svg ]
}

@test "a node's ranks add up to its busy time, under the peak of as many CPUs as they had" {
	local rank
	for rank in 0 1 2 3; do
		RANKS=4 RANK=$rank HOST=n$((rank / 2)) command_run 45e9 $((rank + 1))e9 2 1 2 4 >$rank.json
	done
	run verdicts ./*.json 0.json
	assert_output "memory-bound: 90% of these 2 nodes' 100 GB/s"
	pmcgate report --json ./*.json 0.json >merged
	assert_equal "$(jq -c 'select(.type == "event_total") | [.event, .processes, .value, .status]' merged)" '["flops",4,10000000000,"ok"]'
	assert_equal "$(jq -c 'select(.quantity == "flops") | [.least, .mean, .greatest, .greatest_rank, .greatest_host]' merged)" \
		'[1000000000,2500000000,4000000000,3,"n1"]'

	run verdicts [012].json
	assert_output 'no verdict: its FLOPs are partial'
	for rank in 2 3; do
		RANKS=4 RANK=$rank command_run 45e9 1e9 4 2 >$rank.json
	done
	run verdicts ./*.json
	assert_output --partial 'no verdict: on n1 the program had only 50%'
	for rank in 2 3; do
		RANKS=4 RANK=$rank command_run 45e9 1e9 2 1 >$rank.json
	done
	run verdicts ./*.json
	assert_output --partial 'no verdict: no peak of 2 or more CPUs of n1 was kept'
}

@test "a step that counted no FLOPs does not lend its traffic to one that did" {
	command_run 45e9 1e9 1 1 >0.json
	grep '"dram"' 0.json | sed 's/"step":"0"/"step":"1"/; s/"lines":[0-9]*/"lines":1/; s/"0x1"/"0x2"/' >1.json
	run verdicts ./*.json
	assert_output 'no verdict: its FLOPs are partial'
	run verdicts --per step ./*.json
	assert_output --partial 'memory-bound: 180%'
}

# in_step STEP: moves the lines to another step, which comes later.
in_step() {
	sed "s/\"step\":\"0\"/\"step\":\"$1\"/; s/\"0x1\"/\"0x1$1\"/"
}

@test "FLOPs that were counted without DRAM are not set against another step's traffic" {
	local host
	command_run 45e9 1e9 1 1 >0.json
	for host in n1 n2; do
		jq -nc '{time_ns: 1.7e18, interval_ns: 1e9, type: "event", scope: "command", event: "flops", value: 200e9, status: "ok"}' |
			HOST=$host numbered | in_step 1 >1.json
		run verdicts ./*.json
		assert_output 'no verdict: its DRAM traffic is partial'
	done
}

@test "steps with different CPUs have the peak of all those, in any order" {
	command_run 20e9 1e9 1 1 >0.json
	RANK=1 RANKS=2 command_run 20e9 1e9 1 1 | sed 's/"rank":1,"ranks":2/"rank":0,"ranks":1/' | in_step 1 >1.json
	run verdicts 0.json 1.json
	assert_output --partial 'no verdict: no peak of 2 or more CPUs'
	peak 2 >peak.json
	assert_regex "$(verdicts 0.json 1.json peak.json)" "^far from both roofs: 40% of this node's 50.0 GB/s"
	assert_equal "$(verdicts 1.json 0.json peak.json)" "$(verdicts 0.json 1.json peak.json)"
}

@test "a peak that is added afterwards serves ranks whose own peaks are too small" {
	RANKS=2 command_run 45e9 1e9 2 1 >0.json
	RANKS=2 RANK=1 command_run 45e9 1e9 2 1 >1.json
	peak 2 >peak.json
	run verdicts ./*.json
	assert_output "memory-bound: 90% of this node's 50.0 GB/s"
}

@test "callers that take turns in a region have the FLOP rate of all their time" {
	local rank
	peak >peak.json
	for rank in 0 1 2 3; do
		region solve 70e9 200e9 ".dram.start_ns += $rank * 2e9 | .dram.time_ns += $rank * 2e9" |
			RANKS=4 RANK=$rank numbered >$rank.json
	done
	run jq -c 'select(.type == "roofline") | [.flops_per_s, .bound]' <(pmcgate report --json ./*.json)
	assert_output '[200000000000,"memory"]'
}

@test "sums of FLOPs and bytes go past 2^64" {
	local rank
	for rank in 0 1 2; do
		HOST=n$rank peak >peak$rank.json
		region solve 123 456 '.events["vector-flops"] = {value: 789, status: "ok"}' | RANKS=3 RANK=$rank HOST=n$rank numbered |
			sed 's/:123\b/:7000000000000000000/g; s/:456\b/:8000000000000000000/; s/:789\b/:2000000000000000000/' >$rank.json
	done
	run -0 pmcgate report --json ./*.json
	assert_line --regexp '"region_total".*"total_bytes":21000000000000000000,.*"ok"'
	assert_line --regexp '"event":"flops","value":24000000000000000000,"status":"ok"'
	assert_line --regexp '"event":"vector-share","value":0\.250*,"status":"ok"'
	assert_line --regexp '"roofline".*"flops":24000000000000000000,.*"flops_per_byte":1\.142857,"vector_share":0\.25'
}

@test "a vector share that only some processes tell is left out" {
	region solve 1e9 8e9 '.events["vector-flops"] = {value: 8e9, status: "ok"}' | RANKS=2 numbered >0.json
	region solve 1e9 8e9 | RANKS=2 RANK=1 HOST=n2 numbered >1.json
	assert_equal "$(pmcgate report --json ./*.json | jq 'select(.type == "roofline").vector_share')" null
}

@test "a node that is expected and missing makes the sums of events and regions partial" {
	command_run 45e9 1e9 1 1 >run.json
	region solve 1e9 1e9 | numbered >regions.json
	run jq -r 'select(.type | test("_total|region_event")) | .status' <(pmcgate report --json --expect 'n[1-2]' ./*.json)
	assert_output $'partial\npartial\npartial'
	run pmcgate report --csv --regions --expect 'n[1-2]' regions.json
	assert_line --partial 'n2: no results'
}

@test "a program's own JSON in a log is no damage, and --records merges nothing" {
	{ echo '{"epoch": 1, "loss": 0.5}'; command_run 20e9 1e9 1 1; } >job.log
	run -0 verdicts job.log
	assert_output "memory-bound: 80% of this node's 25.0 GB/s"
	command_run 20e9 1e9 1 | sed 's/"socket":0/"socket":null/' | in_step 1 >whole-node.json
	run -0 pmcgate report --records job.log whole-node.json
	assert_equal "$(grep -c '"type":"dram"' <<<"$output")" 2
}

@test "imbalance gives the least, mean and greatest over threads and ranks, and the slowest" {
	RANKS=2 region solve 1 300 '.threads = 2 | .calls = 3 | .events.flops += {least: 100, most: 200} |
		.per_thread = {slowest: 9, least_ns: 5e8, sum_ns: 15e8, least_calls: 1, most_calls: 2}' | RANKS=2 numbered >0.json
	region solve 1 900 '.elapsed_ns = 3e9 | .per_thread += {slowest: 77, least_ns: 3e9, sum_ns: 3e9}' |
		RANKS=2 RANK=1 HOST=n2 numbered >1.json
	run jq -r 'select(.type == "imbalance") | [.quantity, .over, .count, .least, .mean, .greatest, .greatest_rank, .greatest_thread] |
		map(tostring) | join(" ")' <(pmcgate report --json ./*.json)
	assert_output - <<-'END'
		elapsed_ns threads 3 500000000 1500000000 3000000000 1 77
		elapsed_ns ranks 2 1000000000 2000000000 3000000000 1 null
		calls threads 3 1 1.3 2 0 null
		calls ranks 2 1 2 3 0 null
		flops threads 3 100 400 900 1 null
		flops ranks 2 300 600 900 1 null
	END
	run pmcgate report ./*.json
	assert_line --regexp '^solve +threads +3 +seconds +0\.500 +1\.500 +3\.000 +thread 77 of rank 1 on n2 +ok$'
}

@test "the picture has log axes, and a point on the roof lies on its line" {
	peak >peak.json
	{
		region ridge 100e9 1000e9
		region tenth 100e9 100e9
		region hundredth 100e9 10e9
	} | numbered >regions.json
	pmcgate report --roofline a.svg peak.json regions.json >/dev/null
	at() { xmllint --xpath "concat(//*[@class = 'point'][starts-with(., '$1:')]/@cx, ' ', //*[@class = 'point'][starts-with(., '$1:')]/@cy)" a.svg; }
	assert_regex "$(xmllint --xpath 'string(//*[@class = "roof"]/@d)' a.svg)" "L$(at ridge)H"
	awk '{ exit !($1 > $3 && $2 < $4 && ($1 - 2 * $3 + $5)^2 < 0.1 && ($2 - 2 * $4 + $6)^2 < 0.1) }' <<<"$(at ridge) $(at tenth) $(at hundredth)"
	assert_equal "$(xmllint --xpath '//*[@class = "label"]/text()' a.svg | sort | xargs)" 'hundredth ridge tenth'
	run -125 pmcgate report --roofline /dev/full peak.json regions.json
	assert_line --partial 'No space left on device'
}

@test "thirty regions at one place have a label each, and hostile names stay text" {
	local name
	peak >peak.json
	for name in '<script>alert(1)</script>&"' $'\e[2J\n]]>' $'\xef\xbf\xbf\xe2\x80\xaeevil' "$(printf 'W%.0s' {1..1000})" 'größe' r{1..25}; do
		region "$name" 90e9 9e9
	done | numbered >regions.json
	pmcgate report --roofline a.svg peak.json regions.json >table
	refute grep -q $'\e' table
	assert_equal "$(count '//*[@class = "point"]' a.svg) $(count '//*[local-name() = "script"]' a.svg)" '30 0'
	run xmllint --xpath 'string(/)' a.svg
	assert_output --partial '<script>alert(1)</script>&"'
	assert_output --partial größe
	assert_equal "$(count '//*[local-name() = "text"][string-length() > 160]' a.svg)" 0
	# No two labels, of two digits at most, overlap.
	sed -n 's/.*class="label" x="\([0-9.]*\)" y="\([0-9.]*\)".*/\1 \2/p' a.svg | awk '
		{ for (i = 1; i < NR; i++) bad += (x[i] - $1)^2 < 11^2 && (y[i] - $2)^2 < 13^2; x[NR] = $1; y[NR] = $2 }
		END { exit bad || NR != 30 }'
}

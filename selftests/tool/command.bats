#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# run -e counts the command, and a region its threads, whether perf or the module opens the events.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
# bats file_tags=once
load helpers
load results

LEVELS='2 3'

setup_file() {
	boot snb-ep
}

after_each() {
	paranoid 3
}

# counts_like_perf INSTRUCTIONS COMMAND...: within 1% of both, from a tool that stays on CPU 0.
counts_like_perf() {
	local level
	root taskset -c 0 perf stat -x, -o perf.csv -e instructions:u -- "${@:2}"
	for level in $LEVELS; do
		paranoid "$level"
		guest taskset -c 0 pmcgate run --json -o "$level.json" -e instructions -- "${@:2}"
		assert_equal "$(jq -c '[.status, .scope, .socket, .cpu]' "$level.json")" '["ok","command",null,null]'
		assert_near "$(event "$level.json" instructions)" "$1" 1
		assert_near "$(event "$level.json" instructions)" "$(grep instructions perf.csv | cut -d, -f1)" 1
	done
}

# perf_counts ARGUMENT...: what perf counts of "region-count-down ARGUMENT...", which alice runs on $cpus.
perf_counts() {
	root -e PMCGATE_EVENTS=instructions perf stat -x, -o perf.csv -e instructions:u -- \
		taskset -c "$cpus" setpriv --reuid alice --regid alice --init-groups region-count-down "$@" >region.out
	grep instructions perf.csv | cut -d, -f1
}

# region_counts_like_perf CPUS N THREADS SLEEP_MS: within 1% of the truth, and of what perf counts
# in the same run beyond a run with an empty region.
region_counts_like_perf() {
	local cpus=$1 level empty whole count state
	for level in $LEVELS; do
		paranoid "$level"
		empty=$(perf_counts 1 "$3" 0)
		whole=$(perf_counts "${@:2}")
		read -r count state <region.out
		assert_equal "$state" ok
		assert_near "$count" $((2 * $2 * $3)) 1
		assert_near "$count" $((whole - empty)) 1
	done
}

@test "another user's work is not the command's, on the same CPU or another" {
	start beside -u bob taskset -c 0 count-down 1000000000000000
	start away -u bob taskset -c 3 count-down 1000000000000000
	counts_like_perf 20000000 count-down 10000000
}

# bats test_tags=slow
@test "the command is counted on a CPU that the tool may not use" {
	counts_like_perf 40000000 taskset -c 2 count-down 20000000
}

# bats test_tags=slow
@test "children and grandchildren are counted" {
	counts_like_perf 300000000 busybox sh -c \
		'taskset -c 1 count-down 50000000 & (taskset -c 3 count-down 100000000; :); wait'
}

# bats test_tags=slow
@test "64 unpinned threads on 4 CPUs are counted" {
	counts_like_perf 128000000 taskset -c 0-3 count-down 1000000 64
}

# bats test_tags=slow
@test "a region with a sleep counts what perf does, on a CPU that another user shares" {
	start beside -u bob taskset -c 1 count-down 1000000000000000
	region_counts_like_perf 1 500000 1 200
}

# bats test_tags=slow
@test "a region of 64 unpinned threads on 4 CPUs counts what perf does" {
	region_counts_like_perf 0-3 1000000 64 1
}

@test "intervals add up to the whole, and every format says whose events it shows" {
	guest_sh 'pmcgate run --csv -o out.csv -I 20ms -e instructions -- count-down 100000000
		pmcgate run -o out.txt -e dram,instructions,cycles -- true'
	assert [ "$(wc -l <out.csv)" -gt 2 ]
	assert_equal "$(columns 9,14 out.csv | uniq)" ok,command
	assert_near "$(columns 12 out.csv | paste -sd + | xargs -I{} jq -n {})" 200000000 0.5
	run cat out.txt
	assert_line --partial 'events of the command and its descendants'
	assert_line --regexp '^the command +[0-9]+ +[0-9]+ +[0-9.]+$'
}

# bats test_tags=slow
@test "events that do not fit take turns as estimates, for a command and per CPU" {
	local level events=r01c4,r02c4,r04c4,r08c4,r10c4,r20c4
	# takes_turns FILE: the shares are of four counters.
	takes_turns() {
		assert_equal "$(jq -r '"\(.status) \(.share > 0 and .share < 1)"' "$1" | uniq -c | xargs)" '6 estimate true'
		assert_equal "$(jq -s 'map(.share) | add | . > 2 and . < 4.01' "$1")" true
	}
	for level in $LEVELS; do
		paranoid "$level"
		guest pmcgate run --json -o "$level.json" -e $events -- count-down 200000000
		takes_turns "$level.json"
	done
	guest pmcgate run --json -o cpu.json -p 2 -e $events -- sleep 1
	takes_turns cpu.json
}

@test "an event that cannot be counted costs neither DRAM nor the rest, and says why" {
	local cpus
	load_module ring0=0
	for cpus in '' --cpus=1; do
		run --separate-stderr guest -c 1 pmcgate run --json -o "out$cpus.json" ${cpus:+"$cpus"} \
			-e dram,cycles:k,instructions -- sh -c 'modelctl traffic all 1000 0; count-down 100000000'
		assert_success
		assert_stderr "pmcgate: cycles:k: 'cycles:k' counts in the kernel, which the module's ring0=0 forbids"
		assert_equal "$(json_bytes "out$cpus.json" | sum_to 0)" '- - - 512000 0'
		assert_near "$(event "out$cpus.json" instructions)" 200000000 2
		assert_equal "$(jq -c 'select(.event == "cycles:k") | [.value, .status, (.reason | test("ring0=0"))]' "out$cpus.json")" \
			'[null,"uncounted",true]'
	done

	load_module core=0
	run --separate-stderr guest pmcgate run --csv -o out.csv -e dram,cycles -- true
	assert_success
	assert_stderr --partial core=0
	assert_equal "$(columns 9,11 out.csv | xargs)" 'ok, ok, uncounted,cycles'
}

@test "in a job, a mistyped event or CPU costs only core events" {
	run guest -e SLURM_JOB_ID=1 pmcgate run --csv -o name.csv -e dram,cylces,instructions -- true
	assert_success
	assert_output --regexp 'cylces.*nearest are cycles'
	assert_equal "$(columns 9,11 name.csv | xargs)" 'ok, ok, uncounted,cylces ok,instructions'
	run guest -e SLURM_JOB_ID=1 pmcgate run --csv -o cpu.csv -p 9 -e dram,cycles -- true
	assert_output --partial 'CPU 9 is offline or does not exist'
	assert_equal "$(columns 9,11 cpu.csv | xargs)" 'ok, ok, uncounted,cycles'
	run -125 guest pmcgate run -p 9 -e dram,cycles -- touch ran
	assert [ ! -e ran ]
}

@test "counters that others hold cost only core events, and the advice names the watchdog" {
	run guest pmcgate write -p 0 0x186=0x410101 0x187=0x410102 0x188=0x410103 0x189=0x410104 -- \
		pmcgate run --csv -o out.csv -p 0 -e dram,r01c2 -- true
	assert_success
	assert_output --partial 'NMI watchdog'
	assert_equal "$(columns 9,11 out.csv | xargs)" 'ok, ok, uncounted,r01c2'
}

# bats test_tags=slow
@test "a set-user-ID program, which the kernel stops counting, makes the count partial" {
	local level
	root install -m 4755 -o bob /src/build/selftests/tool/count-down /tmp/privileged
	for level in $LEVELS; do
		paranoid "$level"
		run guest pmcgate run --json -o "$level.json" -e instructions -- sh -c '/tmp/privileged 1000000000; :'
		assert_output --partial set-user-ID
		assert_equal "$(jq -r .status "$level.json")" partial
	done
}

@test "check tells how to get the faster regions, and only where they are slow" {
	run guest pmcgate check
	assert_success
	assert_line --regexp '^regions +note .*through the module'
	assert_output --partial 'kernel.perf_event_paranoid=2'
	paranoid 2
	run guest pmcgate check
	refute_output --partial paranoid
}

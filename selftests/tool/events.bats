#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Core events by name, and verify.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
# bats file_tags=once
load helpers
load results

setup_file() {
	boot snb-ep
}

after_each() {
	guest_sh 'modelctl cache off; modelctl fault all none'
}

@test "a loop of known length is counted as perf counts it, with the NMI watchdog running" {
	guest taskset -c 2 pmcgate run --json -o out.json -e instructions,cycles -- count-down 50000000
	root taskset -c 2 perf stat -x, -o perf.csv -e instructions:u -- count-down 50000000
	assert_near "$(event out.json instructions)" 100000000 0.5
	assert_near "$(event out.json instructions)" "$(grep instructions perf.csv | cut -d, -f1)" 0.5
	assert_near "$(event out.json ipc)" \
		"$(jq -n "$(event out.json instructions) / $(event out.json cycles)")" 1
	assert_equal "$(guest cat /proc/sys/kernel/nmi_watchdog)" 1
}

# bats test_tags=slow
@test "the NMI watchdog keeps firing while cycles are counted" {
	nmis() { root gawk '$1 == "NMI:" { print $4 }' /proc/interrupts; }
	start_run job pmcgate run --json -o out.json -p 2 -e cycles,instructions,dram
	local before
	before=$(nmis)
	start spinner taskset -c 2 count-down 1000000000000000
	fired() { (($(nmis) > before + 1)); }
	wait_until fired
	end_run job
	assert_equal "$(jq -r .status out.json | sort -u)" ok
	assert [ "$(event out.json cycles)" -gt 1000000000 ]
}

@test "events are keyed by name in any order, per core, socket and node" {
	guest_sh 'pmcgate run --json -o core.json --per core -e llc-misses,llc-references \
		pmcgate run --csv -o socket.csv -p 0-3 -e llc-references -e llc-misses \
		pmcgate run -o node.txt --per node -p 0-3 -e llc-misses,llc-references \
		sh -c "modelctl events 1 0x4f2e 1000; modelctl events 1 0x412e 250
			modelctl events 2 0x4f2e 3000; modelctl events 3 0x412e 50"'
	assert_equal "$(event core.json llc-references | xargs)" '0 1000 3000 0'
	assert_equal "$(event core.json llc-misses | xargs)" '0 250 0 50'
	assert_equal "$(event core.json llc-miss-ratio | xargs)" 'null 0.25 0 null'
	assert_equal "$(head -1 socket.csv)" "$HEADER,cpu,event,value,share,scope"
	assert_equal "$(columns 4,9-13 socket.csv | grep '^1')" '1,ok,,llc-references,3000,1
1,ok,,llc-misses,50,1
1,ok,,llc-miss-ratio,0.0167,1
1,estimate,,llc-miss-bytes,3200,1'
	assert_equal "$(columns 14 socket.csv | uniq) $(jq -r .scope core.json | uniq)" 'cpus cpus'
	run cat node.txt
	assert_line --partial 'events of all that ran on CPU 0-3'
	assert_line --regexp '^cores +llc-misses +llc-references +LLC miss ratio'
	assert_line --regexp '^all +300 +4000 +0.075'
}

@test "the cores' reads stand beside the controllers', with the remainder and no writes" {
	local events=dram-reads-local,dram-reads-remote,llc-misses
	guest_sh "pmcgate run --json -o out.json --per core -p 1 -e $events \
		pmcgate run -o out.txt -p 1 -e $events \
		sh -c 'modelctl traffic all 1000000 0; modelctl events 1 0x412e 500000
			modelctl events 1 0x01b7 1000000; modelctl events 1 0x01bb 1000000'"
	assert_equal "$(json_bytes out.json | sum_to 0)" '- - - 512000000 0'
	assert_equal "$(jq -r 'select(.event // "" | test("bytes")) | "\(.event) \(.value) \(.status)"' out.json)" \
		'llc-miss-bytes 32000000 estimate
local-read-bytes 64000000 estimate
remote-read-bytes 64000000 estimate
unexplained-read-bytes 384000000 estimate'
	assert_equal "$(jq .time_ns out.json | uniq | wc -l)" 1
	run cat out.txt
	assert_line --regexp '^memory controllers +512.0 .* ok +all cores, I/O, prefetch'
	assert_line --regexp '^llc-misses x 64 +32.0 .* estimate +these cores, on demand'
	assert_line --regexp '^these cores +128.0 .* estimate'
	assert_line --regexp '^remainder +384.0 .* other cores, I/O, prefetch'
	assert_line --partial 'Writes cannot be measured per core'
}

@test "watch refuses too many events with how many fit" {
	run -125 guest pmcgate watch -e r00c0,r01c2,r01c3,r01c4,r01c5,r01c6
	assert_output --regexp 'only 4 of the 6 .*--multiplex'
}

@test "watch prints each interval's events" {
	start_watch watcher pmcgate watch --json -I 100ms -p 3 -e r01c2
	guest modelctl events 3 0x01c2 12345
	end_watch watcher
	assert_equal "$(jq -s 'map(.value) | add' watcher.out)" 12345
}

@test "list --events finds built-in and libpfm4 names by several words" {
	run guest pmcgate list --events --csv dram-reads
	assert_equal "$(columns 1 <<<"$output" | xargs)" 'dram-reads-local dram-reads-remote'
	run guest pmcgate list --events l2 rfo miss
	assert_line --regexp '^L2_RQSTS:RFO_MISS '
	refute_line --partial CODE_RD
}

@test "verify passes on each socket, and fails on the one that drops a channel" {
	guest modelctl cache on
	run --separate-stderr guest pmcgate verify --csv
	assert_success
	assert_equal "$(columns 1,3,8 <<<"$output" | xargs)" '0,write,pass 0,read,pass 1,write,pass 1,read,pass'

	guest modelctl fault 1.0.2 drops-traffic
	run --separate-stderr guest -c 3 pmcgate verify --json
	assert_failure 1
	assert_equal "$(jq -c '[.socket, (.error_percent | round), .result]' <<<"$output" | uniq -c | xargs)" \
		'2 [1,-25,FAIL]'
	assert_stderr --partial 'socket 0 is not verified'
}

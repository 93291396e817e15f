#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What real machines are known or feared to do. A healthy one is ok, and a broken one is not.
# shellcheck disable=SC2016 # scripts for the guest
# bats file_tags=once
load helpers
load machines

small() {
	boot "$@" cpus=2 memory=512
}

setup_file() {
	small hsx-lone
}

after_each() {
	[[ $GUEST != "$BATS_FILE_TMPDIR/guest" ]] ||
		guest_sh 'modelctl fault 0.0 none; modelctl fault 1.0 none; modelctl dram-mhz 1066'
}

# no_channel_in_any_way PLACE[+PLACE...]
no_channel_in_any_way() {
	local fault
	for fault in none all-ones ignores-writes; do
		leftovers_are_left_out $fault "$1"
	done
}

# dead_channel_fails PLACE FAULT: it is dead before the module loads.
dead_channel_fails() {
	guest modelctl fault "$1" "$2"
	load_module
	measure socket "${SPREAD[@]}"
	assert_regex "$(reported | head -n 1)" '^0 .* partial$'
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^DRAM: s0 mc[0-9]+ ch[0-9]: the counters failed'
}

# The statuses in a CSV file, with each run of equal ones given once.
statuses() {
	tail -n +2 "$1" | cut -d, -f9 | uniq | xargs
}

@test "a lone function 17.0 is no channel, whether it is silent, reads all ones or ignores writes" {
	no_channel_in_any_way 0.1.0+1.1.0
	assert_line --regexp '^DRAM +ok +8 of 8 channels'
	assert_line --regexp '^boxes +note +s0 mc1 ch0, s1 mc1 ch0: .*no such channel'
	refute_output --partial reboot
}

@test "beside a lone 17.0, a real channel that is dead is failed" {
	dead_channel_fails 0.0.3 all-ones
}

# bats test_tags=slow
@test "where 17.0 is a real channel, it is failed when dead" {
	small hsx
	dead_channel_fails 0.1.0 all-ones
	dead_channel_fails 0.1.0 ignores-writes
}

# bats test_tags=slow
@test "functions 15.0 and 15.1 beside a second controller are no channels" {
	small hsx-surplus
	no_channel_in_any_way 0.0.2+0.0.3+1.0.2+1.0.3
	dead_channel_fails 0.1.1 all-ones
}

# bats test_tags=slow
@test "Broadwell-DE has two channels, though it shows four" {
	small bdx-de
	no_channel_in_any_way 0.0.2+0.0.3
	assert_line --regexp '^DRAM +ok +2 of 2 channels'
	dead_channel_fails 0.0.1 all-ones
}

# bats test_tags=slow
@test "Sandy Bridge-EN's gap among its channels is no fault" {
	small snb-en
	channels_are_exact
	run -0 guest pmcgate check
	assert_line --regexp '^DRAM +ok +6 of 6 channels'
}

# empty_controller_is_absent MACHINE
empty_controller_is_absent() {
	local fault
	small "$1" unpopulated=0.1
	for fault in none ignores-writes; do
		guest modelctl fault 0.1 unpopulated+$fault
		load_module
		sockets_are_exact
		run -0 guest pmcgate check
		assert_line --regexp '^DRAM +note +[12] channels? without memory'
	done
	dead_channel_fails 0.0.0 stopped
}

# bats test_tags=slow
@test "on Sapphire Rapids a controller without DIMMs is absent, and a silent one with DIMMs failed" {
	empty_controller_is_absent spr
}

# bats test_tags=slow
@test "on Granite Rapids a controller without DIMMs is absent, and a silent one with DIMMs failed" {
	empty_controller_is_absent gnr
}

@test "a package that sleeps for half a second leaves the run ok and exact" {
	measure socket sh -ec 'modelctl sleep all 500; sleep 0.6; "$@"' sh "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 1)"
}

@test "a freeze is disturbed though the package also sleeps" {
	measure socket sh -ec 'modelctl sleep all 300; sleep 0.4; modelctl freeze 0.0.1 100000'
	assert_equal "$(reported)" $'0 disturbed\n1 0 0'
}

# bats test_tags=slow
@test "packages that sleep whenever they are idle are ok in every interval" {
	local machine
	for machine in skx spr; do
		small $machine sleeps=on
		measure socket taskset -c 0 pmcgate run --csv -I 200ms -o samples -- \
			sh -ec 'sleep 1; "$@"; sleep 1' sh "${SPREAD[@]}"
		assert_equal "$(reported)" "$(ordered 1)"
		assert_equal "$(statuses samples)" ok
		guest pmcgate check --quiet
	done
}

@test "a slower DRAM clock is learnt, and the intervals after it are ok" {
	measure node pmcgate run --csv --per node -I 200ms -o samples -- \
		sh -ec 'rows() { enough=$(($(wc -l <samples) + $1)); until [ "$(wc -l <samples)" -ge $enough ]; do sleep 0.2; done; }
			rows 3; modelctl dram-mhz 800; rows 7'
	assert_regex "$(statuses samples)" '^ok( disturbed ok)?$'
	sockets_are_exact
}

@test "a freeze of 0.1% of the interval is disturbed" {
	# Both times are in hundredths of a second since boot: now, and the start of pmcgate.
	measure socket sh -ec 'sleep 2; read -r now _ </proc/uptime; read -r stat </proc/$PPID/stat; set -- $stat
		exec modelctl freeze 0.0.1 $(((${now%.*}${now#*.} - ${22}) * 10))'
	assert_equal "$(reported)" $'0 disturbed\n1 0 0'
}

@test "boxes that take no preset or no mark, or have no clock, count exactly, and check names what is off" {
	guest_sh 'modelctl preset all 0; modelctl fault 0.0.0 no-preset
		modelctl fault 0.0.1 no-clock; modelctl fault 1.0.2 compares'
	load_module
	sockets_are_exact
	run -0 guest pmcgate check
	assert_line --regexp '^boxes +note +s0 mc0 ch0: the reset check is off'
	assert_line --regexp '^boxes +note +s0 mc0 ch1: the freeze check is off'
	assert_line --regexp '^boxes +note +s1 mc0 ch2: the takeover check is off'
}

# bats test_tags=slow
@test "Sapphire and Granite Rapids are exact if no box takes a preset or has a clock" {
	local machine
	for machine in spr gnr; do
		small $machine faults=0:no-preset+0:no-clock+1:no-preset+1:no-clock
		sockets_are_exact
		run -0 guest pmcgate check
		assert_line --regexp '^boxes +note +every box: the reset check is off'
		assert_line --regexp '^boxes +note +every box: the freeze check is off'
	done
}

# bats test_tags=slow
@test "fixed counters that firmware owns are named and left alone, and their events count elsewhere" {
	small -a nmi_watchdog=0 skx fixed-control=0x330
	run -0 guest pmcgate check
	assert_line --regexp '^core +note +FIXED_CTR1 .*firmware'
	assert_line --regexp '^core +note +FIXED_CTR2 .*firmware'
	assert_line --regexp '^core +ok +10 counters on 2 CPUs'
	guest taskset -c 1 pmcgate run --csv -p 1 -e instructions,cycles -o rows -- count-down 10000000
	assert_equal "$(grep -cE ',ok,.*,(instructions|cycles),[0-9]{8}' rows)" 2
	assert_equal "$(guest modelctl peek msr 1 0x38d)" 0x330
}

# bats test_tags=slow
@test "with sub-NUMA clusters, reads from the socket's other cluster are local" {
	boot spr cpus=4 nodes=2 memory=1024 cache=on
	guest pmcgate run --json --per node -p 0 -e dram-reads-local,dram-reads-remote -o rows -- \
		taskset -c 0 memhog -r1 64m membind 1
	run -0 jq -s 'map(select(.event) | { (.event): .value }) | add |
		."dram-reads-local" >= 1048576 and ."dram-reads-remote" < 262144' rows
	assert_output true
}

# bats test_tags=slow
@test "check says that Zen 2's events are documented for one NUMA node a socket only" {
	boot zen2 nodes=2 memory=512
	run -0 guest pmcgate check
	assert_line --regexp '^DRAM +note +AMD documents .* one NUMA node a socket, and this node has 2'
	small zen2
	run -0 guest pmcgate check
	refute_line --partial 'NUMA node'
}

# bats test_tags=slow
@test "verify is right to 0.5% on caches that keep a part of its buffer, or all of it" {
	local shape
	for shape in 'snb-ep cache-kib=16384' 'skx cache-kib=131072' 'zen4 cache-kib=16384' \
		'k10 cache-kib=16384'; do
		# shellcheck disable=SC2086 # a machine and its keys
		small $shape cache=on cache-keeps=on
		guest pmcgate verify --json >rows
		assert_equal "$(jq -c '[.result, (.error_percent | fabs < 0.5)]' rows | uniq -c | xargs)" '4 [pass,true]'
	done
}

# bats test_tags=slow
@test "verify passes on Zen 2, whose channels are counted in turns" {
	small zen2 cache=on cache-keeps=on cache-kib=16384
	guest pmcgate verify --json >rows
	assert_equal "$(jq -c '[.status, .result]' rows | uniq -c | xargs)" '4 [estimate,pass]'
}

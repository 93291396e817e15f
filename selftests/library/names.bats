#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Events as people type them, held to what reaches the hardware.
# bats file_tags=once
# shellcheck disable=SC2154 # run sets stderr
load helpers
load ../tool/results

setup_file() {
	boot snb-ep
}

# selects CPU EVENTS EXPECTED
selects() {
	run guest library-names "$1" "$2"
	assert_output "$3"
}

# refused EVENTS REGEXP
refused() {
	run -125 guest pmcgate run -e "$1" -- true
	assert_output --regexp "$2"
}

# like_libpfm LEAST [TABLE]: so many names count, and none with another code than libpfm4's.
like_libpfm() {
	run guest ${2:+-e "LIBPFM_FORCE_PMU=$2"} library-names
	assert_output --regexp '^[0-9]+ counted, [0-9]+ refused$'
	assert [ "${output%% *}" -ge "$1" ]
}

@test "perf's generic names count as in perf" {
	local events=cpu-cycles,branches,branch-misses,cache-misses
	selects 0 $events '0x41003c 0x4100c4 0x4100c5 0x41412e'
	guest -c 1 pmcgate run --json -o out.json -e $events -- \
		sh -c 'modelctl events 1 0xc4 7; modelctl events 1 0xc5 5; modelctl events 1 0x412e 3'
	assert_equal "$(jq -r 'select(.event != "cpu-cycles") | .value' out.json | head -3 | xargs)" '7 5 3'
	assert [ "$(event out.json cpu-cycles)" -gt 0 ]
	refused L1-dcache-load-misses "cache events.*vendor's name"
	refused task-clock 'software events'
}

@test "perf's terms and groups give a row each" {
	local terms='cpu/event=0x79,umask=0x8,cmask=1/,cpu/event=0x79,umask=0x8,cmask=2/'
	selects 0 "$terms" '0x1410879 0x2410879'
	selects 0 '{r1000879,r2000879}' '0x1410879 0x2410879'
	selects 0 ' {r01c2 , cpu/r02c2,edge,inv,name=x/}:k, cpu/config=0x3c2/uk' '0x4201c2 0x4303c2 0xc602c2'
	guest pmcgate run --csv -o out.csv -e "$terms" -e '{r1000879,r2000879}' -- true
	assert_equal "$(grep -c ',ok,' out.csv)" 4
	grep -F ',"cpu/event=0x79,umask=0x8,cmask=2/",' out.csv
}

@test "a malformed term or group is refused with the cause" {
	refused 'cpu/event=0x79,umask=0x100/' '0x100 is too large for the term umask'
	refused 'cpu/event=79x/' "takes a number, not '79x'"
	refused 'cpu/evnt=0x79/' "'evnt' is no term"
	refused 'cpu/event=0x79,umask=8' 'not of the form'
	refused 'cpu/event=0x3c,any/' 'bits 0x200000'
	refused 'uncore_imc/cas_count_read/' 'dram for the memory controllers'
	refused '{cycles,instructions' 'braces'
	refused 'cycles}' 'braces'
	refused '{cycles,{branches}}' 'braces'
	refused '{cycles}branches' 'comma'
}

# bats test_tags=slow
@test "every name of libpfm4's has libpfm4's code" {
	like_libpfm 350
}

@test "a table that the program forces on its own libpfm4 is not ours" {
	run guest -e LIBPFM_FORCE_PMU=amd64_fam19h_zen4 library-names 0 BR_INST_RETIRED.NEAR_CALL
	assert_output 0x4102c4
}

# bats test_tags=slow
@test "each kind of core of a hybrid gets its own code, and a raw code has to name its kind" {
	boot adl
	selects 0 BR_INST_RETIRED:ALL_BRANCHES 0x4100c4
	selects 2 BR_INST_RETIRED.ALL_BRANCHES 0x4100c4
	selects 0 BR_INST_RETIRED:NEAR_CALL 0x4102c4
	selects 0 r01c7,cpu_core/r02c7/ '0x4101c7 0x4102c7'
	selects 2 r01c7 0x4101c7
	run -125 guest pmcgate run -e r01c7 --per core -- true
	assert_output --partial 'write cpu_core/.../ or cpu_atom/.../'
	refused r01c7 'each kind of core'
	refused BR_INST_RETIRED:NEAR_CALL 'write cpu_core/BR_INST_RETIRED:NEAR_CALL/'

	local level order='modelctl events 0 0x01c7 11; modelctl events 2 0x01c7 500'
	guest pmcgate run --json -o cores.json --per core -e cpu_core/r01c7/ -- \
		pmcgate run --json -o node.json -p 0-3 -e cpu_core/r01c7/,cpu_atom/r01c7/ -- sh -c "$order"
	assert_equal "$(jq .value cores.json | xargs)" '11 0 null null'
	assert_equal "$(jq -r '"\(.value) \(.status)"' node.json | xargs)" '11 ok 500 ok'
	for level in 2 3; do
		paranoid $level
		guest pmcgate run --json -o "$level.json" -e instructions,cpu_atom/instructions/ -- \
			sh -c 'taskset -c 0 count-down 200000000; taskset -c 2 count-down 300000000'
		assert_equal "$(jq -r .status "$level.json" | xargs)" 'ok ok'
		assert_near "$(event "$level.json" instructions)" 1000000000 1
		assert_near "$(event "$level.json" cpu_atom/instructions/)" 600000000 1
	done
}

# bats test_tags=slow
@test "Sapphire Rapids' topdown slots go to a general counter, with their true codes" {
	boot spr
	selects 0 TOPDOWN:BACKEND_BOUND_SLOTS,TOPDOWN:BAD_SPEC_SLOTS,TOPDOWN:SLOTS '0x4102a4 0x410400 0x4104a4'
	like_libpfm 400
}

# bats test_tags=slow
@test "where libpfm4 is older than the CPU, names that hold count and the others say why not" {
	boot emr
	selects 0 BR_INST_RETIRED.ALL_BRANCHES,FP_ARITH_INST_RETIRED.SCALAR_DOUBLE '0x4100c4 0x4101c7'
	like_libpfm 400 spr
	boot gnr
	selects 0 BR_INST_RETIRED.ALL_BRANCHES,INST_RETIRED.ANY '0x4100c0 0x4100c4'
	refused UOPS_RETIRED:MS 'older than this CPU'
	refused NO_SUCH:NAME 'older than this CPU'
	boot zen5
	selects 0 RETIRED_BRANCH_INSTRUCTIONS,RETIRED_OPS '0x4100c1 0x4100c2'
	refused L2_BTB_CORRECTION 'older than this CPU'
	like_libpfm 240 amd64_fam19h_zen4
	boot srf
	selects 0 BR_INST_RETIRED.ALL_BRANCHES,LONGEST_LAT_CACHE.MISS '0x4100c4 0x41412e'
	refused BR_INST_RETIRED.NEAR_CALL 'older than this CPU'
}

# bats test_tags=slow
@test "every name of libpfm4's has libpfm4's code on every machine that it knows" {
	local machine
	for machine in bonnell nhm-ep wsm-ep snb ivb-ep hsx bdx skl skx clx icx tgl xeon-max k10 bulldozer \
		zen1 zen2 zen3 zen4; do
		boot $machine
		like_libpfm 50
	done
}

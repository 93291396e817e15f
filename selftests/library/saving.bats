#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# However a program with regions ends, and whatever it does first, its result file has what it measured.
# bats file_tags=once
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
load helpers

setup_file() {
	boot snb-ep
}

life() {
	guest -e PMCGATE_OUTPUT=out.json region-life "$@"
}

# Each region's name, calls and status, as a report has them.
totals() {
	pmcgate report --json "${@:-out.json}" 2>/dev/null |
		jq -r 'select(.type == "region_total") | "\(.region) \(.calls) \(.status)"' | paste -sd ,
}

totals_are() {
	[[ $(totals) == "$1" ]]
}

@test "calls that ended long before SIGTERM or SIGKILL are all there, marked partial" {
	local name
	for name in TERM KILL; do
		start job -e PMCGATE_OUTPUT=out.json region-life calls=1000 pause
		wait_until totals_are 'work 1000 partial'
		signal job $name
		finish job
		assert_failure $((128 + $(kill -l $name)))
		assert_equal "$(jq -c '[.calls, .dram.status, .events.instructions.status]' out.json)" '[1000,"partial","partial"]'
		rm out.json
	done
}

# bats test_tags=slow,nodebug
@test "a busy program that leaves by _exit keeps all but its last tenth, with few writes" {
	run life calls-for-ms=4000 _exit=3
	assert_failure 3
	# A little more may be lost where the guest stalls.
	within 200 "${lines[0]#calls: }" "$(jq .calls out.json)"
	assert [ "${lines[1]#syscw: }" -lt 80 ]
	run pmcgate report out.json
	assert_line --regexp '^regions +partial +node1: process [0-9]+ was killed, left by _exit'
}

@test "flushed results are whole until another call ends" {
	life calls=7 flush _exit
	assert_equal "$(totals)" 'work 7 ok'
	rm out.json
	run -137 life calls=7 flush calls=1 signal=9
	assert_equal "$(totals)" 'work 8 partial'
	run --separate-stderr guest region-life calls=7 flush _exit
	assert_stderr --partial 'pmcgate region work: 7 calls'
	run ! guest -e PMCGATE_OUTPUT=/dev/full region-life calls=1 flush _exit
}

@test "processes that share a file leave one line for each region, however often they saved" {
	life workers=3 calls=2 sleep-ms=200 regions=4 flush calls=1 sleep-ms=200 regions=9
	assert_equal "$(jq -sc 'map([.final, .dram.status]) | [length, unique]' out.json) $(wc -l <out.json)" '[30,[[true,"ok"]]] 30'
	assert_equal "$(totals | cut -d, -f 1,9,10)" 'region 0 6 ok,region 8 3 ok,work 9 ok'
	rm out.json
	life calls=2 flush regions=4 flush calls=1
	assert_equal "$(jq -c . out.json | wc -l) $(grep -c '^{.*}$' out.json)" '5 5'
}

@test "regions and pmcgate run can share a file" {
	guest -e PMCGATE_OUTPUT=out.json pmcgate run -o out.json region-life calls=2 flush regions=2 calls=1
	assert_equal "$(totals)" 'region 0 1 ok,region 1 1 ok,work 3 ok'
	assert_equal "$(jq -r .type out.json | sort | uniq -c | xargs)" '2 dram 3 region 1 start'
}

# bats test_tags=slow
@test "a file that is removed or emptied meanwhile is written again" {
	local action
	for action in 'rm /tmp/out.json' 'echo {\"format\":1,\"type\":\"node\"} >/tmp/out.json'; do
		guest_sh "rm -f /tmp/out.json
			{ until grep -qs '\"calls\":3' /tmp/out.json; do :; done; $action; } |
				PMCGATE_OUTPUT=/tmp/out.json region-life calls=3 read calls=1
			cp /tmp/out.json ."
		assert_equal "$(totals)" 'work 4 ok'
	done
}

# bats test_tags=slow
@test "the workers of a Python pool, which leave by _exit, are one run" {
	local method
	cp "$BUILD/userspace/libpmcgate.so" "$BATS_TEST_DIRNAME/pool.py" .
	for method in fork forkserver; do
		guest -e PMCGATE_OUTPUT=$method.json /usr/bin/python3 pool.py ./libpmcgate.so $method
		run -0 pmcgate report $method.json
		assert_regex "$(totals $method.json)" '^work 2 (partial|ok)$'
	done
	guest_sh 'export PMCGATE_OUTPUT=twice.json; region-life calls=1; region-life calls=1'
	run -125 pmcgate report twice.json
	assert_output --partial 'two runs'
}

# bats test_tags=slow
@test "processes that end together lose none of each other's lines" {
	local round
	for round in 1 2 3 4; do
		guest_sh -e PMCGATE_OUTPUT=$round.json 'for _ in $(seq 12); do region-life calls=5 & done; wait'
		assert_equal "$(jq -sc 'map(select(.final).calls) | [length, add]' $round.json)" '[12,60]'
	done
}

@test "regions in exit handlers and destructors count" {
	life late=2 calls=1
	assert_equal "$(totals)" 'destructor 2 ok,handler 1 ok,work 1 ok'
	run --separate-stderr guest region-life late=2
	assert_stderr --regexp 'region handler: 1 call.*region destructor: 2 calls'
}

@test "without access or the module, time and calls are measured and the report gives the reason" {
	run guest -u dave -e PMCGATE_OUTPUT=out.json region-life calls=3
	assert_success
	assert_output ''
	assert_equal "$(totals)" 'work 3 uncounted'
	run -0 pmcgate report out.json
	assert_line --regexp '^regions +failure +node1: .*the group pmcgate'

	rm out.json
	unload_module
	life calls=3
	assert_equal "$(jq -c '[.type, .calls, .elapsed_ns > 0]' out.json | xargs)" '[failure,null,false] [region,3,true]'
	assert_regex "$(pmcgate report --json out.json | jq -r .reason)" 'module is not loaded'
}

# bats test_tags=slow
@test "the report gives the reason for an event that was not counted" {
	guest -e PMCGATE_EVENTS=dram,cylces -e PMCGATE_OUTPUT=out.json region-life calls=1
	run -0 pmcgate report out.json
	assert_line --regexp "^regions +failure +node1: .*'cylces'"
}

# bats test_tags=slow
@test "the first call's window for DRAM holds none of the set-up" {
	guest -e PMCGATE_EVENTS=dram -e PMCGATE_OUTPUT=out.json strace -o trace region-life marked-calls=2
	# The system calls from each sample that begins a call to the one that ends it, after how many others.
	run gawk -F'(' '/^ioctl.*_IOC\(/ { if (inside) print window; inside = 0; window = ""; last = substr($0, 1, index($0, ")")); seen[last]++; next }
		/^getppid/ { inside = 1; print seen[last] }
		{ window = window " " $1 }' trace
	assert_equal "${lines[1]}" "${lines[3]}"
	assert_regex "${lines[1]}" getppid
	# One sample came before the first call's, and started the counters.
	assert_equal "${lines[0]} ${lines[2]}" '2 4'
}

@test "the file is where the start of the program says, whatever it does then" {
	guest -e SLURM_JOB_ID=5 -e SLURM_PROCID=2 -e 'PMCGATE_OUTPUT=out.%j/%r.json' region-life wander calls=2 wander
	assert_equal "$(jq -c '[.job, .rank, .calls]' out.5/2.json)" '["5",2,2]'
	root -e PMCGATE_OUTPUT=out.json region-life calls=1 jail=2001 calls=2
	assert_equal "$(totals)" 'work 3 ok'
}

# bats test_tags=slow
@test "a plugin that is unloaded takes the saving thread with it" {
	run guest -e PMCGATE_OUTPUT=out.json plugin-user /src/build/selftests/library/plugin.so
	assert_failure 43
	assert_equal "$(uniq -c <<<"$output" | xargs)" '3 child 0, descriptor 3, unloaded'
	assert_equal "$(totals)" 'plugin 6 ok'
}

# bats test_tags=slow
@test "a C++ static destructor's region counts, and Fortran can flush, with either library" {
	local library
	cat >late.cpp <<-'END'
		#include <pmcgate.h>
		static struct Run {
			Run() { pmcgate_region_begin("whole"); }
			~Run() { pmcgate_region_end("whole"); }
		} run;
		int main() {}
	END
	cat >flush.f90 <<-'END'
		use pmcgate
		integer :: ierr
		call pmcgate_region_begin('flushed')
		call pmcgate_region_end('flushed')
		call pmcgate_region_flush(ierr)
		if (ierr == 0) call kill(getpid(), 9)
		end
	END
	cp "$BUILD"/userspace/libpmcgate.{a,so.0} .
	for library in libpmcgate.a libpmcgate.so.0; do
		g++ -I"$TOP/uapi" -I"$TOP/userspace/include" -o late late.cpp $library -ljansson
		gfortran -o flush "$TOP/userspace/fortran/pmcgate.f90" flush.f90 $library -ljansson
		guest -e LD_LIBRARY_PATH=. -e PMCGATE_OUTPUT=$library.json ./late
		run -137 guest -e LD_LIBRARY_PATH=. -e PMCGATE_OUTPUT=$library.json ./flush
		assert_equal "$(totals $library.json)" 'flushed 1 ok,whole 1 ok'
	done
}

@test "a rank without regions says so, and one that wrote nothing is named" {
	guest_sh 'export PMCGATE_OUTPUT=out/%r.json SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_NTASKS=3
		SLURM_PROCID=0 region-life calls=1; SLURM_PROCID=1 region-life; SLURM_PROCID=2 region-life calls=2'
	assert_equal "$(totals out)" 'work 3 ok'
	rm out/2.json
	run -0 pmcgate report out
	assert_line --regexp '^regions +partial +no results of rank 2$'
}

# bats test_tags=slow
@test "saves take none of the program's descriptors" {
	guest -e PMCGATE_EVENTS=dram -e PMCGATE_OUTPUT=out.json region-life reopen-for-ms=1000
	assert [ ! -s own-file ]
}

@test "a program whose threads come and go, or whose main thread leaves first, ends as it would" {
	run life threads=20
	assert_success
	assert_equal "$(totals)" 'work 20 ok'
	rm out.json
	run guest -T 60 -e PMCGATE_OUTPUT=out.json region-life calls=2 pthread_exit
	assert_success
	assert_output 'still buffered'
	assert_equal "$(totals)" 'work 2 ok'
}

# bats test_tags=slow
@test "exit in a child of vfork does not pass for the end of the program" {
	life calls=1 vfork calls=4 flush _exit
	assert_equal "$(totals)" 'work 5 ok'
}

# bats test_tags=slow,nodebug
@test "under a filter that kills for a new thread, the calls themselves save" {
	run guest -e PMCGATE_EVENTS=dram -e PMCGATE_OUTPUT=out.json region-life confine calls-for-ms=2000 _exit=3
	assert_failure 3
	within 200 "${lines[0]#calls: }" "$(jq .calls out.json)"
	assert [ "${lines[1]#syscw: }" -lt 80 ]
}

# bats test_tags=slow
@test "standard output as the file gets each region once" {
	guest_sh 'PMCGATE_OUTPUT=/dev/stdout region-life calls-for-ms=200 | cat >out.json'
	assert_equal "$(grep -c '"type":"region"' out.json)" 1
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What a program with regions prints and writes at exit.
# bats file_tags=once
load helpers

setup_file() {
	boot snb-ep
}

@test "the table goes to standard error, in the order of first use" {
	run --separate-stderr guest region-loop 1 second first
	assert_success
	assert_output ''
	assert_stderr --regexp 'region second: 1 call, 1 thread.*DRAM read +0 bytes.*of the calling thread alone.*instructions +20[0-9]{5}.*region first'
}

@test "awkward names survive the table and JSON" {
	local names=('a,"b"' $'two\nlines\e[2J' 'größe' $'latin\xe9')
	run --separate-stderr guest region-loop 1 "${names[@]}"
	assert_stderr --partial 'region a,"b": 1 call'
	assert_stderr --partial 'region two\x0alines\x1b[2J: 1 call'

	guest -e PMCGATE_OUTPUT=out.json region-loop 1 "${names[@]}"
	assert_equal "$(wc -l <out.json)" 4
	assert_equal "$(jq -sc 'map(.region)' out.json)" '["a,\"b\"","two\nlines\u001b[2J","größe","latin\\xe9"]'
}

@test "the file is named for job, host and rank, in a directory made for it" {
	run guest -e SLURM_JOB_ID=77 -e SLURM_PROCID=3 -e 'PMCGATE_OUTPUT=out.%j/%h.%r.json' region-loop 1 loop
	assert_output ''
	run jq -c '[.format, .type, .job, .rank, .calls, .unfinished]' "out.77/$(guest uname -n).3.json"
	assert_output '[1,"region","77",3,1,false]'
}

@test "runs are appended and can be told apart, and a forked child adds only its own regions" {
	guest -e PMCGATE_OUTPUT=out.json region-loop 1 old
	guest -e PMCGATE_OUTPUT=out.json region-loop 1 parent fork child
	assert_equal "$(jq -sc 'group_by(.started_unix_ns) | map(map(.region))' out.json)" '[["old"],["child","parent"]]'
	assert_equal "$(jq -r .program out.json | uniq)" region-loop
}

@test "a lock on the file that is never given up does not hold up the exit" {
	local mode
	for mode in shared exclusive; do
		run guest -T 100 -e PMCGATE_OUTPUT=/tmp/$mode.json flock --$mode /tmp/$mode.json region-loop 1 loop
		assert_success
		assert_equal "$(guest cat /tmp/$mode.json | jq -r .region | uniq)" loop
	done
}

@test "a process waits for its turn at the file for as long as others are writing it" {
	start writer flock /tmp/busy.json bash -c \
		'exec >>/tmp/busy.json; touch begun; while ((SECONDS < 6)); do echo; read -rt 0.02 <> <(:); done; echo {}'
	wait_until test -e begun
	guest -e PMCGATE_OUTPUT=/tmp/busy.json region-loop 1 loop
	finish writer
	assert_equal "$(guest cat /tmp/busy.json | jq -r .region | xargs)" 'null loop'
}

@test "a closed pipe or a limit on file size leaves the exit status alone" {
	run guest region-loop 1 loop break-stderr
	assert_success
	run guest_sh 'ulimit -f 0; PMCGATE_OUTPUT=/tmp/limited.json region-loop 1 loop'
	assert_success
	assert_output --partial 'File too large'
}

@test "exit from a signal handler inside a region call ends the program" {
	run guest -T 60 region-loop 1 loop exit-inside
	assert_failure 43
	assert_output --regexp 'region exit-inside: .*DRAM +failed'
	assert_output --regexp 'region loop: 1 call.*DRAM read +0 bytes'
}

@test "a region that never ended has no figures" {
	guest -e PMCGATE_OUTPUT=out.json region-loop 1 open
	run jq -c '[.unfinished, .calls, .dram.read_bytes, .events.cycles.value, .dram.status]' out.json
	assert_output '[true,0,null,null,"uncounted"]'
}

@test "results that cannot be written go to standard error with the reason" {
	run --separate-stderr guest -e PMCGATE_OUTPUT=/dev/full region-loop 1 loop
	assert_success
	assert_stderr --regexp 'cannot write /dev/full: No space.*region loop: 1 call'
}

@test "a mistyped event is named at exit, and the program runs on" {
	run --separate-stderr guest -e PMCGATE_EVENTS=dram,cylces region-loop 1 loop
	assert_success
	assert_stderr --regexp "DRAM read +0 bytes.*cylces +uncounted .*'cylces'.*nearest are cycles"
	guest -e PMCGATE_EVENTS=dram,cylces -e PMCGATE_OUTPUT=out.json region-loop 1 loop
	assert_equal "$(jq -c '[.dram.status, .events.cylces.value, (.events.cylces.reason | test("nearest"))]' out.json)" \
		'["ok",null,true]'
}

@test "a user outside the group is told which, and gets no report" {
	run --separate-stderr guest -u dave region-loop 1 loop
	assert_success
	assert_line --regexp '/dev/pmcgate.*the group pmcgate'
	assert_stderr ''
}

@test "without the module or a result file the calls fail, and the program runs on" {
	unload_module
	run --separate-stderr guest region-loop 1 loop
	assert_success
	assert_equal "$(grep -c 'module is not loaded' <<<"$output")" 2
	assert_stderr ''
}

@test "the default events shrink to DRAM where cores are closed, and named ones do not" {
	load_module core=0
	guest -e PMCGATE_OUTPUT=out.json region-loop 1 loop
	assert_equal "$(jq -c '[.dram.status, .events]' out.json)" '["ok",{}]'
	run guest -e PMCGATE_EVENTS=dram,cycles region-loop 1 loop
	assert_output --partial 'core=0'
}

@test "kernel-mode events are refused where the administrator forbids them" {
	load_module ring0=0
	run guest -e PMCGATE_EVENTS=cycles:k region-loop 1 loop
	assert_output --partial "'cycles:k' counts in the kernel, which the module's ring0=0 forbids"
}

@test "C++ and Fortran programs build against the installed library and run" {
	local flags
	make -s -C "$TOP/userspace" O="$BUILD/userspace" PREFIX="$PWD/usr" install
	export PKG_CONFIG_PATH=$PWD/usr/lib/pkgconfig
	read -ra flags < <(pkg-config --cflags --libs pmcgate)
	g++ -std=c++11 -Wall -Wextra -Wshadow -pedantic -Werror -DPMCGATE_REGIONS -o measured \
		"$BATS_TEST_DIRNAME/host/outside.cpp" "${flags[@]}"
	g++ -Wall -Werror -o plain "$BATS_TEST_DIRNAME/host/outside.cpp" "${flags[@]}"
	gfortran -o fortran "$(pkg-config --variable=fortran pmcgate)" \
		"$TOP/userspace/examples/triad_fortran.f90" "${flags[@]}"

	# A guest cannot follow the host's links in this directory.
	cp usr/lib/libpmcgate.so.0 .
	run guest -c 0 -e LD_LIBRARY_PATH=. -e PMCGATE_EVENTS=instructions ./measured
	assert_line --index 0 --partial 'pmcgate region c++: 1 call'
	run guest -e LD_LIBRARY_PATH=. ./fortran
	assert_line --partial 'pmcgate region triad: 1 call'
	run nm -u plain
	assert_output --partial pmcgate_open
	refute_output --partial pmcgate_region

	# The shared library exports the header's names, and no others.
	assert_equal "$(nm -D --defined-only -j usr/lib/libpmcgate.so | sort)" \
		"$(sed -nE '/^(static|typedef|struct [a-z_]+;)/d; s/^[a-z].*[ *](pmcgate_[a-z_]+)(\(.*|;)$/\1/p' usr/include/pmcgate.h | sort)"
	make -s -C "$TOP/userspace" PREFIX="$PWD/usr" uninstall
	assert_equal "$(find usr ! -type d)" ''
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# CMake, C++, LIKWID's markers and Python, on an installation that was moved.
# bats file_tags=slow,nodebug
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load programs

MOVED=$SHARED_ROOT/moved
BUILT=$SHARED_ROOT/built

setup_file() {
	make -s -C "$TOP/userspace" PREFIX="$SHARED_ROOT/first" PYTHONDIR="$SHARED_ROOT/first/python" install
	# A guest cannot follow the host's links in this directory.
	cp -rL "$SHARED_ROOT/first" "$MOVED"
	rm -r "$SHARED_ROOT/first"
	build_project "$MOVED" "$BUILT"
	boot snb-ep cpus=2
}

measure() {
	rm -f out.json
	guest -e PMCGATE_OUTPUT=out.json "$@"
}

script() {
	measure -e LD_LIBRARY_PATH="$MOVED/lib" -e PYTHONPATH="$MOVED/python" /usr/bin/python3 /src/selftests/library/python/script.py
}

@test "C, C++ and Fortran programs of a CMake project report the ordered bytes" {
	measure "$BUILT/in-c"
	assert_equal "$(work_in out.json)" "1 $ORDERED"
	measure "$BUILT/in-cxx"
	assert_equal "$(work_in out.json)" "3 $ORDERED"
	measure "$BUILT/in-fortran"
	assert_equal "$(work_in out.json)" "1 $ORDERED"
}

@test "CMake says why it refuses a version or a component" {
	find_package() {
		printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(p NONE)' "find_package(pmcgate $1 REQUIRED)" >CMakeLists.txt
		cmake --fresh -B build -DCMAKE_PREFIX_PATH="$MOVED"
	}
	run -0 find_package 0.1...99
	run -1 find_package 99
	assert_output --partial 'requested version "99"'
	run -1 find_package 0.0.1...0.0.2
	run -1 find_package 'COMPONENTS Fortran'
	assert_output --partial 'enable_language()'
}

@test "LIKWID's markers give the ordered bytes without the warm-up, and each thread its own counts" {
	run -0 measure "$BUILT/marked"
	assert_output $'1 calls, 2 events, counted\n1 calls, 2 events, counted'
	assert_equal "$(work_in out.json)" "2 $ORDERED"
}

@test "a region that only some threads reset has no DRAM figure" {
	measure "$BUILT/marked" first-only
	assert_equal "$(work_in out.json)" '3 null null uncounted'
}

@test "a build that says -llikwid needs only two directories, and without LIKWID_PERFMON no library" {
	local build=(cc -Wall -Werror -fopenmp -I"$MOVED/include" -I"$MOVED/include/pmcgate/likwid" "$PROJECT/marked.c")
	"${build[@]}" -o marked -DLIKWID_PERFMON -L"$MOVED/lib/pmcgate/likwid" -llikwid -Wl,-rpath,"$MOVED/lib"
	measure ./marked
	assert_equal "$(work_in out.json)" "2 $ORDERED"
	"${build[@]}" -o plain
	run -0 measure ./plain
	assert_line '0 calls, 4 events, not counted'
	assert [ ! -e out.json ]
}

@test "a Python script gets the ordered bytes from a block, a decorator, snapshots and its file" {
	run -0 script
	assert_output $'288000 96000 384000 ok\n192000 64000 256000 ok'
	assert_equal "$(work_in out.json)" "2 $ORDERED"
}

@test "a terminated Python pool is complete, with every count ok" {
	measure -e LD_LIBRARY_PATH="$MOVED/lib" -e PYTHONPATH="$MOVED/python" \
		/usr/bin/python3 /src/selftests/library/python/workers.py fork terminate
	assert_equal "$(jq -s -c 'map(select(.region == "work" and .final)) | [(map(.calls) | add), (map(.dram.status, .events.instructions.status) | unique)]' out.json)" \
		'[600,["ok"]]'
}

@test "Python gets a total where reads and writes are counted together" {
	boot k10 cpus=2
	run -0 guest -e LD_LIBRARY_PATH="$MOVED/lib" -e PYTHONPATH="$MOVED/python" /usr/bin/python3 -c 'if True:
		import os, pmcgate
		before = pmcgate.snapshot()
		os.system("modelctl traffic 0.0.0 3000 1000")
		print(*(pmcgate.snapshot() - before)[:3])'
	assert_output 'None None 256000'
}

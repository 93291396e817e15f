#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The library on the two-socket Sandy Bridge-EP.
load helpers

setup_file() {
	boot snb-ep
}

after_each() {
	paranoid 3
	guest modelctl cache off
}

@test "gates, batches, plans and snapshots" {
	passes library-gate
}

@test "inline RDPMC" {
	passes library-rdpmc
}

@test "events and meters" {
	passes library-meter
}

@test "regions, where perf events are open to users" {
	paranoid 2
	passes library-regions
}

@test "regions in programs that cancel, close, jump and fork, where perf events are open" {
	paranoid 2
	passes library-host
}

@test "regions, where the module opens their events" {
	passes library-regions
}

@test "regions in programs that cancel, close, jump and fork, where the module opens their events" {
	passes library-host
}

@test "48-bit counters and DRAM counters wrap without a wrong count" {
	paranoid 2
	passes library-machine counts_are_exact_across_every_boundary_by_rdpmc_and_by_ioctl \
		snapshots_and_regions_give_the_ordered_traffic
}

@test "the RDPMC example counts its loop" {
	run guest rdpmc
	assert_success
	assert_output --regexp '^20[01][0-9]{4} instructions for a loop of 2000000, on PMC3 .* by RDPMC$'
}

@test "a region, pmcgate run and perf stat agree on a loop's instructions" {
	local loop=200000000
	guest -c 1 -e PMCGATE_EVENTS=instructions -e PMCGATE_OUTPUT=region.json region-loop 100 loop
	guest -c 1 pmcgate run -e instructions --per node --json -o run.json -- region-loop 100 loop
	root -c 1 perf stat -x, -o perf.csv -e instructions:u region-loop 100 loop

	within 1 $loop "$(jq .events.instructions.value region.json)"
	# These two also count the start of the process.
	within 5 $loop "$(jq -s 'map(select(.event == "instructions"))[-1].value' run.json)"
	within 5 $loop "$(awk -F, '/instructions/ { print $1 }' perf.csv)"
}

# bats test_tags=once
@test "the OpenMP triad reads three arrays for each one that it writes" {
	local array=$((32 << 20))
	guest modelctl cache on
	guest -e OMP_PROC_BIND=true -e OMP_WAIT_POLICY=passive -e PMCGATE_OUTPUT=triad.json triad 32
	within 20 $((3 * array)) "$(jq .dram.read_bytes triad.json)"
	within 20 $array "$(jq .dram.write_bytes triad.json)"
	assert_equal "$(jq -c '[.threads, .dram.status, .events.cycles.value > 0]' triad.json)" '[4,"ok",true]'
}

# bats test_tags=once
@test "the Fortran triad gets its own results" {
	guest modelctl cache on
	run --separate-stderr guest -c 1 triad_fortran
	assert_success
	assert_line --regexp '^bytes an element: 2[34]\.[0-9]+ read, [78]\.[0-9]+ written \(ok\)$'
	assert_line --regexp '^instructions an element: [1-9]'
	assert_stderr --partial 'pmcgate region triad: 1 call, 1 thread'
}

# bats test_tags=once
@test "ThreadSanitizer and AddressSanitizer find nothing" {
	local program
	for program in library-stress-tsan library-stress-asan; do
		# This ThreadSanitizer knows only the address space of older kernels.
		run guest -e PMCGATE_OUTPUT=$program.json setarch -R $program
		assert_success
		assert_output ''
		assert_equal "$(jq -s length $program.json)" 6
	done
}

# bats test_tags=slow
@test "events and meters, under AddressSanitizer" {
	passes library-meter-asan
}

# bats test_tags=once
@test "a plugin that holds the static library reports when it is unloaded, and leaves nothing behind" {
	local level
	for level in 2 3; do
		paranoid $level
		run --separate-stderr guest plugin-user /src/build/selftests/library/plugin.so
		assert_failure 43
		assert_equal "$(uniq -c <<<"$output" | xargs)" '3 child 0, descriptor 3, unloaded'
		# shellcheck disable=SC2154 # run sets it
		assert_equal "$(grep -c 'region plugin: 2 calls, 2 threads' <<<"$stderr")" 3
	done
}

# bats test_tags=slow
@test "under valgrind a program runs, memcheck finds nothing, and core events say why they are uncounted" {
	paranoid 2
	run guest -e PMCGATE_OUTPUT=out.json valgrind -q --error-exitcode=9 region-loop 1 loop
	assert_success
	assert_output ''
	assert_equal "$(jq -c '[.dram.status, .events.cycles.value, (.events.cycles.reason | test("valgrind"))]' out.json)" \
		'["ok",null,true]'
	run guest valgrind -q --tool=none rdpmc
	assert_success
	refute_output --partial 'by RDPMC'
}

# bats test_tags=slow
@test "a debugger that stops a program inside a region does not change its count" {
	paranoid 2
	guest -e PMCGATE_OUTPUT=out.json gdb -nx -batch -ex 'break known_loop' -ex run -ex 'stepi 20' \
		-ex continue -ex continue --args region-loop 2 loop
	assert_equal "$(jq -r .events.instructions.status out.json)" ok
	within 10 4000000 "$(jq .events.instructions.value out.json)"
}

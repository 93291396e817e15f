#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The benchmark's own honesty, on work whose counts are known. No speed is held here.
# bats file_tags=slow
load ../tool/helpers

setup_file() {
	boot -a nmi_watchdog=0 snb-ep tcg=single
	root modprobe intel-uncore
}

# figure ROW COLUMN: a cell of the first row with that name in $output.
figure() {
	awk -v row="  $1  " -v column="$2" '
		$NF == "peer/ours" { for (i = 1; i <= NF; i++) at[$i] = i }
		index($0, row) == 1 { $0 = substr($0, length(row)); print $at[column]; exit }' <<<"$output"
}

@test "the benchmark charges a row with its own work and no more" {
	run root pmcgate-bench own
	assert_success
	assert_equal "$(figure 'getppid, for scale' syscalls)" 1
	assert [ "$(figure 'getppid, for scale' user)" -lt 10 ]
	assert_equal "$(figure /dev/cpu/N/msr syscalls)" 7
	assert_equal "$(figure /dev/cpu/N/msr MSR)" 7
	assert_equal "$(figure 'plan, library' RDPMC)" 7
}

@test "the benchmark sees the CPUs that a row interrupts" {
	run root pmcgate-bench node
	assert_success
	assert_equal "$(figure 'plan, library' IPIs)" 3
	assert [ "$(figure 'plan, library' others)" -gt 100 ]
}

@test "the benchmark's cycles are the weighted sum, and a ratio lies within its range" {
	local row='plan, library' ratio='([0-9.]+)x \[([0-9.]+), ([0-9.]+)\]'
	run root pmcgate-bench node
	assert_success
	assert_equal "$(figure "$row" cycles)" \
		$(($(figure "$row" instructions) + 2000 * $(figure "$row" IPIs) + 30 * $(figure "$row" RDPMC) + 100 * $(figure "$row" MSR)))
	[[ $output =~ $ratio ]]
	jq -en "${BASH_REMATCH[2]} < ${BASH_REMATCH[1]} and ${BASH_REMATCH[1]} < ${BASH_REMATCH[3]}"
}

@test "the benchmark has perf read both counters of every channel" {
	run root pmcgate-bench dram
	assert_success
	assert_equal "$(figure 'perf group reads' syscalls)" 8
	assert_equal "$(figure 'perf group reads' CF8)" 32
}

@test "a peer that cannot run gets no figure and no ratio" {
	run guest pmcgate-bench own
	assert_success
	assert_line --regexp '/dev/cpu/N/msr +not measured: it needs root'
	refute_line --regexp '[0-9]x'
}

@test "a row of ours that cannot run fails the benchmark" {
	run root pmcgate write -p 0 PERFEVTSEL0=0x41003c -- pmcgate-bench own
	assert_failure 1
	assert_line --regexp 'checked counts, plan, library +FAILED'
}

@test "the benchmark gives times, and judges no target by them" {
	run root pmcgate-bench -t own
	assert_success
	assert [ "$(figure 'plan, library' ns)" -gt 0 ]
	refute_output --regexp 'met|MISSED'
}

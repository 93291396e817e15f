#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate watch and export, and several users at once.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
load helpers
load results

setup_file() {
	boot snb-ep
}

after_each() {
	guest modelctl background all 0 0
}

# "SOCKET CONTROLLER CHANNEL READS WRITES" lines from the exporter's file.
exported() {
	gawk -F '[" ]' '/^pmcgate_dram_read_bytes/ { print $2, $4, $6, $NF, 0 }
		/^pmcgate_dram_write_bytes/ { print $2, $4, $6, 0, $NF }' "$1" | sum_to 3
}

exports() {
	[[ $(exported "$1") == "$2" ]]
}

# bats test_tags=once
@test "with no command it watches, and rates are decimal megabytes a second" {
	guest modelctl background all 1000000 250000
	run guest pmcgate -n 3 -I 500ms
	assert_success
	assert_equal "${#lines[@]}" 10
	assert_line -n 0 --regexp '^time +DRAM +read MB/s +write MB/s +total MB/s +status$'
	read -r reads writes < <(gawk '$2 == "node" { print $3, $4 }' <<<"$output" | sort -n | sed -n 2p)
	assert_near "$reads" 512 2
	assert_near "$writes" 128 2
}

# bats test_tags=once
@test "on a terminal each row has a bar in proportion to its traffic" {
	guest_sh 'modelctl background 0 800000 200000; modelctl background 1 400000 100000'
	run guest -t -e TERM=xterm sh -c 'stty cols 80; pmcgate watch -n 1'
	assert_line --regexp '^socket 0 .* ok +#{16}={4}[[:space:]]*$'
	assert_line --regexp '^socket 1 .* ok +#{8}={2}[[:space:]]*$'
}

@test "an exporter, a watch and a run of three users are all exact, whoever leaves first" {
	start exporter -u carol pmcgate export --textfile out.prom -I 100ms
	wait_until test -s out.prom
	exported out.prom >before
	start_watch watcher -u bob pmcgate watch --csv --per channel -I 100ms
	start_run job pmcgate run --csv --per channel
	guest modelctl spread 1000003 300007 >first
	wait_until exports out.prom "$(cat before first | sum_to 3)"
	end_watch exporter
	assert_success
	guest modelctl spread 50021 70001 >second
	end_watch watcher
	assert_success
	guest modelctl spread 90001 1009 >third
	end_run job
	assert_equal "$(csv_bytes watcher.out)" "$(cat first second | sum_to 3)"
	assert_equal "$(csv_bytes job.err)" "$(cat first second third | sum_to 3)"
}

# bats test_tags=once
@test "a sample is one ioctl and one write, in every format" {
	local format
	for format in --csv --json --per=channel; do
		guest strace -o trace pmcgate watch $format -I 1ms -n 30 >/dev/null
		# What lies between the tenth wait and the thirtieth.
		assert_equal "$(gawk -F '(' '$1 == "rt_sigtimedwait" { n++ } n >= 10 && n < 30 { print $1 }' trace |
			sort | uniq -c | xargs)" '20 ioctl 20 rt_sigtimedwait 20 write'
	done
}

# bats test_tags=once
@test "a closed pipe ends the output quietly, and a full disk is reported" {
	run guest bash -c 'set -o pipefail; pmcgate watch -I 1ms | true && pmcgate export --textfile - -I 1ms | true
		echo $?'
	assert_output 0
	run -125 guest_sh 'pmcgate watch -I 1ms --json >/dev/full'
	assert_output 'pmcgate: cannot write to standard output: No space left on device'
}

# bats test_tags=once
@test "SIGTERM ends a watch whose reader has stopped reading" {
	start watcher sh -c 'mkfifo /tmp/stuck; exec pmcgate watch -I 1ms --json --per channel 1<>/tmp/stuck'
	wait_until guest grep -qE 'pipe_(write|wait)' "/proc/$(<watcher.pid)/wchan"
	end_watch watcher
	assert_failure 125
	assert_stderr --partial 'cannot write to standard output'
}

# bats test_tags=slow
@test "memory is small and stays flat" {
	start_watch watcher sh -c 'echo started; exec pmcgate watch -I 1ms --json --per channel >/tmp/rows'
	resident_after() {
		guest_sh "until [ \$(wc -l </tmp/rows) -gt $1 ]; do sleep 1; done
			gawk '/^(RssAnon|VmHWM)/ { print \$2 }' /proc/$(<watcher.pid)/status" | xargs
	}
	read -r _ early < <(resident_after 800)
	read -r peak late < <(resident_after 40000)
	guest rm /tmp/rows
	assert_equal "$late" "$early"
	assert [ "$peak" -lt 5120 ]
}

# bats test_tags=once
@test "the exporter needs only read access, and its totals outlast it" {
	load_module
	root chmod 640 /dev/pmcgate
	guest pmcgate run -o out -- modelctl spread 100003 50021 >truth
	run guest_sh 'umask 077; pmcgate export -n 1 --textfile out.prom; stat -c %a out.prom*'
	assert_output 644
	assert_equal "$(exported out.prom)" "$(sum_to 3 <truth)"
	grep -qx 'pmcgate_up 1' out.prom
	assert_near "$(sed -n 's/^pmcgate_last_sample_timestamp_seconds //p' out.prom)" "$(guest date +%s)" 0.00001

	# Nobody measured in between, which a query has to be able to tell.
	guest pmcgate export -n 1 --textfile next.prom
	assert_equal "$(grep -h ^pmcgate_start_timestamp_seconds out.prom next.prom | uniq | wc -l)" 2
}

# bats test_tags=once
@test "the exporter replaces its file whole, and says that it is down when it stops" {
	start exporter strace -o trace -e trace=%file pmcgate export --textfile /tmp/out.prom -I 50ms -n 3
	finish exporter
	assert_equal "$(grep -c '^rename(.*, "/tmp/out.prom") = 0' trace)" 3
	refute grep 'open.*"/tmp/out.prom"' trace

	start exporter pmcgate export --textfile out.prom
	wait_until grep -qsx 'pmcgate_up 1' out.prom
	end_watch exporter
	grep -qx 'pmcgate_up 0' out.prom

	run -125 guest -u dave pmcgate export --textfile dave.prom
	assert_equal "$(grep -v '^#' dave.prom)" 'pmcgate_up 0'
	run -125 guest pmcgate export --textfile /proc/out.prom
	assert_output --partial 'cannot create a file beside /proc/out.prom'
}

# bats test_tags=slow
@test "promtool accepts the metrics" {
	guest pmcgate export -n 1 --textfile out.prom
	run promtool check metrics <out.prom
	assert_success
	assert_output ''
}

@test "after SIGKILL the registers return once the last holder is gone, and no flag is needed" {
	local idle
	idle=$(imc_controls)
	start_watch holder fork-holder
	start_run job pmcgate run
	signal holder KILL
	signal job KILL
	touch job.go
	refute [ "$(imc_controls)" = "$idle" ]
	guest pmcgate run --csv -o out.csv -- modelctl spread 100003 50021 >truth
	assert_equal "$(csv_bytes out.csv)" "$(sum_to 1 <truth)"

	guest busybox kill -KILL "$(<holder.out)"
	restored() { [[ $(imc_controls) == "$idle" ]]; }
	wait_until restored
}

# bats test_tags=once
@test "the exporter prints its metrics once if the file is -" {
	run guest pmcgate export --textfile -
	assert_success
	assert_equal "$(grep -c '^pmcgate_up 1$' <<<"$output") $(grep -c '^pmcgate_dram_bytes_total{' <<<"$output")" '1 8'
	assert [ ! -e - ]
}

# bats test_tags=slow
@test "the exporter's timestamp follows a step of the clock" {
	boot snb-ep cpus=2
	start exporter pmcgate export --textfile out.prom -I 100ms
	wait_until grep -qs ^pmcgate_last_sample out.prom
	root date -s @4000000000
	wait_until grep -qs '^pmcgate_last_sample_timestamp_seconds 4000000' out.prom
}

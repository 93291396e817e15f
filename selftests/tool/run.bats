#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate run: its figures, and what it does to the command.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
load helpers
load results

setup_file() {
	boot snb-ep
}

@test "ordered traffic is exact to the byte on each channel, under the documented header" {
	run --separate-stderr guest pmcgate run --csv --per channel -- modelctl spread 1000003 500009
	assert_success
	assert_equal "${stderr_lines[0]}" "$HEADER"
	assert_equal "${#stderr_lines[@]}" 9
	assert_equal "$(csv_bytes <<<"$stderr")" "$(sum_to 3 <<<"$output")"
}

# bats test_tags=once
@test "every format and level shows the same exact traffic" {
	guest_sh 'command="modelctl spread 3000017 1000003"
		for per in node socket controller channel; do
			command="pmcgate run --per $per -o $per.txt pmcgate run --csv --per $per -o $per.csv \
				pmcgate run --json --per $per -o $per.json $command"
		done
		$command >truth'
	local depth=0 per
	for per in node socket controller channel; do
		assert_equal "$(csv_bytes $per.csv)" "$(sum_to $depth <truth)"
		assert_equal "$(json_bytes $per.json)" "$(sum_to $depth <truth)"
		assert_equal "$(gawk '$NF == "ok" { print $(NF - 5), $(NF - 4) }' $per.txt)" \
			"$( (sum_to $depth <truth; ((!depth)) || sum_to 0 <truth) |
				gawk '{ printf "%.1f %.1f\n", $4 / 1e6, $5 / 1e6 }')"
		depth=$((depth + 1))
	done
}

# bats test_tags=once
@test "intervals follow each other and add up to the whole" {
	guest pmcgate run --csv -I 20ms -o out.csv -- \
		sh -c 'until modelctl spread 70001 30011 && [ "$(wc -l <out.csv)" -gt 8 ]; do :; done' >truth
	assert_equal "$(csv_bytes out.csv)" "$(sum_to 1 <truth)"
	assert_equal "$(grep -c time_ns out.csv)" 1
	columns 1 out.csv | sort -nc
}

@test "the exit status is the command's, and its options are its own" {
	run --separate-stderr guest pmcgate run sh -c 'echo "$@"; exit 43' sh -o x --csv -I -h
	assert_failure 43
	assert_output '-o x --csv -I -h'
	assert_stderr --regexp 'node .* ok'
}

# bats test_tags=once
@test "a killed command gives 128 plus the signal, with a report" {
	run --separate-stderr guest pmcgate run --csv -- sh -c 'modelctl traffic 1 100 10; kill -KILL $$'
	assert_failure 137
	assert_equal "$(csv_bytes <<<"$stderr")" $'0 - - 0 0\n1 - - 25600 2560'
}

# bats test_tags=once
@test "a missing command gives 127, and one that cannot run 126" {
	run -127 guest pmcgate run -- no-such-program
	assert_output "pmcgate: cannot run 'no-such-program': No such file or directory"
	run -126 guest pmcgate run -- /etc/passwd
}

# bats test_tags=once
@test "the command inherits no descriptor and no blocked signal" {
	local probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd'
	assert_equal "$(guest pmcgate run -o out -- busybox sh -c "$probe")" "$(guest busybox sh -c "$probe")"
}

@test "from a cpuset of one CPU on the second socket, both sockets are measured" {
	run --separate-stderr guest -c 3 pmcgate run --csv -- \
		sh -c 'modelctl spread 100003 50021 >truth; grep Cpus_allowed_list /proc/self/status'
	assert_output $'Cpus_allowed_list:\t3'
	assert_equal "$(csv_bytes <<<"$stderr")" "$(sum_to 1 <truth)"
}

# bats test_tags=once
@test "a pinned command stays pinned when core events are counted" {
	run guest taskset -c 2 pmcgate run -e cycles -o out -- grep Cpus_allowed_list /proc/self/status
	assert_output $'Cpus_allowed_list:\t2'
}

# bats test_tags=once
@test "signals reach the command, and the report follows" {
	start job pmcgate run --csv -- busybox sh -c 'trap "touch usr1" USR1
		modelctl traffic 0 5 5; touch up; while :; do sleep 0.1; done'
	wait_until test -e up
	signal job USR1
	wait_until test -e usr1
	signal job TERM
	finish job
	assert_failure 143
	assert_equal "$(csv_bytes job.err)" $'0 - - 1280 1280\n1 - - 0 0'
}

# bats test_tags=once
@test "signals reach the command while nobody reads the rows, and then the run ends" {
	start job sh -c 'mkfifo /tmp/rows.$$; exec 3<>/tmp/rows.$$
		exec pmcgate run --json --per channel -I 1ms -o /tmp/rows.$$ -- busybox sh -c "
			trap \"touch usr1\" USR1; touch up; while :; do sleep 0.1; done"'
	wait_until test -e up
	wait_until root grep -qE 'pipe_(write|wait)' "/proc/$(<job.pid)/wchan"
	signal job USR1
	wait_until test -e usr1
	signal job TERM
	finish job
	assert_failure 143
	assert_stderr --partial 'cannot write to /tmp/rows'
}

# bats test_tags=once
@test "at a time limit the results are saved although the command ignores SIGTERM" {
	start job pmcgate run --json -o out.json -- busybox sh -c 'trap "" TERM
		modelctl spread 9001 7001 >truth; touch up; exec sleep 1000 >&- 2>&-'
	wait_until test -e up
	signal job TERM
	wait_until grep -q '"socket":1' out.json
	signal job KILL
	assert_equal "$(json_bytes out.json)" "$(sum_to 1 <truth)"
}

# bats test_tags=once
@test "the output's name takes host, job, rank and pid, and its directories are made" {
	run guest -e SLURM_JOB_ID=77 -e SLURM_PROCID=5 pmcgate run --json -o 'out.%j/a/%h.%r.%p.100%%' -- \
		sh -c 'echo $(hostname).5.$PPID'
	assert_equal "$(jq -c '[.format, .socket]' "out.77/a/$output.100%")" $'[1,0]\n[1,1]'
}

# bats test_tags=once
@test "a user outside the group is told so, and gets no rows" {
	run --separate-stderr guest -u dave pmcgate watch --csv -n 1
	assert_failure 125
	assert_output ''
	assert_stderr --regexp '/dev/pmcgate.*group.*pmcgate'

	run --separate-stderr guest -u dave pmcgate run --csv -- echo ran
	assert_failure 125
	assert_output ran
	assert_equal "${#stderr_lines[@]}" 1
	assert_stderr --regexp '/dev/pmcgate.*group.*pmcgate'
}

# bats test_tags=once
@test "in a job, a rank that cannot measure runs, keeps its status and says why" {
	run --separate-stderr guest -u dave -e SLURM_JOB_ID=1 pmcgate run --json -o out.json -- echo ran
	assert_success
	assert_output ran
	run pmcgate report out.json
	assert_line --regexp ' missing +.*/dev/pmcgate'
}

# bats test_tags=once
@test "a bad request is refused before the command starts, except in a job" {
	run -125 guest pmcgate run -o /proc/none/out -- touch ran
	assert_output --partial /proc/none
	run -125 guest pmcgate run -e cycels -- touch ran
	assert_output --regexp "cycels.*cycles"
	assert [ ! -e ran ]

	run --separate-stderr guest -e PMI_RANK=0 pmcgate run --csv -o /proc/none/out -- touch ran
	assert_success
	assert [ -e ran ]
	assert_equal "${stderr_lines[1]}" "$HEADER"
}

@test "when access is revoked in mid-run, the command runs to its end" {
	start_run job -u bob pmcgate run --csv -I 50ms -o out.csv
	run root pmcgate revoke bob
	assert_output 'Revoked 1 descriptor of bob.'
	wait_until grep -q 'revoked.*runs on' job.err
	refute job_ended job
	end_run job
	assert_failure 125
}

# bats test_tags=once
@test "a full disk is reported, and the command's failure still shows" {
	run -125 guest pmcgate run -o /dev/full -- true
	assert_output 'pmcgate: cannot write to /dev/full: No space left on device'
	run -43 guest pmcgate run -I 1ms -o /dev/full -- sh -c 'exit 43'
	assert_output --partial 'No space left on device'
}

@test "overlapping ranks count their node once, from the first start to the last exit" {
	start_run first pmcgate run --json -o out/0.json
	guest modelctl spread 100003 1009 >truth
	start_run second -u bob pmcgate run --json -I 100ms -o 1.json
	guest pmcgate run --json -o out/2.json -- modelctl spread 200003 2003 >>truth
	end_run first
	guest modelctl spread 400009 4001 >>truth
	end_run second
	assert_equal "$(pmcgate report --csv out 1.json | csv_bytes)" "$(sum_to 0 <truth)"
	assert_equal "$(pmcgate report --json --per socket out 1.json | json_bytes)" "$(sum_to 1 <truth)"
}

# bats test_tags=once
@test "ranks that were given one file name share the file, and a later run replaces it" {
	guest_sh 'pmcgate run --json -o out.json -- sh -c "modelctl traffic 0 1 0
		pmcgate run --json -o out.json -- modelctl traffic 0 2 0"'
	assert_equal "$(jq 'select(.socket == 0).read_bytes' out.json)" $'512\n768'
	guest pmcgate run --json -o out.json -- true
	assert_equal "$(jq 'select(.socket == 0).read_bytes' out.json)" 0
	assert_equal "$(jq -r .type out.json | xargs)" 'dram dram'

	guest_sh 'pmcgate run --csv -o out.csv pmcgate run --csv -o out.csv true
		echo earlier >log; pmcgate run -o /dev/stderr true 2>>log'
	assert_equal "$(grep -c time_ns out.csv) $(wc -l <out.csv) $(head -1 log)" '1 5 earlier'
}

# bats test_tags=once
@test "a run that is killed before its first rows leaves its node partial" {
	guest_sh 'pmcgate run --json -o out/0 true; pmcgate run --json -o out/1 sh -c "kill -KILL \$PPID" || :'
	run pmcgate report out
	assert_line --regexp ' partial +a run was killed'
}

# bats test_tags=once
@test "a real-time signal goes to the command, not to the wrapper" {
	run -9 guest pmcgate run -o out bash -c 'trap "exit 9" RTMIN; kill -RTMIN $PPID; while :; do sleep 0.1; done'
	grep -q '^node .* ok' out
}

# bats test_tags=once
@test "when others have the core counters, the command runs unmeasured" {
	run -125 guest pmcgate write -p 0 0x186=0x410101 0x187=0x410102 0x188=0x410103 0x189=0x410104 -- \
		pmcgate run -p 0 -e r01c2 -- touch ran
	assert [ -e ran ]
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate run in a job: no result is lost, and none counts twice.
# bats file_tags=once
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
load helpers
load results

setup_file() {
	boot snb-ep
}

# Some keys of the report's nodes.
nodes() {
	pmcgate report --json "${@:2}" | jq -r "select(.type == \"node\") | [$1] | join(\" \")" | paste -sd ,
}

@test "ranks that share a file one after another are all kept, and the next job replaces them" {
	guest_sh 'export SLURM_JOB_ID=5
		for rank in 0 1 2; do
			SLURM_PROCID=$rank pmcgate run -o %h.json pmcgate run -o all.csv modelctl traffic 0.0.0 $((1 << rank)) 0
		done'
	assert_equal "$(nodes '.read_bytes, .status' node1.json)" '448 ok'
	assert_equal "$(csv_bytes all.csv) $(grep -c time_ns all.csv)" $'0 - - 448 0\n1 - - 0 0 1'
	guest -e SLURM_JOB_ID=6 pmcgate run -o %h.json modelctl traffic 0.0.0 8 0
	assert_equal "$(nodes '.read_bytes, .status' node1.json)" '512 ok'
}

@test "without a batch system, the ranks of one launch are kept and the next launch replaces them" {
	guest_sh 'for lines in 100 1; do for rank in 0 1; do
			PMI_RANK=$rank pmcgate run -o mpich.json modelctl traffic 0.0.0 $lines 0
			OMPI_COMM_WORLD_RANK=$((1 - rank)) PMIX_NAMESPACE=$lines pmcgate run -o ompi.json modelctl traffic 0.0.0 $lines 0
		done; done'
	assert_equal "$(nodes '.read_bytes, .status' mpich.json) $(nodes '.read_bytes, .status' ompi.json)" '128 ok 128 ok'
}

@test "a line says which job, step and rank it is of, and of how many" {
	guest_sh 'export SLURM_JOB_ID=5 SLURM_NTASKS=9 SLURM_PROCID=0
		pmcgate run -o script.json true
		export SLURM_STEP_ID=3 SLURM_STEP_NUM_TASKS=7 SLURM_PROCID=6 SLURM_NODEID=3 SLURM_STEP_TASKS_PER_NODE="2(x3),1"
		pmcgate run -o %j.%s.%r.json true
		OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=a/b pmcgate run -o %j.%s.%r.json true'
	run jq -c 'select(.line == 1) | [.job, .step, .rank, .ranks, .node_ranks, .lines]' script.json 5.3.6.json 5.a_b.1.json
	assert_output $'["5",null,0,null,null,2]\n["5","3",6,7,1,2]\n["5","a/b",1,2,null,2]'
}

@test "the file's name chooses the format, unless an option does" {
	guest pmcgate run -o a.json pmcgate run -o b.CSV pmcgate run -o c.jsonl.%r pmcgate run --csv -o d.json \
		pmcgate run -o e.json.txt modelctl traffic 0.0.0 1 0
	assert_equal "$(nodes .read_bytes a.json) $(nodes .read_bytes c.jsonl.0)" '64 64'
	assert_equal "$(head -qn 1 b.CSV d.json | uniq)" "$HEADER"
	grep -q '^node .* ok' e.json.txt
}

@test "a result file is open for reading too, which NFS demands for a shared lock" {
	run -0 guest pmcgate run -o out.json -- sh -c 'ls -l /proc/$PPID/fd'
	assert_line --regexp '^lrwx.*/out.json$'
}

@test "the command ends with a wrapper that is killed" {
	start job pmcgate run -- sh -c 'echo $$ >pid; exec sleep 1000'
	wait_until test -s pid
	signal job KILL
	wait_until guest_sh "! grep -qs '^State:.[^Z]' /proc/$(<pid)/status"
}

@test "in a container without the device, check says that and does not blame the module" {
	local hidden
	for hidden in /dev '/dev /sys' '/dev /sys /proc'; do
		run -125 root unshare -m sh -c "for at in $hidden; do mount -n -t tmpfs none \$at; done; pmcgate check"
		assert_line --regexp '^device +FAULT .*container'
		refute_line --regexp '^module +FAULT'
	done
}

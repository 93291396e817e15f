#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate peak and pmcgate roofline, and FLOPs per byte through run, regions and report.
# bats file_tags=once,nodebug
load flops

PEAK_BYTES=10e9
PEAK_FLOPS=100e9
MS=2000

# The node is measured once, since that takes ten seconds. Tests then get a copy with round figures.
measure_peak() {
	export MACHINE=$1 KEPT=$BATS_FILE_TMPDIR/kept-$1
	export CHANNELS
	boot "$1" cpus=4
	CHANNELS=$(guest modelctl channels | wc -l)
	guest modelctl background all 3000000 1000000
	guest -e XDG_CACHE_HOME="$SHARED/cache" pmcgate peak --json >"$SHARED/peak.json"
	guest modelctl background all 0 0
	mv "$SHARED/cache" "$KEPT"
	mv "$SHARED/peak.json" "$KEPT.json"
}

keep_round_peak() {
	local file
	cp -r "$KEPT" cache
	file=$(echo cache/pmcgate/peaks/*/*.json)
	jq -c ".bytes_per_s = $PEAK_BYTES | .flops_dp_per_s = $PEAK_FLOPS | .flops_sp_per_s = 2 * $PEAK_FLOPS" "$file" >round
	mv round "$file"
	chmod -R a+rwX cache
}

setup_file() {
	measure_peak spr
}

before_each() {
	keep_round_peak
}

user() {
	guest -e XDG_CACHE_HOME="$SHARED/cache" "$@"
}

# load_at MEMORY COMPUTE: sets $PHASE to run at those shares of the peaks, with $BYTES and $FLOPS.
load_at() {
	local lines mix
	lines=$(jq -n "$1 * $PEAK_BYTES * $MS / 1000 / 64 / $CHANNELS | floor")
	mix=$(mix "$MACHINE" "$(jq -n "$2 * $PEAK_FLOPS * $MS / 1000")")
	PHASE=$MS,$lines,$mix BYTES=$((lines * 64 * CHANNELS)) FLOPS=$(flops_in "$MACHINE" "$mix")
}

# point FILE REGION KEY...: those keys of a point of the roofline. "null" is the whole program.
point() {
	jq -r --arg region "$2" 'select(.type == "roofline" and "\(.region)" == $region) |
		[.[$ARGS.positional[]] | tostring] | join(" ")' "$1" --args "${@:3}"
}

# assert_figure "VALUE STATUS" EXPECTED STATUS: exact to its six decimals, or an estimate that is near.
assert_figure() {
	if [[ $3 == ok ]]; then
		assert_near "$1" "$2" 0.001 ok
	else
		assert_near "$1" "$2" 20 estimate
	fi
}

# assert_point FILE REGION BOUND FLOPS-STATUS RATIO-STATUS
assert_point() {
	assert_equal "$(point "$1" "$2" bound)" "$3"
	assert_near "$(point "$1" "$2" memory_share) -" "$(point "$1" "$2" total_bytes elapsed_ns | awk "{ print \$1 / \$2 * 1e9 / $PEAK_BYTES }")" 25 -
	[[ $4 != ok ]] || assert_equal "$(point "$1" "$2" flops)" "$FLOPS"
	assert_figure "$(point "$1" "$2" flops_per_byte status)" "$(jq -n "$FLOPS / $BYTES")" "$5"
}

# every_way BOUND MEMORY COMPUTE: $ALONE is the status of FLOPs that one reader counts, $BOTH that
# when the command and its regions both count them, and $DRAM that of the traffic.
every_way() {
	local ratio=${DRAM/ok/$ALONE} ratio_of_both=${DRAM/ok/$BOTH}
	load_at "$2" "$3"
	rm -f ./*.json

	user pmcgate run -e flops,dram -o run.json -- flop-load "-,$PHASE"
	assert_figure "$(figure run.json flops)" "$FLOPS" "$ALONE"
	assert_figure "$(figure run.json flops-per-byte)" "$(jq -n "$FLOPS / $BYTES")" "$ratio"
	pmcgate report --json run.json >report.json
	assert_point report.json null "$1" "$ALONE" "$ratio"

	user -e PMCGATE_EVENTS=flops,dram -e PMCGATE_OUTPUT=regions.json flop-load "solve,$PHASE"
	assert_figure "$(jq -r '.ratios["flops-per-byte"] | "\(.value) \(.status)"' regions.json)" \
		"$(jq -n "$FLOPS / $BYTES")" "$ratio"
	pmcgate report --json regions.json cache/pmcgate/peaks/*/*.json >report.json
	assert_point report.json solve "$1" "$ALONE" "$ratio"

	user pmcgate roofline --json -- flop-load "-,$PHASE" 2>roofline.json
	assert_point roofline.json null "$1" "$ALONE" "$ratio"
	user pmcgate roofline --json -- flop-load "solve,$PHASE" 2>roofline.json
	assert_point roofline.json solve "$1" "$BOTH" "$ratio_of_both"
}

# A guest that stalls takes longer for the same work, so what has to reach a roof aims well above it.
three_cases() {
	every_way memory 2 0.02
	every_way compute 0.05 2
	every_way neither 0.2 0.2
	beside_another_user
}

beside_another_user() {
	local cpu
	load_at 0.9 0.02
	for cpu in 2 3; do
		start bob$cpu -u bob -c $cpu flop-load -,600000,0
	done
	run user pmcgate roofline -o busy.json -- flop-load "solve,$PHASE"
	assert_success
	assert_line --regexp "^\(whole program\): no verdict: on node1 the program had only [0-9]+% of the node's busy CPU time.* such as flop-load \(bob\)"
	assert_line --regexp '^solve: no verdict: .* such as flop-load \(bob\)'
	assert_equal "$(figure busy.json flops-per-byte)" 'null shared'
	assert_equal "$(jq -c 'select(.region).ratios["flops-per-byte"]' busy.json)" '{"value":null,"status":"shared"}'
	pmcgate report --json busy.json >report.json
	assert_equal "$(point report.json null flops_per_byte bound)/$(point report.json solve flops_per_byte bound)" 'null null/null null'
	# Its FLOPs are its own all the same.
	assert_near "$(point report.json solve flops) -" "$FLOPS" 25 -

	run -125 user pmcgate peak
	assert_output --regexp '^pmcgate: the node is busy, .* such as flop-load \(bob\)'
}

@test "peak gives each socket's bandwidth as its controllers count it, and keeps the node's" {
	local socket
	for socket in 0 1; do
		assert_near "$(jq -r "select(.socket == $socket) | \"\(.bytes_per_s) \(.status)\"" "$KEPT.json")" \
			$((4000000 * 64 * CHANNELS / 2)) 10 ok
	done
	run jq -c 'select(.socket == null) | [.cpus, .cores, .vectors, .flops_dp_per_s > 1e6, .flops_sp_per_s > 1e6]' "$KEPT.json"
	assert_output '[4,4,"AVX",true,true]'
	assert_equal "$(jq .bytes_per_s "$KEPT"/pmcgate/peaks/*8462y*/4-cpus*.json)" \
		"$(jq 'select(.socket == null).bytes_per_s' "$KEPT.json")"
}

@test "roofline judges each region, stores the peaks, and keeps the command's output and status" {
	local memory
	MS=1500 load_at 2 0.02
	memory=${PHASE%%,0x*},0x40c7=1e8
	run -3 --separate-stderr user pmcgate roofline -e flops-dp -o '/tmp/out/%h.json' -- sh -c \
		"echo mine; flop-load 'triad,$memory' dgemm,1500,1000,0x40c7=37e9 halo,1500,1000,0x01c7=1e6; exit 3"
	assert_output mine
	assert_stderr --regexp $'\ntriad: memory-bound: [0-9]+% of this node\'s 10.0 GB/s'
	assert_stderr --regexp $'\ndgemm: compute-bound: [0-9]+% of this node\'s 100 GFLOP/s in double precision'
	assert_stderr --regexp $'\nhalo: far from both roofs: '

	# The shared directory is slow enough for the saves to count as other work.
	guest cp -r /tmp/out .
	pmcgate report --json --roofline job.svg out >report.json
	assert_equal "$(point report.json triad flops total_bytes vector_share status)" "800000000 $BYTES 1 ok"
	assert_equal "$(point report.json null flops)" 296801000000
	assert_equal "$(xmllint --xpath 'count(//*[@class = "point"])' job.svg)" 4
}

@test "with another user busy on half the node there is no ratio, no verdict and no peak" {
	MS=800 beside_another_user
}

# bats test_tags=slow
@test "spr: FLOPs, ratio and verdict in every way" {
	ALONE=ok BOTH=estimate DRAM=ok three_cases
}

# bats test_tags=slow
@test "skx: FLOPs, ratio and verdict in every way" {
	rm -r cache
	measure_peak skx
	keep_round_peak
	ALONE=estimate BOTH=estimate DRAM=ok three_cases
}

# bats test_tags=slow
@test "zen2: FLOPs, ratio and verdict in every way" {
	rm -r cache
	measure_peak zen2
	keep_round_peak
	ALONE=ok BOTH=ok DRAM=estimate three_cases
}

# bats test_tags=slow
@test "zen4: FLOPs, ratio and verdict in every way" {
	rm -r cache
	measure_peak zen4
	keep_round_peak
	ALONE=ok BOTH=ok DRAM=ok three_cases
}

# bats test_tags=slow
@test "a region around a parallel loop has one thread's FLOPs, and so no ratio" {
	run user pmcgate roofline -e flops-dp -- flop-load -t 2 -u loop,1500,1e6,0x40c7=1e9
	assert_line --regexp '^loop: no verdict: .* had only [3-6][0-9]% .*threads and ranks outside the region'
	assert_line --regexp '^\(whole program\): far from both roofs'

	user pmcgate roofline -e flops-dp --json -- flop-load -t 2 loop,1500,1e6,0x40c7=1e9 2>out.json
	assert_equal "$(point out.json loop flops bound)" '16000000000 neither'
	run jq -c 'select(.quantity == "flops-dp") | [.region, .over, .count, .least, .greatest]' out.json
	assert_output '["loop","threads",2,8000000000,8000000000]'
}

# bats test_tags=slow
@test "watch and run -p give FLOPs per byte only if the CPUs that they count do the node's work" {
	load_at 0.5 0.1
	user pmcgate run -p 0-3 -e flops,dram -o all.json -- flop-load "-,$PHASE"
	assert_figure "$(figure all.json flops-per-byte)" "$(jq -n "$FLOPS / $BYTES")" ok
	start load -c 0 flop-load -,600000,1e9,0x01c7=1e9
	guest pmcgate watch -n 1 -p 1-3 -e flops,dram --json >idle.json
	assert_equal "$(figure idle.json flops-per-byte)" 'null shared'
}

# bats test_tags=slow
@test "roofline measures the peak of its CPUs if none is kept, with progress on a terminal" {
	guest modelctl background all 1000000 0
	run user -t -c 0-1 pmcgate roofline -- flop-load -,1500,0,0x01c7=1000
	assert_output --partial 'measuring the peak of 2 cores: 50%'
	assert_output --regexp "memory-bound: (9[0-9]|10[0-9])% of this node's"
	assert_equal "$(cd cache/pmcgate/peaks/* && echo ./*)" './2-cpus_2-cores_1-caches_1-sockets.json ./4-cpus_4-cores_2-caches_2-sockets.json'

	# A file that is spoilt is named, and measured anew.
	echo '{"cpus": 2' >cache/pmcgate/peaks/*/2-cpus*
	run user -c 0-1 pmcgate roofline -- flop-load -,1500,0,0x01c7=1000
	guest modelctl background all 0 0
	assert_line --partial 'passing over the kept peak in'
	assert_line --partial "measuring this node's peak first"
	assert_equal "$(jq .cpus cache/pmcgate/peaks/*/2-cpus*)" 2
}

# bats test_tags=slow
@test "peak ends under a real-time policy, on a single CPU" {
	guest modelctl background all 1000000 0
	run root -T 120 -c 1 -e XDG_CACHE_HOME="$SHARED/cache" chrt -f 1 pmcgate peak
	guest modelctl background all 0 0
	assert_success
	assert_line --regexp '^node +1 '
}

# bats test_tags=slow
@test "under a CPU quota there is no peak" {
	root sh -c 'cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir quota; echo 100000 100000 >quota/cpu.max'
	run -125 root -e XDG_CACHE_HOME="$SHARED/none" sh -c 'echo $$ >/sys/fs/cgroup/quota/cgroup.procs; exec pmcgate peak'
	root sh -c 'cd /sys/fs/cgroup; rmdir quota; echo -cpu >cgroup.subtree_control'
	assert_output --regexp "its threads got only [0-9]+% of their CPUs' time; lift the CPU quota"
	assert [ ! -e none ]
}

# as_rank RANK COMMAND...: one of two ranks on this node.
as_rank() {
	start "rank$1" -c "$1" -e XDG_CACHE_HOME="$SHARED/cache" -e SLURM_JOB_ID=7 -e SLURM_STEP_ID=0 -e SLURM_NODEID=0 \
		-e SLURM_PROCID="$1" -e SLURM_STEP_NUM_TASKS=2 -e SLURM_STEP_TASKS_PER_NODE=2 "${@:2}"
}

# bats test_tags=slow
@test "ranks that share a node never measure the peak, and report judges them together" {
	local rank
	mv cache elsewhere
	as_rank 0 pmcgate roofline -o 'none/%r.json' -- touch ran
	finish rank0
	assert_success
	assert_stderr --partial "run one 'pmcgate peak' on each node first"
	assert [ -e ran ] && assert [ ! -e cache ]
	as_rank 1 pmcgate peak
	finish rank1
	assert_failure 125
	assert_stderr --partial 'ranks that share a node would measure each other'

	mv elsewhere cache
	MS=5000 load_at 1 0.01
	for rank in 0 1; do
		as_rank $rank pmcgate roofline -e flops-dp -o 'out/%r.json' -- flop-load "-,${PHASE%%,0x*},0x40c7=1e8"
	done
	finish rank1
	finish rank0
	assert_stderr --partial "'pmcgate report' gives the verdict"
	pmcgate report --json out >report.json
	assert_equal "$(point report.json null flops total_bytes bound status)" "1600000000 $((2 * BYTES)) memory ok"
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Debian's Slurm on two emulated nodes. dave is outside the group, so only the prolog lets him in.
# bats file_tags=slow
load cluster

setup_file() {
	LAYER=$(layer slurmd slurmctld slurm-client munge)
	export LAYER
	stage_installation
	install -D -m 644 -t "$INSTALLED/etc/slurm" "$BATS_TEST_DIRNAME/slurm.conf"
	echo IgnoreSystemd=yes >"$INSTALLED/etc/slurm/cgroup.conf"
	printf '%s\n' '127.0.0.1 localhost' '192.0.2.1 node1' '192.0.2.2 node2' >"$INSTALLED/etc/hosts"
	head -c 128 /dev/urandom >"$INSTALLED/etc/munge.key"
	# The packages' own scripts would make these links.
	mkdir "$INSTALLED/usr/sbin"
	for daemon in slurmctld slurmd slurmstepd; do
		ln -s $daemon-wlm "$INSTALLED/usr/sbin/$daemon"
	done
}

# on NODE COMMAND...: runs a helper against that node.
on() {
	NODE=$1 GUEST=$BATS_TEST_TMPDIR/$1 "${@:2}"
}

# start_node NUMBER PEER [MACHINE]: the only network is a wire between the two, made of Unix sockets.
start_node() {
	local wire=$BATS_TEST_TMPDIR/wire
	boot -l "$LAYER" \
		-q -netdev -q "dgram,id=wire,local.type=unix,local.path=$wire$1,remote.type=unix,remote.path=$wire$2" \
		-q -device -q "virtio-net-pci,netdev=wire,romfile=,mac=52:54:00:00:00:0$1" "${3:-snb-ep}" cpus=2
	copy_to_guest "$INSTALLED"
	guest_sh -u root "
		modprobe virtio_net
		busybox ip address add 192.0.2.$1/24 dev eth0
		busybox ip link set eth0 up
		mkdir -p /run/munge /run/slurm /var/log/munge /sys/fs/cgroup/system.slice
		chmod 600 /etc/munge.key
		munged --force --key-file /etc/munge.key >/dev/null 2>&1"
}

# start_cluster [MACHINE]: afterwards, helpers reach node1.
start_cluster() {
	on node1 start_node 1 2 "$@"
	on node2 start_node 2 1 "$@"
	export GUEST=$BATS_TEST_TMPDIR/node1
	start slurmctld -u root slurmctld -D
	on node1 start slurmd1 -u root slurmd -D
	on node2 start slurmd2 -u root slurmd -D
}

idle() {
	[[ $(guest sinfo --noheader --format '%D %T' 2>&1) == '2 idle' ]]
}

after_each() {
	[[ ${BATS_TEST_COMPLETED-} ]] || tail -n 30 ./*.err
}

@test "a Slurm job's ranks and steps give each node's exact bytes, and the epilog cuts off what it left behind" {
	start_cluster
	on node2 start exporter -u carol pmcgate export --textfile node2.prom -I 200ms
	wait_until idle
	run -125 guest -u dave pmcgate run -- true

	# Rank r reads (r + 1) * 1000 lines and writes 100, once all four are being measured.
	cat >rank <<-'END'
		touch "started.$SLURM_PROCID"
		until [ "$(ls started.* | wc -l)" = 4 ]; do sleep 0.2; done
		modelctl traffic "$SLURM_LOCALID.0.0" $(((SLURM_PROCID + 1) * 1000)) 100
	END
	guest -u dave srun -N 2 -n 4 -m block pmcgate run --json -o 'out.%j/%h.%r.json' -- sh rank
	assert_equal "$(echo out.1/*)" 'out.1/node1.0.json out.1/node1.1.json out.1/node2.2.json out.1/node2.3.json'
	guest -u dave pmcgate report --json out.1 >report.json
	run jq -r 'select(.host) | "\(.host) \(.read_bytes) \(.write_bytes) \(.status)"' report.json
	assert_output $'node1 192000 12800 ok\nnode2 448000 12800 ok'
	wait_until idle

	# Two steps of one job write to the same names. Each node reads 16 MiB, and then 256 MiB.
	cat >steps <<-'END'
		for lines in 262144 4194304; do
			srun pmcgate run --json -o out.%j/%h.%r.json -- modelctl traffic 0.0.0 $lines 0
			PMCGATE_OUTPUT=out.%j/regions.%h.%r.json srun region-life calls=$((lines / 262144))
		done
	END
	guest -u dave salloc -Q -N 2 -n 2 sh -e steps
	run jq -r '"\(.host // .region) \(.calls // .read_bytes) \(.step)"' \
		< <(pmcgate report --json out.2 | grep -E '"(node|region_total)",.*"ok"')
	assert_output $'node1 285212672 null\nnode2 285212672 null\nwork 2 1\nwork 32 3'
	assert_equal "$(pmcgate report --csv --per step out.2 2>/dev/null | cut -d, -f 3,7,9- | tail -n +2 | xargs)" \
		'node1,16777216,ok,2,0 node2,16777216,ok,2,0 node1,268435456,ok,2,2 node2,268435456,ok,2,2'
	run -125 pmcgate report out.1 out.2
	assert_output --regexp 'two jobs: job 1 .* and job 2 '
	rm out.1/node2.3.json
	run -0 pmcgate report out.1
	assert_line --regexp '^node2 +partial +step 1.0: no results of rank 3$'
	wait_until idle

	cat >litter <<-'END'
		setsid sh -c 'pmcgate watch --csv -I 200ms; echo "exit $?"' >leftover 2>&1 </dev/null &
		until grep -qs ',ok$' leftover; do sleep 0.2; done
	END
	guest -u dave srun -w node2 sh litter
	wait_until grep -q '^exit' leftover
	run cat leftover
	assert_line --partial revoked
	assert_line 'exit 125'
	run -125 on node2 guest -u dave pmcgate run -- true
	wait_until idle

	# The exporter, which ran through all jobs and revocations, missed nothing.
	on node2 guest modelctl traffic 1.0.0 1 0
	wait_until grep -qxF 'pmcgate_dram_read_bytes_total{socket="1",controller="0",channel="0"} 256064' node2.prom
	run cat node2.prom
	assert_line 'pmcgate_dram_read_bytes_total{socket="0",controller="0",channel="0"} 285404672'
	assert_line 'pmcgate_up 1'
	refute_line --partial pmcgate_job_info
	# shellcheck disable=SC2016 # the job expands it
	guest -u dave srun -w node2 sh -c 'until grep -qx "pmcgate_job_info{jobid=.$SLURM_JOB_ID.} 1" node2.prom; do sleep 0.2; done'
	refute_line --regexp '^pmcgate_dram_disturbed_intervals_total.* [1-9]'
}

@test "two nodes with one slow rank give a roofline, and the report names that rank" {
	local node cache=(-e XDG_CACHE_HOME="$SHARED/cache")
	start_cluster zen4
	wait_until idle

	# The peak of each node is the traffic that its model is told to make: 1.536 GB/s.
	for node in node1 node2; do
		on $node guest_sh -u root 'echo PMCGATE_JOB_ACCESS=rw >/etc/default/pmcgate'
		on $node guest modelctl background all 1000000 0
	done
	guest "${cache[@]}" srun -N 2 --ntasks-per-node=1 --cpus-per-task=2 --whole --cpu-bind=none pmcgate peak >peaks
	for node in node1 node2; do
		on $node guest modelctl background all 0 0
	done
	# Both nodes wrote the one file of their kind.
	assert_equal "$(grep -c '^Kept in' peaks) $(find cache -type f | wc -l)" '2 1'
	wait_until idle

	# Each rank makes 45% of that traffic, and rank 2 goes on for a quarter longer.
	cat >rank <<-'END'
		[ "$SLURM_PROCID" = 2 ] && exec flop-load solve,25000,11250000,0x0803=5e7
		exec flop-load solve,20000,9000000,0x0803=4e7
	END
	guest "${cache[@]}" srun -N 2 -n 4 -m block pmcgate roofline -o 'out/%h.%r.json' -- sh rank
	guest pmcgate report --roofline job.svg out >report.txt
	run cat report.txt
	assert_line --regexp "^\(whole program\): memory-bound: [6-9][0-9]% of these 2 nodes' 3\.[01][0-9] GB/s"
	assert_line --regexp "^solve: memory-bound: [6-9][0-9]% of these 2 nodes'"
	assert_line --regexp '^solve +ranks +4 +seconds +20\.[0-9]+ +21\.[0-9]+ +25\.[0-9]+ +rank 2 on node2 +ok$'
	assert_line --regexp '^flops +4 +170000000 +ok$'
	assert_equal "$(xmllint --xpath 'count(//*[@class = "point"])' job.svg)" 2
}

@test "the prolog grants the chosen tier until the user's last job ends, and never fails a job" {
	boot snb-ep cpus=2
	copy_to_guest "$INSTALLED"
	slurm_script prolog 1
	run ! guest_sh -u dave ': <>/dev/pmcgate'
	start watcher -u dave pmcgate watch --csv -I 200ms
	wait_until grep -q ',ok$' watcher.out

	guest_sh -u root 'echo PMCGATE_JOB_ACCESS=rw >/etc/default/pmcgate'
	slurm_script prolog 2
	slurm_script epilog 1
	guest_sh -u dave ': <>/dev/pmcgate'
	# Nothing that he can lock holds up the epilog.
	run ! guest -u dave flock /run/pmcgate-jobs.lock true
	start locker -u dave flock /run/pmcgate-jobs/2004 flock /run/pmcgate-jobs sh -c 'touch locked; exec sleep 3000'
	wait_until test -e locked
	run slurm_script epilog 2
	assert_output 'Revoked 1 descriptor of 2004.'
	finish watcher
	assert_failure 125
	run ! guest_sh -u dave ': </dev/pmcgate'

	unload_module
	slurm_script prolog 3
	slurm_script epilog 3
}

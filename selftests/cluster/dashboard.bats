#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The exporter's core events and jobs, and the Grafana dashboard's queries on a Prometheus server.
# bats file_tags=slow,nodebug
load cluster

setup_file() {
	LAYER=$(layer prometheus-node-exporter prometheus)
	export LAYER
	stage_installation
	boot spr cpus=4 sockets=2 dies=1 threads=1
	copy_to_guest "$INSTALLED"
}

after_each() {
	[[ ! ${SERVER-} ]] || kill "$SERVER"
}

has() {
	grep -qsxF "$1" node.prom
}

@test "export -e refuses to count less than the whole node, and marks a CPU that comes later" {
	guest_sh -u root 'setfacl -m u:dave:r /dev/pmcgate'
	run -125 --separate-stderr guest -u dave pmcgate export --textfile - -e flops
	assert_line 'pmcgate_up 0'
	refute_line --partial events_total
	run -125 guest pmcgate export --textfile - -e no-such-event
	assert_output --partial no-such-event
	run -125 guest_sh -u root 'cd /sys/fs/cgroup; mkdir job; echo 0-1 >job/cpuset.cpus; echo $$ >job/cgroup.procs
		pmcgate export --textfile - -e instructions'
	assert_output --partial cpuset

	guest_sh -u root 'echo 0 >/sys/devices/system/cpu/cpu3/online'
	start exporter taskset -c 0 pmcgate export --textfile node.prom -I 200ms -e instructions,dram,instructions
	wait_until has 'pmcgate_event_status{socket="1",event="instructions",status="ok"} 1'
	assert_equal "$(cut -d' ' -f1 node.prom | grep -v '#' | sort | uniq -d)" ''
	guest_sh -u root 'echo 1 >/sys/devices/system/cpu/cpu3/online'
	wait_until has 'pmcgate_event_status{socket="1",event="instructions",status="partial"} 1'
	grep '^pmcgate_event_incomplete_intervals_total.* [1-9]' node.prom
}

@test "the drop-in lets the hardened service count FLOPs, and see the jobs" {
	root install -D -t /run/units/pmcgate-exporter.service.d /usr/local/share/pmcgate/exporter-cores.conf
	slurm_script prolog 41
	start_exporter_service /usr/local/lib/systemd/system
	wait_until exports 'pmcgate_job_info{jobid="41"} 1'
	guest modelctl events 2 0x10c7 1000
	wait_until exports 'pmcgate_events_total{socket="1",event="flops"} 4000'
	exports 'pmcgate_event_status{socket="0",event="instructions",status="ok"} 1'
	slurm_script epilog 41
}

# Prints five minutes of five nodes, up to $NOW. In each 15 s, all move as the real one did from
# before.prom to after.prom. But c is not measured whole, the exporter of d hangs, and that of e
# stopped ten minutes ago.
history() {
	awk -v now="$NOW" '
		/^#/ { next }
		NR == FNR { before[$1] = $2; next }
		{
			for (n = 1; n <= 5; n++) for (i = 0; i <= 20; i++) {
				node = substr("abcde", n, 1); time = now - 15 * (20 - i) - 600 * (node == "e"); series = $1
				value = $1 ~ /_total/ ? i * ($2 - before[$1]) : $2
				if (/last_sample/) value = node == "d" ? now - 900 : time
				if (/_up / && node == "c") value = 0
				if (/job_info/ && node > (/"7"/ ? "b" : "c")) continue
				if (!sub(/{/, "{instance=\"" node "\",", series)) series = series "{instance=\"" node "\"}"
				printf "%s %.0f %d\n", series, value, time
			}
		}
		END { print "# EOF" }' before.prom after.prom
}

# panel TITLE: "LABEL...=VALUE" of each series of that panel, on one line.
panel() {
	local query
	echo "$1" >>tested
	query=$(jq -r --arg title "$1" '.panels[] | select(.title == $title) | .targets[].expr |
		gsub("\\$__rate_interval"; "2m") | gsub("\\$instance"; ".*")' "$TOP/packaging/grafana/dashboard.json")
	curl -sf --noproxy '*' "$URL/api/v1/query" -d "time=$NOW" --data-urlencode "query=$query" |
		jq -r '[.data.result[] | "\(.metric | join("."))=\(.value[1] | tonumber * 1000 | round / 1000)"] | sort | join(" ")'
}

@test "each query of the dashboard gives the ordered rates, and none for a node that was not measured whole" {
	local rate
	slurm_script prolog 7
	slurm_script prolog 8
	start exporter pmcgate export --textfile node.prom -I 200ms -e flops,instructions
	wait_until has 'pmcgate_up 1'
	cp node.prom before.prom
	guest_sh 'modelctl traffic 0.0.0 1500 0; modelctl traffic 1.0.1 0 750
		modelctl events 0 0x01c7 48000; modelctl events 3 0x10c7 60000'
	wait_until has 'pmcgate_events_total{socket="1",event="flops"} 240000'
	cp node.prom after.prom
	"$LAYER/usr/bin/promtool" check metrics <after.prom

	NOW=$(date +%s)
	history >history.txt
	"$LAYER/usr/bin/promtool" tsdb create-blocks-from openmetrics history.txt data
	"$LAYER/usr/bin/prometheus" --config.file /dev/null --storage.tsdb.path data --web.listen-address 127.0.0.1:0 >server.log 2>&1 3>&- &
	SERVER=$!
	wait_until grep -q 'ready to receive' server.log
	URL=http://$(grep -o '127\.0\.0\.1:[1-9][0-9]*' server.log | head -1)

	assert_equal "$(panel 'DRAM traffic')" 'a=9600 b=9600'
	assert_equal "$(panel "DRAM traffic of each job's nodes")" '7=19200'
	assert_equal "$(panel 'DRAM reads by socket')" 'a.0=6400 a.1=0 b.0=6400 b.1=0'
	assert_equal "$(panel 'DRAM writes by socket')" 'a.0=0 a.1=3200 b.0=0 b.1=3200'
	assert_equal "$(panel FLOP/s)" 'a=19200 b=19200 c=19200'
	rate=$(awk '/^pmcgate_events_total.*"instructions"/ { sum += NR == FNR ? -$2 : $2 }
		END { if (sum > 0) printf "%.15g", int(sum / 15 * 1000 + 0.5) / 1000 }' before.prom after.prom)
	assert_equal "$(panel 'Instructions a second')" "a=$rate b=$rate c=$rate"
	assert_equal "$(panel 'FLOPs per DRAM byte')" 'a=2 b=2'
	assert_equal "$(panel 'Nodes that are not measured whole')" 'c=1 d=1 e=1'
	assert_equal "$(<tested)" "$(jq -r '.panels[].title' "$TOP/packaging/grafana/dashboard.json")"

	slurm_script epilog 7
	slurm_script epilog 8
	wait_until eval '! grep -q job_info node.prom'
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The shipped service under real systemd, behind Debian's node_exporter.
# bats file_tags=slow
load cluster

setup_file() {
	LAYER=$(layer prometheus-node-exporter prometheus)
	export LAYER
	stage_installation
}

scrape() {
	guest curl -sf --noproxy '*' http://127.0.0.1:9100/metrics >scraped
}

serves() {
	scrape && grep -qxF "$1" scraped
}

@test "node_exporter serves the hardened service's exact counters while users measure" {
	boot -l "$LAYER" snb-ep cpus=2
	copy_to_guest "$INSTALLED"
	guest_sh -u root 'mkdir /run/textfiles; ln -s /run/pmcgate/pmcgate.prom /run/textfiles'
	start_exporter_service /usr/local/lib/systemd/system
	start node_exporter -u nobody prometheus-node-exporter --web.listen-address=127.0.0.1:9100 \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory=/run/textfiles
	wait_until serves 'pmcgate_up 1'

	# shellcheck disable=SC2016 # the guest expands it
	run guest_sh -u root 'cat /proc/$(pidof pmcgate)/status; ls -l /proc/$(pidof pmcgate)/fd'
	assert_line --regexp $'^Uid:\t6[0-9]{4}\t'
	assert_line $'CapBnd:\t0000000000000000'
	assert_line $'Seccomp:\t2'
	assert_line --regexp '^lr-x.* -> /dev/pmcgate$'

	guest -u alice pmcgate run --csv -o alice.csv -- modelctl traffic 1.0.3 5000 2000
	guest -u bob pmcgate run --csv -o bob.csv -- modelctl traffic 1.0.3 700 100
	assert_equal "$(total_bytes <alice.csv)" '320000 128000'
	assert_equal "$(total_bytes <bob.csv)" '44800 6400'

	wait_until serves 'pmcgate_dram_write_bytes_total{channel="3",controller="0",socket="1"} 134400'
	run cat scraped
	assert_line 'pmcgate_dram_read_bytes_total{channel="3",controller="0",socket="1"} 364800'
	assert_line 'pmcgate_dram_read_bytes_total{channel="0",controller="0",socket="0"} 0'
	assert_line 'node_textfile_scrape_error 0'
	"$LAYER/usr/bin/promtool" check metrics <scraped
	guest cat /run/pmcgate/pmcgate.prom | "$LAYER/usr/bin/promtool" check metrics
}

# bats test_tags=nodebug
@test "the manual's example queries are valid" {
	local query count=0
	while read -r query; do
		printf 'groups: [{name: manual, rules: [{record: example, expr: %s}]}]\n' "$(jq -R . <<<"$query")" >rules.yml
		"$LAYER/usr/bin/promtool" check rules rules.yml
		count=$((count + 1))
	done < <(sed -n '/promql$/,/^$/p' "$TOP/docs/admin.md" | grep '^[a-z(]')
	((count > 0))
}

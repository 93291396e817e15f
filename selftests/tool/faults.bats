#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Nodes on which something is wrong: no figure is invented, and check names the fix.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; bats sets stderr
# bats file_tags=once
load helpers
load results

setup_file() {
	boot snb-ep
}

after_each() {
	guest_sh '! modelctl channels | grep -q pci || modelctl fault all none'
}

# An installed copy of the module, as depmod and modinfo see it.
install_module() {
	root sh -ec 'modules=/lib/modules/$(uname -r)
		mount -t tmpfs none $modules; cp /run/unsigned/pmcgate.ko $modules; depmod 2>/dev/null'
}

@test "a healthy node passes check, in silence with --quiet" {
	run guest pmcgate check
	assert_success
	assert_line --regexp '^DRAM +ok +8 of 8 channels'
	assert_line --regexp '^core +ok +24 counters on 4 CPUs'
	run guest pmcgate check --quiet
	assert_success
	assert_output ''
}

@test "check tells a missing group from a missing udev rule" {
	run -125 guest -u dave pmcgate check
	assert_line --regexp '/dev/pmcgate.*not in the group pmcgate'
	assert_line --partial 'usermod -aG pmcgate'
	load_module
	root chmod 600 /dev/pmcgate
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^device: no permission .*udev rule.*udevadm trigger'
}

@test "failed, absent and idle channels are told apart, and stay out of totals" {
	boot snb-ep unpopulated=0.0.1
	guest modelctl fault 1.0.2 all-ones
	guest_sh 'pmcgate run --csv -o socket.csv pmcgate run --csv --per channel -o channel.csv \
		pmcgate run --json --per channel -o out.json \
		sh -c "modelctl traffic 0.0.0 10 1; modelctl traffic 1 100 0"'
	assert_equal "$(columns 4-9 channel.csv | xargs)" \
		'0,0,0,640,64,ok 0,0,1,,,absent 0,0,2,0,0,ok 0,0,3,0,0,ok 1,0,0,6400,0,ok 1,0,1,6400,0,ok 1,0,2,,,failed 1,0,3,6400,0,ok'
	assert_equal "$(columns 4,7-9 socket.csv | xargs)" '0,640,64,ok 1,19200,0,partial'
	assert_equal "$(jq -c 'select(.status != "ok") | [.read_bytes, .total_bytes]' out.json | uniq)" '[null,null]'
	assert_equal "$(pmcgate report --csv out.json | columns 7-9)" '19840,64,partial'

	run -125 guest_sh 'pmcgate export -n 1 --textfile out.prom; pmcgate check --quiet'
	assert_output --regexp '^DRAM: s1 mc0 ch2: the counters failed'
	grep -qx 'pmcgate_up 0' out.prom
	refute grep 'bytes_total{socket="1",controller="0",channel="2"}' out.prom
}

@test "a box that was left frozen is restarted, and one that ignores writes has no value" {
	guest_sh 'modelctl freeze 0.0.0; modelctl fault 0.0.1 ignores-writes'
	guest pmcgate run --csv --per channel -o out.csv -- modelctl traffic 0 100 10
	assert_equal "$(columns 4-9 out.csv | head -3 | xargs)" '0,0,0,6400,640,ok 0,0,1,,,failed 0,0,2,6400,640,ok'
}

@test "a socket that firmware hides has no value, and the node's total is partial" {
	boot snb-ep hidden=1
	run --separate-stderr guest pmcgate run --csv -o out.csv pmcgate run -- modelctl traffic all 1000000 0
	assert_equal "$(columns 4,7-9 out.csv | xargs)" '0,256000000,0,ok 1,,,hidden'
	assert_stderr --regexp 'socket 1( +-){5} +hidden'
	assert_stderr --regexp 'node +256.0 [^a-z]* partial'
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^DRAM: socket 1: .*hidden; fix: in the BIOS'
}

@test "an unknown CPU is named, and no register is written" {
	boot unknown
	guest modelctl log start-writes
	run --separate-stderr guest pmcgate watch -n 1
	assert_failure 125
	assert_output ''
	assert_stderr --partial 'no DRAM counters known for family 6 model 254'
	run -125 guest pmcgate run --csv -- true
	assert_output --regexp '^pmcgate: no DRAM counters known for family 6 model 254[^,]*$'
	run -125 guest pmcgate check
	assert_line --regexp '^DRAM +FAULT no DRAM counters known for family 6 model 254'
	assert_line --regexp '^core +ok'
	# The kernel writes its timer and the watchdog's registers; none is a general select or a box's.
	run guest modelctl log show
	refute_line --regexp ' (pci|mmio) | msr [0-9]+ 0x18[6-9] '
}

# bats test_tags=slow
@test "in a virtual machine check reports core and DRAM apart, and core events work" {
	boot vm
	run -125 guest pmcgate check
	assert_line --regexp '^DRAM +FAULT'
	assert_line --regexp '^core +ok'
	run -125 guest pmcgate watch --csv -n 1
	assert_output --regexp '^pmcgate: .*hypervisor'
	guest pmcgate run --json --per node -o out.json -p 1 -e r01c2 -- modelctl events 1 0x01c2 77
	assert_equal "$(event out.json r01c2)" 77

	boot vm-no-pmu
	run -125 guest pmcgate check
	assert_line --regexp '^DRAM +FAULT'
	assert_line --regexp '^core +note +the CPU has no PMU'
}

# bats test_tags=slow
@test "check tells apart a module that is not built, not loaded, or unsigned under lockdown or Secure Boot" {
	boot -n snb-ep
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^module: not built for this kernel, [0-9].*dkms'
	install_module
	run -125 guest pmcgate check --quiet
	assert_output "module: not loaded; fix: root runs 'modprobe pmcgate'"

	root sh -ec 'cd /sys/kernel/security; [ -e lockdown ] || mount -t securityfs none .
		echo integrity >/sys/kernel/security/lockdown'
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^module: is unsigned, and kernel lockdown .*mokutil'

	# The guest has no UEFI, so the variable is laid over sysfs.
	root sh -ec 'mount -t tmpfs none /sys/firmware; mkdir -p /sys/firmware/efi/efivars
		printf "\6\0\0\0\1" >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c'
	run -125 guest pmcgate check --quiet
	assert_output --regexp '^module: is unsigned, and Secure Boot .*mokutil'
}

# bats test_tags=slow
@test "a CPU without a split gives only a total, and a rotated one marks it as an estimate" {
	boot zen2
	guest modelctl background all 300000 100000
	guest_sh 'pmcgate run --csv --per node -o out.csv pmcgate run --json -o out.json \
		pmcgate run -o out.txt sleep 4'
	assert_equal "$(head -1 out.csv)" "$HEADER,total_bytes"
	assert_equal "$(columns 7-9 out.csv)" ,,estimate
	assert_near "$(columns 2,10 out.csv | gawk -F, '{ print $2 / $1 * 1000 }')" 409.6 5
	assert_equal "$(pmcgate report --csv out.json | columns 7-10)" \
		",,estimate,$(jq -s 'map(.total_bytes) | add' out.json)"
	assert_equal "$(grep ^DRAM out.txt | xargs)" 'DRAM total MB total MB/s status'
}

# bats test_tags=slow
@test "counters that cover a whole controller give rows without a channel" {
	boot icx
	guest pmcgate run --csv --per channel -o out.csv -- modelctl spread 1000003 500009 >truth
	assert_equal "$(csv_bytes out.csv)" "$(sum_to 2 <truth)"
}

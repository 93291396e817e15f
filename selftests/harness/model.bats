#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The model's sleep and faults: a test that orders one proves nothing unless it happens.
# shellcheck disable=SC2016 # scripts for the guest
# bats file_tags=slow
load ../tool/helpers

RESIDENCY=0x3f9

setup_file() {
	boot -n spr cpus=2 unpopulated=0.0.1
}

@test "an ordered sleep stops the clocks for exactly its length, and loses no traffic" {
	run guest_sh 'modelctl poke mmio 1.0.0 0x22840 0x0101; modelctl poke mmio 1.0.0 0x22844 0xcf05
		modelctl sleep 1 300; modelctl traffic 1.0.0 1000 0
		modelctl peek msr 1 '$RESIDENCY'; modelctl peek msr 0 '$RESIDENCY'
		modelctl peek mmio 1.0.0 0x22810
		modelctl sleep 1 1000000; modelctl peek mmio 1.0.0 0x22808; modelctl peek mmio 1.0.0 0x22808
		modelctl sleep 1 0'
	assert_success
	assert_equal "$((lines[0])) $((lines[1])) $((lines[2]))" '780000000 0 1000'
	((lines[3] > 0 && lines[3] == lines[4]))
}

@test "the DIMM registers tell an empty channel from a stopped one" {
	run guest_sh 'modelctl fault 0.0.0 stopped+ignores-writes
		modelctl peek mmio 0.0.0 0x2080c; modelctl peek mmio 0.0.1 0x2480c; modelctl fault 0.0.0 none'
	assert_output $'0x8000\n0x0'
}

@test "a package with sleeps=on sleeps while it is idle, and not while it has traffic" {
	boot -n snb-ep cpus=2 sleeps=on
	run guest_sh 'sleep 1; modelctl background 1 1 0; modelctl peek msr 1 '$RESIDENCY'
		sleep 1; modelctl peek msr 1 '$RESIDENCY
	((lines[0] > 0 && lines[0] == lines[1]))
}

@test "latency holds each access, and a reboot lists what was left enabled" {
	boot -n snb-ep cpus=2
	guest modelctl latency 100000000
	run root busybox sh -c 'date +%s; for i in $(seq 20); do
		dd if=/sys/bus/pci/devices/0000:7f:10.0/config of=/dev/null bs=4 skip=40 count=1 2>/dev/null
		done; date +%s; modelctl latency 0; modelctl stats all interrupts'
	((lines[1] - lines[0] >= 2 && lines[2] > 0))
	guest_sh 'modelctl poke pci 0.0.0 0xd8 0x400304; modelctl poke pci 1.0.0 0xf0 0x400000'
	run root busybox reboot -f
	wait_until grep -qx 'enabled at shutdown: core=0 box=1 clock=1' "$GUEST/emulator.log"
	rm -r "$GUEST"
}

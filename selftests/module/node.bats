#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The module leaves no mark on the node: on its isolated CPUs, its power states or its next kernel.
load ../tool/helpers

@test "the module cannot make a PM QoS request" {
	run nm -u "$BUILD/guest/$KERNEL/pmcgate.ko"
	assert_line --partial register_reboot_notifier
	refute_output --partial pm_qos
}

# enabled_after_reboot MACHINE CONTROL: restarts a guest in which that control and DRAM are held.
enabled_after_reboot() {
	boot -a nmi_watchdog=0 "$1"
	root sh -c 'modprobe -q intel-uncore || true'
	start holder pmcgate write -p 0-3 "$2=0x4100c0" -- pmcgate watch --csv -I 50ms
	wait_until grep -q '^[0-9]' holder.out
	root busybox reboot -f || true
	wait_until grep -q 'enabled at shutdown' "$GUEST/emulator.log"
	run grep 'enabled at shutdown' "$GUEST/emulator.log"
	check_kernel_log
	rm -r "$GUEST"
}

# bats test_tags=once
@test "a reboot with counters held leaves none enabled for the next kernel" {
	enabled_after_reboot snb-ep PERFEVTSEL3
	assert_output 'enabled at shutdown: core=0 box=0 clock=0'
}

# bats test_tags=slow
@test "nor does one on AMD" {
	enabled_after_reboot zen4 PERF_CTL3
	assert_output 'enabled at shutdown: core=0 box=0 clock=0'
}

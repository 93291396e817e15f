#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The harness itself: every other result depends on its being able to fail.
# shellcheck disable=SC2016 # scripts for the guest
# bats file_tags=once
load ../tool/helpers

setup_file() {
	boot snb-ep
}

# judge STATUS LINE...: the runner's counts for a kselftest with that status and output.
judge() {
	rm -f counts
	printf '%s\n' "${@:2}" | awk -f "$HARNESS/tap.awk" -v status="$1" -v counts=counts >report
	cat counts
}

@test "a command's output, errors and status come back apart" {
	run --separate-stderr guest_sh 'seq 100000; id -un >&2; exit 43'
	assert_failure 43
	assert_equal "$(md5sum <<<"$output")" "$(seq 100000 | md5sum)"
	assert_stderr alice
}

@test "a background command can be signalled while others run" {
	start sleeper -u bob sleep 1000
	run guest -c 2 -t sh -c 'test -t 1 && grep Cpus_allowed_list /proc/self/status'
	assert_output --regexp $':\t2\r$'
	signal sleeper TERM
	finish sleeper
	assert_failure 143
}

@test "a command that overruns is stopped" {
	run -124 guest -T 1 sleep 1000
}

@test "only members of the group can open the device" {
	guest_sh -u carol ': <>/dev/pmcgate'
	run ! guest_sh -u dave ': </dev/pmcgate'
	assert_output --partial 'Permission denied'
}

@test "the guest writes to the shared directory and nowhere else on the host" {
	guest_sh 'echo hello >greeting'
	assert_equal "$(<greeting)" hello
	root touch /etc/written-by-a-guest
	[[ ! -e /etc/written-by-a-guest ]]
	run ! root touch /src/written-by-a-guest
}

@test "the guest has the NMI watchdog and the TSC" {
	run guest cat /proc/sys/kernel/nmi_watchdog /sys/devices/system/clocksource/clocksource0/current_clocksource
	assert_output $'1\ntsc'
}

@test "a guest that the host stalls while it measures its timer still gets the rate" {
	boot -n snb-ep cpus=2 stall-ms=150
	grep -q 'APIC calibration not consistent' "$GUEST/console"
	run -0 root busybox awk '/Device: lapic/ { found = 1 } found && /mult/ { print $2; exit }' /proc/timer_list
	# 62.5 MHz is a sixteenth of a tick a nanosecond, which is 2^28 in units of 2^-32.
	((output / (2 ** 28 / 1000) >= 990 && output / (2 ** 28 / 1000) <= 1010))
}

@test "a kernel warning fails the check of the log" {
	check_kernel_log
	guest_sh -u root 'echo "<4>WARNING: written by a test" >/dev/kmsg'
	wait_until grep -q 'written by a test.$' "$GUEST/console"
	run ! check_kernel_log
	assert_output --partial 'WARNING: written by a test'
}

@test "a skip, a short run, a missing plan and a bad status each count as a failure" {
	assert_equal "$(judge 0 1..2 'ok 1 a' 'ok 2 b')" '2 0'
	assert_equal "$(judge 1 1..2 'ok 1 a' 'not ok 2 b')" '1 1'
	assert_equal "$(judge 0 1..2 'ok 1 a' 'ok 2 b # SKIP no model')" '1 1'
	assert_equal "$(judge 0 1..2 'ok 1 a')" '1 1'
	assert_equal "$(judge 0 'ok 1 a')" '1 1'
	assert_equal "$(judge 139 1..1 'ok 1 a')" '1 1'
	assert_equal "$(judge 0 '1..0 # SKIP')" '0 1'
}

# bats test_tags=debug
@test "each checker of the debug kernel catches a module's mistake, and fails the guest" {
	cp -r "$HARNESS/canary" .
	"$BUILD/guest/debug/kernel/kbuild" -s M="$PWD/canary" modules
	boot -n snb-ep cpus=2
	root insmod canary/canary.ko
	run ! stop_guest
	assert_line --partial 'BUG: KASAN: slab-use-after-free in canary_init'
	assert_line --partial 'UBSAN: shift-out-of-bounds'
	assert_line --partial 'WARNING: possible circular locking dependency'
	assert_line --partial 'BUG: sleeping function called from invalid context'
	assert_line --regexp '^unreferenced object .* \(size 8\)'
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every bats file loads. docs/testing.md describes each helper.
bats_require_minimum_version 1.8.0
bats_load_library bats-support
bats_load_library bats-assert
# shellcheck source=selftests/harness/guest.bash
. "${BASH_SOURCE[0]%/*}/../harness/guest.bash"

PATH=$BUILD/bin:$PATH
SHARED_ROOT=$BATS_FILE_TMPDIR/shared
SHARED=$SHARED_ROOT
GUEST=$BATS_FILE_TMPDIR/guest
[[ -d $SHARED_ROOT ]] || mkdir -m 777 "$SHARED_ROOT"
declare -gA job_clients

boot() {
	[[ ${BATS_TEST_TMPDIR-} ]] && GUEST=$BATS_TEST_TMPDIR/${NODE:-guest}
	stop_guest && start_guest "$@"
}

guest_sh() {
	guest "${@:1:$#-1}" sh -ec "${!#}"
}

wait_until() {
	local deadline=$((SECONDS + $(patience 120)))
	until "$@"; do
		((SECONDS < deadline)) || { fail "gave up waiting until: $*"; return; }
		sleep 0.05
	done
}

start() {
	local job=$SHARED/$1
	rm -f "$job.pid"
	guest -P "$job.pid" -T 1800 "${@:2}" >"$job.out" 2>"$job.err" 3>&- &
	job_clients[$1]=$!
	wait_until test -s "$job.pid"
}

signal() {
	root busybox kill -s "$2" "$(<"$SHARED/$1.pid")"
}

job_ended() {
	! kill -0 "${job_clients[$1]}" 2>/dev/null
}

# shellcheck disable=SC2034 # for the test to read
finish() {
	wait_until job_ended "$1" || return
	status=0
	wait "${job_clients[$1]}" || status=$?
	output=$(<"$SHARED/$1.out")
	stderr=$(<"$SHARED/$1.err")
	mapfile -t lines < <(grep . <<<"$output")
	mapfile -t stderr_lines < <(grep . <<<"$stderr")
}

load_module() {
	touch "$GUEST/module-changed"
	root load-module "$@"
}

unload_module() {
	touch "$GUEST/module-changed"
	root busybox rmmod pmcgate
}

# paranoid LEVEL: at 2 a user opens perf events, and at Debian's 3 the module does.
paranoid() {
	root sysctl -qw kernel.perf_event_paranoid="$1"
}

assert_stderr() {
	output=$stderr assert_output "$@"
}

refute_stderr() {
	output=$stderr refute_output "$@"
}

setup() {
	SHARED=$SHARED_ROOT/$BATS_TEST_NUMBER
	mkdir -m 777 "$SHARED"
	cd "$SHARED" || return
	if declare -F before_each >/dev/null; then
		before_each
	fi
}

# Leaves the file's guest as the next test expects it.
tidy_guest() {
	sweep || return
	[[ -e $GUEST/module-changed ]] || return 0
	rm "$GUEST/module-changed"
	root busybox sh -ec "[ ! -d /sys/module/pmcgate ] || rmmod pmcgate; $(<"$GUEST/first-command")"
}

teardown() {
	local result=0 log
	if declare -F after_each >/dev/null; then
		after_each || result=1
	fi
	for log in "$BATS_TEST_TMPDIR"/*/emulator.log; do
		GUEST=${log%/*} stop_guest || result=1
	done
	GUEST=$BATS_FILE_TMPDIR/guest
	if [[ -e $GUEST/pid ]]; then
		tidy_guest || result=1
		check_kernel_log || result=1
	fi
	return $result
}

teardown_file() {
	stop_guest
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The module's tests can fail: each check is broken in a copy of the module, and they notice.
# bats file_tags=slow
load ../tool/helpers

COPY=$BATS_FILE_TMPDIR/copy
EVERYBIT=(everybit -t no_bit_of_any_register_is_forbidden_when_it_reaches_the_hardware)
INPUTS=(inputs -t ten_thousand_calls)
SEQUENCES=(sequences -t three_thousand_steps)

setup_file() {
	mkdir "$COPY"
	cp -r "$TOP"/{Kbuild,module,uapi,whitelists} "$COPY"
	boot -n snb-ep cpus=2
}

after_each() {
	root busybox rmmod pmcgate
}

# load_mutant FILE SED_SCRIPT: loads a module whose module/FILE is edited so.
load_mutant() {
	sed "$2" "$TOP/module/$1" >"$COPY/module/$1"
	if cmp -s "$TOP/module/$1" "$COPY/module/$1"; then
		fail "module/$1 no longer has what '$2' changes"
	fi
	"$BUILD/guest/$KERNEL/kernel/kbuild" -s M="$COPY" modules
	cp "$TOP/module/$1" "$COPY/module/$1"
	strip --strip-debug -o mutant.ko "$COPY/pmcgate.ko"
	root busybox sh -ec 'insmod mutant.ko; chgrp pmcgate /dev/pmcgate; chmod 0660 /dev/pmcgate'
}

# assert_red TEST COMMAND...: the program runs to its end, and that test of it fails.
assert_red() {
	run root "${@:2}"
	assert_failure 1
	assert_line --regexp "^not ok [0-9]+ $1"
	assert_line --partial '# Totals:'
}

@test "a harmless edit leaves the same tests green" {
	load_mutant batch/validate.c '1a /* harmless */'
	root "${EVERYBIT[@]}"
	root errors -f validation
	root ownership -f restore -f disturbed
	root "${INPUTS[@]}"
	root "${SEQUENCES[@]}"
}

@test "breaking the mask check turns the suite red" {
	load_mutant batch/validate.c 's/(op->value | op->mask) & ~reg->info.mask/false/'
	assert_red validation.forbidden_bit errors -f validation
	assert_red inputs "${INPUTS[@]}"
	assert_line --regexp 'forbidden bit|reserved by the hardware'
	assert_red everybit.no_bit "${EVERYBIT[@]}"
}

@test "breaking the CPU check turns the suite red" {
	load_mutant batch/validate.c 's/!cpumask_test_cpu(cpu, [a-z>-]*cpus)/!cpu_online(cpu)/'
	assert_red validation.cpu_outside errors -f validation
	assert_red inputs "${INPUTS[@]}"
	assert_line --partial 'not a CPU of the descriptor'
}

@test "breaking the restore turns the suite red" {
	load_mutant counting/control.c 's/pmcgate_control_write(unit, control, control->saved);/(void)0;/'
	assert_red restore.when_the_last_holder_closes ownership -f restore
	assert_red inputs "${INPUTS[@]}"
}

@test "breaking the generation check turns the suite red" {
	load_mutant counting/counter.c 's/counter->generation++;/(void)0;/'
	assert_red disturbed.for_the_sharer ownership -f disturbed
	assert_red sequences "${SEQUENCES[@]}"
}

@test "breaking the check of the control turns the suite red" {
	load_mutant counting/control.h 's/(raw & control->field) == control->written/raw != U64_MAX/'
	assert_red sequences "${SEQUENCES[@]}"
}

@test "breaking the check of the clock turns the suite red" {
	load_mutant counting/clock.c 's/return ns <= excused_ns ||/return true ||/'
	assert_red channel.freeze_for_part channels -f channel
}

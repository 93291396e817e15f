#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A probe that fails for another reason than a missing interface stops the module's build.
# bats file_tags=slow
load ../tool/helpers

# probe CASE-PATTERN COMMAND: makes probes.h with a compiler that first runs COMMAND if its arguments match.
probe() {
	cp -r "$TOP"/{Kbuild,module,uapi,whitelists} .
	printf '%s\n' '#!/bin/sh' "case \$* in $1) $2 ;; esac" 'exec gcc "$@"' >compiler
	chmod +x compiler
	"$BUILD/guest/$KERNEL/kernel/kbuild" M="$PWD" CC="$PWD/compiler" module/discovery/policy.o
}

stops_at() {
	assert_failure
	assert_output --partial "cannot tell whether this kernel has $1"
	refute [ -e module/kernel/probes.h ]
	refute [ -e module/discovery/policy.o ]
}

@test "a compiler that dies in the lockdown probe stops the build, and the next build has the check" {
	run probe '*-DHAS_LOCKDOWN_LEVELS*' 'kill -KILL $$'
	stops_at LOCKDOWN_LEVELS
	probe never :
	refute grep LOCKDOWN module/kernel/probes.h
}

@test "a broken header stops the build, with the compiler's own message" {
	run probe '*probes.c*' 'set -- "$@" -include no-such-header.h'
	stops_at LOCKDOWN_LEVELS
	assert_output --partial 'no-such-header.h: No such file'
}

@test "the built module asks the kernel about lockdown" {
	nm -u "$BUILD/guest/$KERNEL/pmcgate.ko" | grep -w security_locked_down
}

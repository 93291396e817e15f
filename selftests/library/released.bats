#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Programs that were built against the last release run unchanged on today's module and library.
# The release comes from the git history, so this needs a full clone.
# bats file_tags=slow
# shellcheck disable=SC2154 # bats sets stderr
load helpers

RELEASE=440274e

setup_file() {
	export OLD=$BATS_FILE_TMPDIR/release
	local program flags
	mkdir -p "$OLD/bin"
	git -C "$TOP" archive $RELEASE | tar -x -C "$OLD"
	cd "$OLD" || return
	MAKEFLAGS='' make -s -C userspace O="$OLD/build" all
	cp build/pmcgate bin/static-pmcgate
	cp build/examples/triad bin/static-triad

	# Only the client of the hardware model is today's, since the emulator is.
	flags=(-O1 -D_GNU_SOURCE -pthread -Iuapi -Iuserspace/include -I"$TOP/selftests/model" -isystem "$BUILD/kselftest")
	cc "${flags[@]}" -r -o module.o selftests/module/lib/*.c "$TOP/selftests/model/model.c"
	for program in errors lists batch plan; do
		cc "${flags[@]}" -o bin/$program selftests/module/$program.c module.o
	done
	flags+=(-Lbuild '-Wl,--no-as-needed' -lpmcgate -ljansson -lm)
	for program in library-gate library-rdpmc; do
		cc "${flags[@]}" -o bin/$program selftests/library/$program.c selftests/library/lib/*.c module.o
	done
	cc "${flags[@]}" -o bin/pmcgate build/tool/*.o
	cc "${flags[@]}" -o bin/rdpmc userspace/examples/rdpmc.c
	cc "${flags[@]}" -fopenmp -DPMCGATE_REGIONS -o bin/triad userspace/examples/triad.c
	gfortran -O2 -o bin/triad_fortran userspace/fortran/pmcgate.f90 userspace/examples/triad_fortran.f90 -Lbuild -lpmcgate
	boot snb-ep
}

# The only libpmcgate.so.0 that the programs can find is today's.
before_each() {
	cp "$OLD"/bin/* "$BUILD/userspace/libpmcgate.so.0" .
	GUEST_ENV=LD_LIBRARY_PATH=.
}

after_each() {
	guest modelctl cache off
}

@test "the library still has every symbol of the release" {
	nm -D --defined-only -j "$OLD/build/libpmcgate.so" | sort >old
	assert grep -qx pmcgate_open old
	assert_equal "$(nm -D --defined-only -j libpmcgate.so.0 | sort | comm -23 old -)" ''
}

@test "the release's tests of the ioctls pass" {
	for program in errors lists batch plan; do
		passes ./$program
	done
}

@test "the release's tests of gates, plans, snapshots and RDPMC pass" {
	passes ./library-gate
	passes ./library-rdpmc
}

@test "the release's tool counts exact bytes and instructions, with its own library and with today's" {
	for tool in ./static-pmcgate ./pmcgate; do
		guest -e "$GUEST_ENV" $tool run --json --per node -o bytes.json -- modelctl traffic 1.0.2 1000 300
		assert_equal "$(jq -c '[.read_bytes, .write_bytes, .status]' bytes.json)" '[64000,19200,"ok"]'
		guest -e "$GUEST_ENV" -c 1 $tool run --json --per node -e instructions -o events.json -- count-down 100000000
		within 10 200000000 "$(jq 'select(.event == "instructions") | .value' events.json)"
		run -0 guest -e "$GUEST_ENV" $tool check
	done
}

@test "the release's examples give their figures" {
	local array=$((32 << 20))
	run -0 guest -e "$GUEST_ENV" ./rdpmc
	assert_output --regexp '^20[01][0-9]{4} instructions for a loop of 2000000'
	guest modelctl cache on
	for program in triad static-triad; do
		guest -e "$GUEST_ENV" -e OMP_PROC_BIND=true -e OMP_WAIT_POLICY=passive -e PMCGATE_OUTPUT=$program.json ./$program 32
		within 20 $((3 * array)) "$(jq .dram.read_bytes $program.json)"
		assert_equal "$(jq -c '[.threads, .dram.status, .events.cycles.value > 0]' $program.json)" '[4,"ok",true]'
	done
	run -0 guest -e "$GUEST_ENV" -c 1 ./triad_fortran
	assert_line --regexp '^bytes an element: 2[34]\.[0-9]+ read, [78]\.[0-9]+ written \(ok\)$'
}

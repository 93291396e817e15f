#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Users' programs on a node that has only the packages' files. They are compiled on the host, for speed.
# bats file_tags=slow,nodebug
# shellcheck disable=SC2016 # a script for the guest
load cluster
load ../library/programs

ROOT=$BATS_FILE_TMPDIR/root

before_each() {
	rm -rf "$ROOT"
	mkdir "$ROOT"
}

# programs_work LIBDIR [GUEST_OPTION...]
programs_work() {
	local measure=(guest -u alice -e PMCGATE_OUTPUT=out.json "${@:2}") program flags
	build_project "$ROOT/usr" project -DCMAKE_SKIP_RPATH=ON -Dpmcgate_DIR="$ROOT$1/cmake/pmcgate"
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_PATH=$ROOT$1/pkgconfig pkg-config --cflags --libs pmcgate-likwid)
	cc -fopenmp -o project/marked-by-hand project-source/marked.c "${flags[@]}"
	cp "$TOP/selftests/library/python/script.py" project

	boot snb-ep cpus=2
	copy_to_guest "$ROOT"
	for program in 1:in-c 3:in-cxx 1:in-fortran 2:marked 2:marked-by-hand; do
		"${measure[@]}" "project/${program#*:}"
		assert_equal "$program $(work_in out.json)" "$program ${program%:*} $ORDERED"
		rm out.json
	done
	"${measure[@]}" sh -ec 'cp "$(command -v modelctl)" .; PATH=/usr/bin:. exec python3 project/script.py'
	assert_equal "$(work_in out.json)" "2 $ORDERED"
}

@test "with the Debian packages, a CMake project, a Python script and a LIKWID-marked program report the ordered bytes" {
	local package
	top_make deb B="$BATS_TEST_TMPDIR" >/dev/null
	for package in pmcgate libpmcgate0 libpmcgate-dev python3-pmcgate; do
		dpkg-deb -x "$BATS_TEST_TMPDIR/packages/$package"_*.deb "$ROOT"
	done
	programs_work /usr/lib/x86_64-linux-gnu
}

@test "with the RPM packages, they do too" {
	local package libdir
	# Debian's rpm has no database of the packages that the build needs.
	top_make rpm B="$BATS_TEST_TMPDIR" RPMFLAGS="--nodeps --quiet"
	for package in pmcgate pmcgate-libs pmcgate-devel python3-pmcgate; do
		rpm2archive - <"$(echo "$BATS_TEST_TMPDIR/packages/rpm/RPMS/x86_64/$package"-[0-9]*.rpm)" | tar -xz -C "$ROOT"
	done
	libdir=$(rpm --eval '%{_libdir}')
	programs_work "$libdir" -e LD_LIBRARY_PATH="$libdir"
}

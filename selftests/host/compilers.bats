#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# User space with other compilers than the tests' own. $COMPILERS names more of them.
# bats file_tags=slow
load ../tool/helpers

@test "user space builds with each compiler, reports as ours does, and keeps peak's accumulators in registers" {
	local compiler
	for compiler in clang ${COMPILERS-}; do
		rm -rf build
		make -s -C "$TOP/userspace" O="$PWD/build" CC="$compiler" CFLAGS=-O1 WERROR= "$PWD"/build/{pmcgate,libpmcgate.so}
		assert_equal "$(build/pmcgate report "$TOP/selftests/host/released/regions" 2>&1)" \
			"$(pmcgate report "$TOP/selftests/host/released/regions" 2>&1)"
		objdump --disassemble=avx2_flop_double build/tool/peak/kernels.o >loop.s
		(($(grep vfmadd loop.s | grep -vc '(') >= 12))
	done
}

@test "a warning does not stop a user's build" {
	run -0 env -u WERROR make -s -C "$TOP/userspace" O="$PWD" CFLAGS='-DTWICE=1 -DTWICE=2' "$PWD/lib/error.o"
	assert_output --partial warning
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The parts of the module that build in user space.
# bats file_tags=once,nodebug
load ../tool/helpers

@test "every shipped whitelist holds the invariants" {
	run whitelist-invariants
	assert_success
	assert_line --partial "Totals: pass:4 fail:0"
}

@test "the parser accepts the channels of a real Sapphire Rapids" {
	cc -Wall -Werror -I"$TOP/uapi" -I"$TOP/whitelists" -o entries \
		"$BATS_TEST_DIRNAME/host/discovery-entries.c" "$TOP/module/discovery/table.c" \
		"$TOP"/whitelists/*.c
	run -0 ./entries
	assert_output "$(printf '%s\n' 0.0\ c8aa2800 0.1\ c8aaa800 1.0\ c8b22800 1.1\ c8b2a800 \
		2.0\ c8ba2800 2.1\ c8baa800 3.0\ c8c22800 3.1\ c8c2a800)"
}

# bats test_tags=slow
@test "no discovery table makes the parser accept an unsafe box" {
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I"$TOP/uapi" -I"$TOP/whitelists" -o fuzzer "$BATS_TEST_DIRNAME/host/discovery-fuzzer.c" \
		"$TOP/module/discovery/table.c" "$TOP"/whitelists/*.c
	# It starts from a table with one channel, since reaching one by chance is unlikely.
	mkdir corpus
	perl -e 'print pack "Q<*", 0x10300, 0x2ff0, 0, 1 << 62 | 0x8304004, 0xc8aa2800, 6' >corpus/table
	run ./fuzzer -seed=1 -runs=3000000 -max_len=256 -use_value_profile=1 corpus
	assert_success
	assert_line --regexp '^channels accepted: [1-9]'
}

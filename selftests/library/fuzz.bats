#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# bats file_tags=once,nodebug
load helpers

fuzz() {
	clang -D_GNU_SOURCE -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I"$TOP/uapi" -I"$TOP/userspace/include" -o fuzzer "$BATS_TEST_DIRNAME/host/names-fuzzer.c" \
		"$TOP"/userspace/lib/{error,event,event_list,event_perf,explain,figures,flops,gate,host,named,path,pfm,pfm_choice,pmu,search}.c
	mkdir corpus
	printf 'dram, cycles:uk,r01c2:k,local' >corpus/built-in
	printf 'TOPDOWN:BAD_SPEC_SLOTS,INST_RETIRED.ANY_P:c=2:i' >corpus/libpfm
	printf '{cpu/event=0xb7,umask=1,offcore_rsp=0x10001/u,cpu/r3c,inv,cmask=2/}:k,branches' >corpus/perf
	printf 'out.%%j/%%h.%%r' >corpus/path
	run ./fuzzer -seed=1 -runs="$1" -max_len=600 corpus
	assert_success
	assert_line --regexp '^events accepted: [1-9]'
}

@test "no list of events or pattern of a path breaks its parser" {
	fuzz 10000
}

# bats test_tags=slow
@test "a long search finds no list of events or pattern that breaks its parser" {
	fuzz 200000
}

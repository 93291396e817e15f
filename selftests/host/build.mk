# SPDX-License-Identifier: GPL-2.0
FUZZED := $(addprefix $(TOP)/userspace/tool/,out.c parse.c row.c util.c) \
	$(filter-out %/report.c,$(wildcard $(TOP)/userspace/tool/report/*.c))
PROGRAMS += $(B)/selftests/host/fuzz-parsers

$(B)/selftests/host/fuzz-parsers: host/fuzz/parsers.c $(FUZZED) $(wildcard $(TOP)/userspace/*/*.h $(TOP)/userspace/*/*/*.h) $(LIBRARY)
	mkdir -p $(@D)
	clang $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c %.a,$^) -ljansson -ldl -lz -lm

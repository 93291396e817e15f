# SPDX-License-Identifier: GPL-2.0
FUZZED := $(addprefix $(TOP)/userspace/tool/,neighbours.c out.c parse.c peak/roofs.c row.c util.c) \
	$(filter-out %/report.c %/roofline.c,$(wildcard $(TOP)/userspace/tool/report/*.c))
PROGRAMS += $(B)/selftests/host/fuzz-parsers

$(B)/selftests/host/fuzz-parsers: host/fuzz/parsers.c $(FUZZED) $(wildcard $(TOP)/userspace/*/*.h $(TOP)/userspace/*/*/*.h) $(LIBRARY)
	mkdir -p $(@D)
	clang $(CPPFLAGS) $(CFLAGS) -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c %.a,$^) -ljansson -ldl -lz -lm

# The very object that the tool is linked from.
$(B)/selftests/host/peak-kernels: $(B)/userspace/tool/peak/kernels.o
$(B)/userspace/tool/%.o: $(LIBRARY) ;
$(B)/selftests/host/peak-rate: $(addprefix $(B)/userspace/tool/,parse.o process.o util.o \
	peak/cores.o peak/kernels.o peak/team.o)

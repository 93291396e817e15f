# SPDX-License-Identifier: GPL-2.0
obj-m := pmcgate.o

folders := whitelists module $(addprefix module/,device batch discovery counting access)
pmcgate-y := $(foreach f,$(folders),$(patsubst %.c,$f/%.o,$(notdir $(wildcard $(src)/$f/*.c))))

ccflags-y := -I$(src)/uapi -I$(src)/whitelists -I$(src)/module -I$(obj)/module -std=gnu11

# Distributions backport interfaces, so the version says little: try to compile each.
probes := CPUID_API_H VM_FLAGS_SET MAX_DIES LEAVE_MM_VOID HK_TYPE

quiet_cmd_probe = PROBE   $@
      cmd_probe = for probe in $(probes); do \
		$(CC) $(c_flags) -Werror -fsyntax-only -DPROBE_$$probe $< 2>/dev/null && \
			echo "\#define HAVE_$$probe"; \
	done > $@; true

$(obj)/module/kernel/probes.h: $(src)/module/kernel/probes.c FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(pmcgate-y)): $(obj)/module/kernel/probes.h
targets += module/kernel/probes.h
clean-files += module/kernel/probes.h

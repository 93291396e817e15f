# SPDX-License-Identifier: GPL-2.0
obj-m := pmcgate.o

folders := whitelists module $(addprefix module/,device batch discovery counting access)
pmcgate-y := $(foreach f,$(folders),$(patsubst %.c,$f/%.o,$(notdir $(wildcard $(src)/$f/*.c))))

ccflags-y := -I$(src)/uapi -I$(src)/whitelists -I$(src)/module -I$(obj)/module -std=gnu11

# Distributions backport interfaces, so the version says little: try to compile each.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(src)/module/kernel/probe.sh $< $(CC) $(c_flags) > $@.tmp && mv $@.tmp $@

$(obj)/module/kernel/probes.h: $(src)/module/kernel/probes.c $(src)/module/kernel/probe.sh FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(pmcgate-y)): $(obj)/module/kernel/probes.h
targets += module/kernel/probes.h
clean-files += module/kernel/probes.h

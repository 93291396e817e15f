# SPDX-License-Identifier: GPL-2.0
TOP := $(abspath ..)
B := $(TOP)/build
H := $(TOP)/selftests/harness
MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.SECONDARY:

include $(TOP)/packaging/module.mk

.PHONY: test test-all demo bench lint guest built programs emulator FORCE

# A path stands for the kernel that was built there. The rest of the harness knows it by a name.
name_tree = $(or $(shell $H/kernel --name '$1'),$(error KERNELS names a tree that cannot boot))
ifneq ($(findstring /,$(KERNELS)),)
override KERNELS := $(foreach k,$(KERNELS),$(if $(findstring /,$k),$(call name_tree,$k),$k))
endif

test guest: KERNELS ?= 6.1 6.12
# Those with the longest jobs come first, so that no core waits long for the last one.
test-all: KERNELS ?= debug 6.12 6.1 5.10 backports rt
demo bench lint: KERNELS ?= 6.12
export KERNELS FILTER REAL_MACHINES
export WERROR := -Werror

SLOW = $(or $(TESTS),$(filter test-all bench,$(MAKECMDGOALS)),$(filter debug,$(KERNELS)))

# A second make, because the first has read its rules before the packages are there.
define prepare
@$H/install-packages $(wildcard */packages $(if $(SLOW),*/packages-slow)) $1
@$(MAKE) -s -j$(shell nproc) $(or $2,built) V=
endef

test test-all:
	$(prepare)
	@cd $(TOP) && $H/run $(if $(TESTS)$(filter test-all,$@),all,quick) $(TESTS)

guest:
	$(prepare)

demo:
	$(prepare)
	@KERNEL=$(firstword $(KERNELS)) $H/demo

bench:
	$(prepare)
	@KERNEL=$(firstword $(KERNELS)) bench/run

lint:
	$(call prepare,$H/packages-lint,$B/kselftest $B/guest/$(firstword $(KERNELS))/pmcgate.ko)
	@KERNEL=$(firstword $(KERNELS)) $H/lint $(CPPFLAGS)

# Test programs

SUITES := module library tool host cluster bench records
CPPFLAGS = -D_GNU_SOURCE -I$(TOP)/uapi -I$(TOP)/userspace/include -I$(TOP)/selftests/model -isystem $B/kselftest
CFLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Werror -pthread
LDLIBS = -ljansson -ldl -lm

objects = $(patsubst %.c,$B/selftests/%.o,$(wildcard $1))
LIBRARY := $B/userspace/libpmcgate.a
C_PROGRAMS := $(basename $(call objects,$(SUITES:=/*.c) model/modelctl.c))
PROGRAMS := $(C_PROGRAMS)
HARNESS := $(addprefix $B/harness/,agent client relay)

include $(wildcard */build.mk)
-include $(wildcard $B/selftests/*/*.d $B/selftests/*/lib/*.d)

$B/kselftest:
	mkdir -p $B
	source=$$($H/linux-source) && ln -sfn $$source/tools/testing/selftests $@

$B/selftests/%.o: %.c | $B/kselftest
	mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(C_PROGRAMS): $B/selftests/%: $B/selftests/%.o \
		$$(call objects,$$(*D)/lib/*.c model/model.c) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) -Wl,--as-needed $(LDLIBS)

$B/userspace/libpmcgate.a: FORCE
	$(MAKE) -C $(TOP)/userspace O=$(@D) all

# The links are relative, because a guest sees the checkout at another path.
programs: $(PROGRAMS) $(LIBRARY)
	mkdir -p $B/bin
	find $B/bin -xtype l -delete
	find $(PROGRAMS) $H/load-module $B/userspace/pmcgate $B/userspace/examples -maxdepth 1 -type f -executable \
		2>/dev/null | xargs ln -srf -t $B/bin

# Guests

built: programs emulator $(HARNESS) $(foreach k,$(KERNELS),$B/guest/$k/initramfs $B/guest/$k/pmcgate.ko)

emulator:
	emulator/build >/dev/null

$B/harness/%: harness/%.c harness/wire.h
	mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ $<

$B/guest/%/kernel: FORCE
	mkdir -p $(@D)
	kernel=$$($H/kernel $*) && ln -sfn $$kernel $@

$B/guest/%/initramfs: $B/guest/%/kernel $H/initramfs $H/init
	$H/initramfs $(@D)

# Only the debug kernel has a key, which lets it load the module under lockdown.
$B/guest/%/pmcgate.ko: $B/guest/%/kernel Makefile $(shell find $(addprefix $(TOP)/,$(MODULE_SOURCES)))
	$(call link_module_sources,$(@D)/src)
	+$</kbuild M=$(@D)/src KCFLAGS=-Werror modules
	strip --strip-debug -o $(@D)/unsigned.ko $(@D)/src/pmcgate.ko
	cp $(@D)/unsigned.ko $@
	$(if $(filter debug,$*),cd $</source && scripts/sign-file sha256 certs/signing_key.pem certs/signing_key.x509 $@)

# SPDX-License-Identifier: MIT
# make [O=DIR] [DESTDIR=...] [PREFIX=...] [LIBDIR=...] [PYTHONDIR=...] all|lib|install|uninstall

O ?= ../build/userspace
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
PYTHON ?= /usr/bin/python3
# The directory under PREFIX that this Python searches, if there is one. EL 8's own Python is too old.
PYTHONDIR ?= $(firstword $(filter $(PREFIX)/lib/%,$(shell test ! -x $(PYTHON) || \
	$(PYTHON) -c 'import site, sys; sys.version_info < (3, 8) or print(*site.getsitepackages())')) \
	$(PREFIX)/lib/python3/site-packages)

CFLAGS ?= -O2 -g
FFLAGS ?= -O2 -g
# The tests set it to -Werror. A newer compiler's warning must not stop a user's build.
WERROR ?=
ifeq ($(origin FC),default)
FC := gfortran
endif

VERSION := $(shell sed -n 's/^.define PMCGATE_VERSION "\(.*\)".*/\1/p' ../uapi/linux/pmcgate.h)
SONAME := libpmcgate.so.0
SHARED := libpmcgate.so.$(VERSION)

COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Iinclude -I../uapi -Wall -Wextra $(WERROR) \
	-pthread -MMD -MP $(CPPFLAGS) $(CFLAGS)
LIBS := -ljansson -ldl -pthread

LIB_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c))
TOOL_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard tool/*.c tool/*/*.c))
TOOL := $(if $(TOOL_OBJECTS),$(O)/pmcgate)
C_EXAMPLES := $(patsubst %.c,$(O)/%,$(wildcard examples/*.c))
FORTRAN_EXAMPLES := $(patsubst %.f90,$(O)/%,$(wildcard examples/*.f90))

.PHONY: all lib examples install uninstall
.DELETE_ON_ERROR:

all: lib $(TOOL) $(C_EXAMPLES)
lib: $(O)/libpmcgate.a $(O)/libpmcgate.so $(O)/pmcgate.pc
# Apart from "all", so that installing needs no Fortran compiler.
examples: $(C_EXAMPLES) $(FORTRAN_EXAMPLES)

$(O)/lib/%.o: lib/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fno-plt -fvisibility=hidden -c -o $@ $<

$(O)/tool/%.o: tool/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# A slow kernel would lower the roofs, and make every program look good.
$(O)/tool/peak/kernels.o: COMPILE += -O2 -ffp-contract=fast

$(O)/libpmcgate.a: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^

# nodelete: handlers for fork, thread exit and process exit outlive a dlclose().
$(O)/libpmcgate.so: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,nodelete,-Bsymbolic-functions \
		-o $(O)/$(SHARED) $^ $(LIBS)
	ln -sf $(SHARED) $(O)/$(SONAME)
	ln -sf $(SONAME) $@

FILL = sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	-e 's|@LIBDIR_TO_INCLUDEDIR@|$(shell realpath -ms --relative-to="$(LIBDIR)" "$(INCLUDEDIR)")|' \
	-e 's|@VERSION@|$(VERSION)|; s|@SONAME@|$(SONAME)|; /^\# SPDX/d'

$(O)/pmcgate.pc: lib/pmcgate.pc.in ../uapi/linux/pmcgate.h
	@mkdir -p $(@D)
	$(FILL) $< >$@

$(O)/pmcgate: $(TOOL_OBJECTS) $(O)/libpmcgate.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBS) -lz -lm

$(O)/examples/%: examples/%.c $(O)/libpmcgate.a
	@mkdir -p $(@D)
	$(COMPILE) -fopenmp -DPMCGATE_REGIONS $(LDFLAGS) -o $@ $< $(O)/libpmcgate.a $(LIBS)

$(O)/examples/%: fortran/pmcgate.f90 examples/%.f90 $(O)/libpmcgate.a
	@mkdir -p $(@D)
	$(FC) -std=f2008 -Wall -Wextra $(WERROR) $(FFLAGS) $(LDFLAGS) -J$(@D) -o $@ $^ $(LIBS)

HEADERS := include/pmcgate.h include/pmcgate.hpp fortran/pmcgate.f90
LIKWID_HEADERS := $(wildcard include/pmcgate/likwid/*.h)
PC_FILES := $(basename $(notdir $(wildcard lib/*.pc.in)))
CMAKE_FILES := $(basename $(notdir $(wildcard cmake/*.cmake.in)))
PYTHON_FILES := $(wildcard python/pmcgate/*.py) python/pmcgate/py.typed
MAN1 := $(wildcard man/*.1)
MAN3 := $(wildcard man/*.3)

# $(call install_filled,FROM,NAMES,TO)
install_filled = for name in $2; do \
	$(FILL) $1/$$name.in | install -D -m 644 /dev/stdin "$(DESTDIR)$3/$$name" || exit; done

# liblikwid.so serves builds that say -llikwid. A program linked with it needs only $(SONAME).
install: lib $(TOOL)
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(TOOL)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(O)/libpmcgate.a
	install -m 755 -t "$(DESTDIR)$(LIBDIR)" $(O)/$(SHARED)
	cp -P $(O)/$(SONAME) $(O)/libpmcgate.so "$(DESTDIR)$(LIBDIR)"
	$(call install_filled,lib,$(PC_FILES),$(LIBDIR)/pkgconfig)
	$(call install_filled,cmake,$(CMAKE_FILES),$(LIBDIR)/cmake/pmcgate)
	install -d -m 755 "$(DESTDIR)$(LIBDIR)/pmcgate/likwid"
	ln -sf ../../$(SONAME) "$(DESTDIR)$(LIBDIR)/pmcgate/likwid/liblikwid.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/pmcgate/likwid" $(LIKWID_HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(PYTHONDIR)/pmcgate" $(PYTHON_FILES)
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" $(HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/linux" ../uapi/linux/pmcgate.h
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(MAN1)
	install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man3" $(MAN3)

INSTALLED := $(BINDIR)/pmcgate \
	$(addprefix $(LIBDIR)/,libpmcgate.a libpmcgate.so $(SONAME) $(SHARED) $(PC_FILES:%=pkgconfig/%)) \
	$(addprefix $(INCLUDEDIR)/,$(notdir $(HEADERS)) linux/pmcgate.h) \
	$(MAN1:man/%=$(MANDIR)/man1/%) $(MAN3:man/%=$(MANDIR)/man3/%)

uninstall:
	$(RM) $(foreach file,$(INSTALLED),"$(DESTDIR)$(file)")
	$(RM) -r $(foreach parent,$(LIBDIR) $(LIBDIR)/cmake $(INCLUDEDIR) $(PYTHONDIR),"$(DESTDIR)$(parent)/pmcgate")

-include $(LIB_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d) $(C_EXAMPLES:=.d)

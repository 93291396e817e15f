# SPDX-License-Identifier: GPL-2.0
LIBRARY_DIR := $B/selftests/library
LIBRARY_BORROWED := $(call objects,module/lib/*.c)
LIBRARY_SUPPORT := $(LIBRARY_BORROWED) $(call objects,library/lib/*.c model/model.c)

$(basename $(call objects,library/*.c)): $(LIBRARY_BORROWED)

PROGRAMS += $B/userspace/examples/triad_fortran
$B/userspace/examples/triad_fortran: $(LIBRARY) FORCE
	$(MAKE) -C $(TOP)/userspace O=$B/userspace examples

# NAME-asan and NAME-tsan are NAME on a library built with that sanitizer.
SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -fsanitize=thread
PROGRAMS += $(addprefix $(LIBRARY_DIR)/,library-stress-tsan library-stress-asan library-meter-asan)

$(LIBRARY_DIR)/%/libpmcgate.a: FORCE
	$(MAKE) -C $(TOP)/userspace O=$(@D) CFLAGS='-O1 -g $(SANITIZE_$*)' $@

$(LIBRARY_DIR)/%-asan: $(LIBRARY_DIR)/%.o $(LIBRARY_SUPPORT) $(LIBRARY_DIR)/asan/libpmcgate.a
	$(CC) $(CFLAGS) $(SANITIZE_asan) -o $@ $^ $(LDLIBS)

$(LIBRARY_DIR)/%-tsan: $(LIBRARY_DIR)/%.o $(LIBRARY_SUPPORT) $(LIBRARY_DIR)/tsan/libpmcgate.a
	$(CC) $(CFLAGS) $(SANITIZE_tsan) -o $@ $^ $(LDLIBS)

PROGRAMS += $(LIBRARY_DIR)/plugin.so
$(LIBRARY_DIR)/plugin.so: library/host/plugin.c $(LIBRARY)
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -shared -o $@ $^ $(LDLIBS)

$(LIBRARY_DIR)/library-names: LDLIBS += -lpfm

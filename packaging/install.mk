# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; part of the top-level Makefile.
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
UNITDIR ?= $(PREFIX)/lib/systemd/system

VERSION := $(shell sed -n 's/^.define PMCGATE_VERSION "\(.*\)".*/\1/p' uapi/linux/pmcgate.h)
FILL = sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|'
release_of = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $1/include/generated/utsrelease.h 2>/dev/null)
RELEASE = $(or $(call release_of,$(KDIR)),$(shell uname -r))
MODULE_FILE = /lib/modules/$(RELEASE)/extra/pmcgate.ko

# Each is SOURCE:DESTINATION.
SYSTEM_FILES = \
	system/60-pmcgate.rules:$(UDEVDIR)/60-pmcgate.rules \
	system/sysusers.conf:$(PREFIX)/lib/sysusers.d/pmcgate.conf \
	system/modules-load.conf:$(PREFIX)/lib/modules-load.d/pmcgate.conf \
	system/pmcgate-exporter.service:$(UNITDIR)/pmcgate-exporter.service \
	system/pmcgate-reload:$(PREFIX)/sbin/pmcgate-reload \
	system/exporter-cores.conf:$(PREFIX)/share/pmcgate/exporter-cores.conf \
	grafana/dashboard.json:$(PREFIX)/share/pmcgate/grafana-dashboard.json \
	system/completion.bash:$(PREFIX)/share/bash-completion/completions/pmcgate \
	slurm/prolog:$(PREFIX)/share/pmcgate/slurm/prolog \
	slurm/epilog:$(PREFIX)/share/pmcgate/slurm/epilog

.PHONY: install install-module install-userspace install-system install-dkms uninstall dist deb rpm

# With DESTDIR, telling the system is left to the package's own scripts.
install: install-module install-userspace install-system
ifeq ($(DESTDIR),)
	depmod $(RELEASE)
	ldconfig
	systemd-sysusers $(PREFIX)/lib/sysusers.d/pmcgate.conf
	test ! -e /run/udev/control || udevadm control --reload
endif

install-module: module
	install -D -m 644 $(B)/module/pmcgate.ko "$(DESTDIR)$(MODULE_FILE)"

install-userspace: userspace
	+$(USERSPACE) install

install-system:
	@set -e; for file in $(SYSTEM_FILES); do \
		from=packaging/$${file%%:*} to="$(DESTDIR)$${file#*:}"; \
		test -x $$from && mode=755 || mode=644; \
		echo "install $$from $$to"; \
		$(FILL) $$from | install -D -m $$mode /dev/stdin "$$to"; \
	done

install-dkms: SOURCE_DIR = "$(DESTDIR)/usr/src/pmcgate-$(VERSION)"
install-dkms:
	$(FILL) packaging/system/dkms.conf | install -D -m 644 /dev/stdin $(SOURCE_DIR)/dkms.conf
	cp -r $(MODULE_SOURCES) $(SOURCE_DIR)

uninstall:
	+$(USERSPACE) uninstall
	rm -f "$(DESTDIR)$(MODULE_FILE)"
	for file in $(SYSTEM_FILES); do rm -f "$(DESTDIR)$${file#*:}"; done
	rm -rf "$(DESTDIR)$(PREFIX)/share/pmcgate"
ifeq ($(DESTDIR),)
	depmod $(RELEASE)
	ldconfig
endif

DIST := $(B)/packages/pmcgate-$(VERSION)

dist:
	rm -rf $(DIST)
	mkdir -p $(DIST)
	cp -r $(MODULE_SOURCES) Makefile userspace packaging docs COPYING LICENSE $(wildcard *.md) $(DIST)
	$(FILL) packaging/pmcgate.spec >$(DIST)/packaging/pmcgate.spec
	tar -czf $(DIST).tar.gz -C $(dir $(DIST)) $(notdir $(DIST))

# The packages' own make must not inherit this one's variables.
deb: dist
	mv $(DIST)/packaging/debian $(DIST)/debian
	$(FILL) packaging/debian/changelog >$(DIST)/debian/changelog
	cd $(DIST) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign

# KVER or KDIR names a kernel, for which the packages then include a built module.
ifneq ($(origin KDIR),file)
KMOD_HEADERS = $(abspath $(KDIR))
else ifdef KVER
KMOD_HEADERS = $(firstword $(wildcard /usr/src/kernels/$(KVER) /lib/modules/$(KVER)/build) /usr/src/kernels/$(KVER))
endif
KMOD_RELEASE = $(call release_of,$(KMOD_HEADERS))
KMOD_FLAGS = --define 'kdir $(KMOD_HEADERS)' --define 'kver $(KMOD_RELEASE)' \
	$(if $(MODULE_KEY),--define 'module_key $(abspath $(MODULE_KEY))' \
		--define 'module_cert $(abspath $(or $(MODULE_CERT),$(error MODULE_KEY needs MODULE_CERT too)))')

rpm: dist
ifdef KMOD_HEADERS
	$(if $(KMOD_RELEASE),,$(error No kernel headers in $(KMOD_HEADERS). Install that kernel's kernel-devel))
	$(if $(filter-out $(KMOD_RELEASE),$(KVER)),$(error $(KMOD_HEADERS) is for $(KMOD_RELEASE), and not for $(KVER)))
endif
	env -u KDIR MAKEFLAGS= rpmbuild -tb --define '_topdir $(B)/packages/rpm' \
		$(if $(KMOD_HEADERS),$(KMOD_FLAGS)) $(RPMFLAGS) $(DIST).tar.gz

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# bats file_tags=slow,nodebug
load cluster

PACKAGES=$SHARED_ROOT/packages

setup_file() {
	top_make deb B="$BATS_FILE_TMPDIR" >/dev/null
	mkdir "$PACKAGES"
	cp "$BATS_FILE_TMPDIR"/packages/*.{deb,changes,buildinfo} "$(cached dkms apt-get download dkms)"/*.deb "$PACKAGES"
}

@test "lintian finds no error in the Debian packages" {
	lintian --allow-root --fail-on error "$PACKAGES"/*.changes
}

# /run/changes holds every file that the guest has added to its root.
traces() {
	root find /run/changes/ /var/lib/dpkg/info/ /lib/modules/ /dev/ /sys/module/ -name '*pmcgate*'
}

# Compiling under emulation takes a quarter of an hour of CPU time, so by default the
# host compiles the package's source, and DKMS in the guest takes over from there.
compile_on_host() {
	local source
	if [[ ! -e $BATS_FILE_TMPDIR/unpacked ]]; then
		dpkg-deb -x "$PACKAGES"/pmcgate-dkms_*.deb "$BATS_FILE_TMPDIR/unpacked"
	fi
	source=$(echo "$BATS_FILE_TMPDIR"/unpacked/usr/src/pmcgate-*)
	make -s -j"$(nproc)" -C "$(headers)" M="$source"
	strip --strip-debug -o pmcgate.ko "$source/pmcgate.ko"
	skip_compiling
}

# Makes DKMS take ./pmcgate.ko for what it has built.
skip_compiling() {
	printf '%s\n' "MAKE[0]='cp $SHARED/pmcgate.ko .'" 'CLEAN=true' >override.conf
	root install -D override.conf /etc/dkms/pmcgate.conf
}

@test "dpkg and DKMS install, udev admits the group, a member measures, and purging leaves nothing" {
	local dpkg=(root -T 3000 -e DEBIAN_FRONTEND=noninteractive dpkg) before
	set -o pipefail
	boot -n snb-ep cpus=2
	prepare_for_packages

	[[ ${DKMS_IN_GUEST-} ]] || compile_on_host
	before=$(traces)
	"${dpkg[@]}" --install "$PACKAGES"/{dkms,pmcgate,pmcgate-dkms,libpmcgate0,libpmcgate-dev}_*.deb 2>&1 |
		grep -v 'files list file'
	run --separate-stderr root dkms status pmcgate
	assert_equal "${output#pmcgate/*, }" "${MODULES##*/}, x86_64: installed"
	guest_sh -u root 'udevadm settle; usermod -aG pmcgate dave'
	run guest stat -c '%a %U:%G' /dev/pmcgate
	assert_output '660 root:pmcgate'
	assert_regex "$(traces)" /usr/bin/pmcgate

	guest -u dave /usr/bin/pmcgate run --csv -o run.csv -- modelctl traffic 0.0.1 3000 1000
	assert_equal "$(total_bytes <run.csv)" '192000 64000'
	run -125 guest -u alice /usr/bin/pmcgate run -- true

	"${dpkg[@]}" --purge pmcgate pmcgate-dkms libpmcgate0 libpmcgate-dev 2>&1 | grep -v 'files list file'
	assert_equal "$(traces)" "$before"
	run -2 root getent group pmcgate
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The RPMs, built and installed by Debian's rpm, which has no database of what they depend on.
# bats file_tags=slow,nodebug
load cluster

RPMS=$SHARED_ROOT/rpms

setup_file() {
	local key=$BATS_FILE_TMPDIR/key.pem
	openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=Site -keyout "$key" -out "$key" 2>/dev/null
	top_make rpm B="$BATS_FILE_TMPDIR" KDIR="$(headers)" MODULE_KEY="$key" MODULE_CERT="$key" \
		RPMFLAGS="--nodeps --quiet --define 'optflags -O0'"
	cp -r "$BATS_FILE_TMPDIR/packages/rpm/RPMS/x86_64" "$RPMS"
}

query() {
	rpm --dbpath "$BATS_TEST_TMPDIR/db" -qp "$@"
}

@test "the RPMs hold the command, the library and the module's source, and the built module needs no compiler" {
	run -0 query -l "$RPMS"/*.rpm
	assert_line /usr/bin/pmcgate
	assert_line /usr/include/pmcgate.h
	assert_line /usr/lib/udev/rules.d/60-pmcgate.rules
	assert_line --regexp '^/usr/lib(64)?/libpmcgate.so.0$'
	assert_line --regexp '^/usr/src/pmcgate-.*/dkms.conf$'
	run -0 query --requires "$RPMS"/{kmod-pmcgate,pmcgate-kmod-common}-[0-9]*.rpm
	assert_line "pmcgate-kmod-common = $(query --qf '%{version}-%{release}' "$RPMS"/pmcgate-kmod-common-*.rpm)"
	refute_line --regexp '^(gcc|make|dkms)'
}

@test "make rpm names a kernel whose headers are missing or another's" {
	run ! top_make rpm B="$BATS_TEST_TMPDIR" KVER=1.2.3
	assert_output --partial 'No kernel headers in /usr/src/kernels/1.2.3'
	run ! top_make rpm B="$BATS_TEST_TMPDIR" KVER=1.2.3 KDIR="$(headers)"
	assert_output --partial 'and not for 1.2.3'
}

@test "kmod-pmcgate replaces the loaded module once nobody holds it, and tells weak-modules when it comes and goes" {
	local rpm=(root rpm --dbpath /run/rpm --nodeps) module
	boot -n snb-ep cpus=2
	prepare_for_packages
	module=$MODULES/extra/pmcgate/pmcgate.ko
	# Debian has no weak-modules. This one records how it was called.
	printf '%s\n' '#!/bin/sh' "echo \$* \$(cat) >>$SHARED/weak.log" >weak-modules
	root install weak-modules /usr/sbin

	# Another build is loaded, and a job of dave's has it open.
	LC_ALL=C sed 's/version=[0-9]/version=9/g' "$BUILD/guest/$KERNEL/unsigned.ko" >other.ko
	guest_sh -u root 'insmod other.ko; udevadm settle; setfacl -m u:dave:r /dev/pmcgate'
	start holder -u dave sh -c 'exec </dev/pmcgate; touch opened; exec sleep 3000'
	wait_until test -e opened

	run -0 "${rpm[@]}" --install "$RPMS"/{kmod-pmcgate,pmcgate-kmod-common,pmcgate}-[0-9]*.rpm
	assert_line "  pid $(<holder.pid), user dave: sleep"
	assert_equal "$(root modinfo -F signer pmcgate)" Site
	signal holder TERM
	finish holder
	run -0 root pmcgate-reload
	assert_output "pmcgate $(query --qf '%{version}' "$RPMS"/kmod-*.rpm) is loaded."
	assert_equal "$(guest stat -c %G /dev/pmcgate)" pmcgate
	guest -u dave /usr/bin/pmcgate run --csv -o run.csv -- modelctl traffic 0.0.1 3000 1000
	assert_equal "$(total_bytes <run.csv)" '192000 64000'

	"${rpm[@]}" --erase kmod-pmcgate
	run ! root modinfo pmcgate
	assert_equal "$(<weak.log)" "--add-modules --no-initramfs $module"$'\n'"--remove-modules --no-initramfs $module"
}

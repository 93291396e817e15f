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

# Builds the last release's packages and module in released/.
build_release() {
	mkdir released
	git -C "$TOP" archive 440274e | tar -x -C released
	DEB_BUILD_OPTIONS='noopt noautodbgsym' make -s -C released deb >/dev/null
	make -s -j"$(nproc)" -C released module KDIR="$(headers)"
	strip --strip-debug -o pmcgate.ko released/build/module/pmcgate.ko
}

# on_node COMMAND...: as root, in the namespaces of systemd.
on_node() {
	# shellcheck disable=SC2016 # the guest expands it
	root -T 3000 -e DEBIAN_FRONTEND=noninteractive sh -c 'exec nsenter -t "$(pidof -s systemd)" -p -m --wd="$PWD" "$@"' sh "$@"
}

@test "upgrading the last release under a running exporter names who holds the module, and needs no reboot" {
	local version counter='pmcgate_dram_read_bytes_total{socket="0",controller="0",channel="1"}'
	version=$(pmcgate --version | cut -d' ' -f2)
	build_release
	boot -n snb-ep cpus=2
	prepare_for_packages
	skip_compiling
	root -T 3000 dpkg --install "$PACKAGES"/dkms_*.deb "$SHARED"/released/build/packages/pmcgate{,-dkms}_*.deb >dpkg.log 2>&1
	guest_sh -u root 'udevadm settle; setfacl -m u:dave:r /dev/pmcgate'
	start_exporter_service /lib/systemd/system
	wait_until exports 'pmcgate_up 1'
	on_node setpriv --reuid dave sh -c '(exec sleep 3000 </dev/pmcgate) >/dev/null 2>&1 & echo $!' >holder

	compile_on_host
	run -0 on_node dpkg --install "$PACKAGES"/pmcgate{,-dkms}_*.deb
	assert_line --partial 'the old module stays loaded'
	assert_equal "$(grep '^  pid' <<<"$output")" "  pid $(<holder), user dave: sleep"
	# Today's exporter carries on with the old module.
	wait_until guest grep -qs ^pmcgate_start_timestamp /run/pmcgate/pmcgate.prom
	exports 'pmcgate_up 1'
	run -0 root /usr/bin/pmcgate check
	assert_line --partial "the loaded module is older than the installed one, $version"

	on_node kill "$(<holder)"
	run -0 on_node pmcgate-reload
	assert_output "pmcgate $version is loaded."
	assert_equal "$(guest cat /sys/module/pmcgate/version)" "$version"
	wait_until exports "$counter 0"
	guest -u dave /usr/bin/pmcgate run --csv -o run.csv -- modelctl traffic 0.0.1 3000 1000
	assert_equal "$(total_bytes <run.csv)" '192000 64000'
	wait_until exports "$counter 192000"
	run -0 on_node pmcgate-reload
	assert_output "pmcgate $version is loaded already."
}

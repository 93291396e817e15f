#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# "check" as a node's health check, when the module will not load.
# bats file_tags=slow
load cluster

# unhealthy TEXT FIX: check fails with one line, which has both.
unhealthy() {
	run -125 guest pmcgate check --quiet
	assert_equal "${#lines[@]}" 1
	assert_output --regexp "$1.*; fix: .*$2"
}

@test "check tells an unbuilt, an unloaded, an unsigned and a wrongly signed module apart" {
	boot -n snb-ep cpus=2
	empty_module_tree
	root depmod
	unhealthy 'not built for this kernel' 'dkms autoinstall'

	guest_sh -u root "cp /run/unsigned/pmcgate.ko $MODULES/kernel; depmod"
	unhealthy 'not loaded' 'modprobe pmcgate'
	refute_output --partial sign
	load_module
	run -0 guest pmcgate check --quiet
	assert_output ''
	unload_module

	# Secure Boot acts on modules by turning on this level of lockdown.
	guest_sh -u root 'echo integrity >/sys/kernel/security/lockdown'
	run ! root modprobe pmcgate
	unhealthy 'is unsigned, and kernel lockdown' 'signs it'

	openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=unenrolled -keyout key.pem -out key.pem
	"$(headers)/scripts/sign-file" sha256 key.pem key.pem "$BUILD/guest/$KERNEL/unsigned.ko" signed.ko
	root cp signed.ko "$MODULES/kernel/pmcgate.ko"
	run ! root modprobe pmcgate
	unhealthy 'it is signed, but its key may not be enrolled' 'mokutil --import'
}

@test "check names Secure Boot when the firmware reports it" {
	boot -n snb-ep cpus=2
	empty_module_tree
	# The emulated firmware is a BIOS, so the test supplies the variable as UEFI would show it.
	guest_sh -u root "
		cp /run/unsigned/pmcgate.ko $MODULES/kernel
		depmod
		mount -t tmpfs firmware /sys/firmware
		mkdir -p /sys/firmware/efi/efivars
		printf '\\6\\0\\0\\0\\1' >/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	unhealthy 'is unsigned, and Secure Boot' 'mokutil --import'
}

@test "pmcgate-reload keeps a working module if the kernel would refuse the new one" {
	boot snb-ep cpus=2
	empty_module_tree
	LC_ALL=C sed 's/version=[0-9]/version=9/g' "$BUILD/guest/$KERNEL/unsigned.ko" >pmcgate.ko
	guest_sh -u root "cp pmcgate.ko $MODULES/kernel; depmod; echo integrity >/sys/kernel/security/lockdown"
	run -1 root sh /src/packaging/system/pmcgate-reload
	assert_output --partial 'the installed one is unsigned'
	guest pmcgate run -- true
}

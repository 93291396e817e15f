#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Each CPU, in one boot: DRAM traffic, core counters, the whitelist, then Linux's own
# driver and PCM wherever they know the CPU. The quick tests have one of each access method.
load helpers
load machines

CAS=uncore_imc/cas_count_read/,uncore_imc/cas_count_write/
SUB_CHANNELS=$(echo uncore_imc/cas_count_{read,write}_sch{0,1}/ | tr ' ' ,)
CLIENT=uncore_imc/data_reads/,uncore_imc/data_writes/
CLIENT_64=uncore_imc_free_running/data_read/,uncore_imc_free_running/data_write/
QMC=uncore/qmc_normal_reads_any/,uncore/qmc_writes_full_any/
UMC=amd_umc/event=0x0a,rdwrmask=1/,amd_umc/event=0x0a,rdwrmask=2/

# prove MACHINE TRAFFIC-CHECK...
prove() {
	local size=(memory=512)

	# The number of CPUs matters only to hybrids and to an uncore in MSRs.
	[[ $1 =~ ^(adl|mtl|lnl|nhm|wsm|k10|magny|bulldozer|zen) ]] || size+=(cpus=2)
	boot "$1" "${size[@]}"
	"${@:2}"
	core_counters_work
	no_bit_escapes_the_whitelist
}

# xeon MACHINE TRAFFIC-CHECK
xeon() {
	prove "$@"
	pcm_agrees
	perf_agrees intel-uncore $CAS
}

# The events are those of perf's own list, four at a time.
fabric_agrees() {
	perf_agrees amd-uncore "$(echo dram_channel_data_controller_{0..3} | tr ' ' ,)" '^[0-3]$'
	perf_agrees amd-uncore "$(echo dram_channel_data_controller_{4..7} | tr ' ' ,)" '^[4-7]$'
}

# bats test_tags=once
@test "Nehalem-EP is exact on each channel, as Linux's driver is" {
	prove nhm-ep channels_are_exact
	perf_agrees intel-uncore $QMC
}

# bats test_tags=slow
@test "Westmere-EP is exact on each channel, as Linux's driver and PCM are" {
	prove wsm-ep channels_are_exact
	pcm_agrees
	perf_agrees intel-uncore $QMC
}

# bats test_tags=slow
@test "Sandy Bridge-EP is exact on each channel, as Linux's driver and PCM are" {
	xeon snb-ep channels_are_exact
}

# bats test_tags=slow
@test "Ivy Bridge-EP is exact on each channel, as Linux's driver and PCM are" {
	xeon ivb-ep channels_are_exact
}

# bats test_tags=slow
@test "Haswell-EP is exact on each channel, as Linux's driver and PCM are" {
	xeon hsx channels_are_exact
}

# bats test_tags=slow
@test "Broadwell-EP is exact on each channel, as Linux's driver and PCM are" {
	xeon bdx channels_are_exact
}

# bats test_tags=slow
@test "Skylake-SP is exact on each channel, as Linux's driver and PCM are" {
	xeon skx channels_are_exact
}

# bats test_tags=slow
@test "Cascade Lake is exact on each channel, as Linux's driver and PCM are" {
	xeon clx channels_are_exact
}

# bats test_tags=once
@test "Ice Lake-SP is exact on each controller, as Linux's driver is" {
	prove icx controllers_are_exact
	perf_agrees intel-uncore uncore_imc_free_running/read/,uncore_imc_free_running/write/
}

# bats test_tags=slow
@test "Sapphire Rapids is exact on each channel, as Linux's driver is" {
	prove spr channels_are_exact
	perf_agrees intel-uncore $CAS
}

# bats test_tags=slow
@test "Emerald Rapids is exact on each channel, as Linux's driver is" {
	prove emr channels_are_exact
	perf_agrees intel-uncore $CAS
}

# bats test_tags=once
@test "Granite Rapids adds both sub-channels and all three tables, as Linux's driver does" {
	prove gnr channels_are_exact_in_order
	perf_agrees intel-uncore "$SUB_CHANNELS"
}

# bats test_tags=slow
@test "Sierra Forest adds both sub-channels, as Linux's driver does" {
	prove srf channels_are_exact_in_order
	perf_agrees intel-uncore "$SUB_CHANNELS"
}

# bats test_tags=slow
@test "Clearwater Forest adds both sub-channels" {
	prove cwf channels_are_exact_in_order
}

# bats test_tags=slow
@test "client Sandy Bridge is exact, as Linux's driver and PCM are" {
	prove snb sockets_are_exact
	pcm_agrees
	perf_agrees intel-uncore $CLIENT
}

# bats test_tags=slow
@test "client Skylake is exact, as Linux's driver and PCM are" {
	prove skl sockets_are_exact
	pcm_agrees
	perf_agrees intel-uncore $CLIENT
}

# bats test_tags=slow
@test "Rocket Lake is exact, as Linux's driver is" {
	prove rkl sockets_are_exact
	perf_agrees intel-uncore $CLIENT
}

# bats test_tags=slow
@test "Tiger Lake-H is exact on each controller, as Linux's driver is" {
	prove tgl-h controllers_are_exact
	perf_agrees intel-uncore $CLIENT_64
}

# bats test_tags=slow
@test "Tiger Lake is exact on each controller, as Linux's driver and PCM are" {
	prove tgl controllers_are_exact
	pcm_agrees
	perf_agrees intel-uncore $CLIENT_64
}

# bats test_tags=once
@test "Alder Lake is exact on each controller, as Linux's driver is, and counts on both kinds of core" {
	prove adl controllers_are_exact
	perf_agrees intel-uncore $CLIENT_64
}

# bats test_tags=slow
@test "Meteor Lake is exact on each controller, as Linux's driver is, and counts on both kinds of core" {
	prove mtl controllers_are_exact
	perf_agrees intel-uncore $CLIENT_64
}

# bats test_tags=slow
@test "Lunar Lake is exact on each controller, as Linux's driver is, and counts on both kinds of core" {
	prove lnl controllers_are_exact
	perf_agrees intel-uncore $CLIENT_64
}

# bats test_tags=once
@test "K10 gives the exact total of each node" {
	prove k10 controllers_are_exact total
}

# bats test_tags=slow,nodebug
@test "Magny-Cours gives the exact total of both nodes of a package" {
	# Linux 6.12 takes the cores of the two nodes for sibling threads, and logs a BUG.
	KERNEL=6.1 prove magny-cours controllers_are_exact total
}

# bats test_tags=slow
@test "family 15h gives the exact total of each node, as Linux's driver does" {
	prove bulldozer controllers_are_exact total
	perf_agrees amd-uncore amd_nb/event=0xe0,umask=0x3f/
}

# bats test_tags=slow
@test "Zen 1 gives the total of each die as an estimate, and Linux's driver agrees" {
	prove zen1 controllers_are_estimated
	perf_agrees amd-uncore dram_channel_data_controller_0,dram_channel_data_controller_1
}

# bats test_tags=once
@test "Zen 2 estimates each channel within 2% of what Linux's driver confirms" {
	prove zen2 rotation_is_close
	fabric_agrees
}

# bats test_tags=slow
@test "Zen 3 estimates each channel within 2% of what Linux's driver confirms" {
	prove zen3 rotation_is_close
	fabric_agrees
}

# bats test_tags=once
@test "Zen 4 is exact on each controller, as Linux's driver is" {
	prove zen4 controllers_are_exact
	perf_agrees amd-uncore $UMC
}

# bats test_tags=slow
@test "Zen 5 is exact on each controller, as Linux's driver is" {
	prove zen5 controllers_are_exact
	perf_agrees amd-uncore $UMC
}

# bats test_tags=slow
@test "Bergamo is exact with 32 counters for twelve controllers, as Linux's driver is" {
	prove bergamo controllers_are_exact
	perf_agrees amd-uncore $UMC
}

# bats test_tags=slow
@test "Zen 6 is exact on each of sixteen controllers" {
	prove zen6 controllers_are_exact
}

# bats test_tags=slow,nodebug
@test "PCM reads the ordered traffic on Nehalem-EP" {
	boot -n nhm-ep cpus=2 memory=512
	pcm_agrees
}

# bats test_tags=slow,nodebug
@test "PCM reads the ordered traffic on Ice Lake-SP" {
	boot -n icx cpus=2 memory=512
	pcm_agrees
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Machines with an unusual shape, no DRAM counters, or firmware that lies.
load helpers
load machines

small() {
	boot "$@" memory=512
}

# set_online CPU 0|1
set_online() {
	root busybox sh -c "echo $2 >/sys/devices/system/cpu/cpu$1/online"
}

# The tool refuses with that reason and prints no figure, and no uncore register is touched.
dram_is_refused() {
	guest modelctl log start-writes
	run -125 --separate-stderr guest pmcgate watch --csv -n 1 -I 10ms
	refute_output --regexp '[0-9]'
	assert_stderr --regexp "$1"
	guest modelctl log show >accesses
	run -1 grep -E ' (pci|mmio) ' accesses
}

# Socket 0's table is spoilt: its total never passes for whole, and socket 1 is exact.
corruption_is_contained() {
	small spr cpus=2 "discovery=$1"
	guest modelctl log start-writes
	load_module
	measure socket "${SPREAD[@]}"
	run -0 reported
	assert_line --index 0 --regexp '^0 .*(partial|hidden|failed)$'
	assert_line --index 1 "$(ordered 1 | tail -n 1)"
	guest modelctl log show >accesses
	grep -q ' mmio ' accesses
	run -1 grep -E ' mmio .*(unmodelled|reserved)' accesses
}

# bats test_tags=slow
@test "two dies in a package, each with its own UBox, add up to that package" {
	small clx-ap
	sockets_are_exact
	channels_are_exact
}

# bats test_tags=once
@test "a discovery table that points into RAM costs only that channel" {
	corruption_is_contained ram
}

# bats test_tags=once
@test "gaps in channel numbers lose nothing, with two NUMA nodes a socket and two PCI segments" {
	small skx nodes=2 segments=2 missing=0.0.0+0.1.1+1.0
	channels_are_exact
	sockets_are_exact
}

# bats test_tags=slow
@test "a discovery table that lists a channel twice does not count it twice" {
	corruption_is_contained duplicate
}

# bats test_tags=once
@test "Bonnell has no DRAM counters, and its 40-bit core counters count the cache" {
	small bonnell
	dram_is_refused 'no DRAM counters known for family 6 model 28'
	core_counters_work
	no_bit_escapes_the_whitelist
	guest pmcgate run --csv -p 0 -e llc-references -o rows -- modelctl events 0 0x4f2e 7654321
	grep ',llc-references,7654321,' rows
	guest pmcgate run --csv -p 0 -e llc-misses -o rows -- modelctl events 0 0x412e 1234567
	grep ',llc-misses,1234567,' rows
}

# bats test_tags=slow
@test "an unknown model is named, keeps its core counters, and has no uncore register written" {
	small unknown cpus=2
	dram_is_refused 'no DRAM counters known for family 6 model 254'
	core_counters_work
	no_bit_escapes_the_whitelist
}

# bats test_tags=slow
@test "an unknown Zen refuses the event that merges with its neighbour's counter" {
	small zen5 cpus=2 family=0x1b model=1
	dram_is_refused 'no DRAM counters known for family 27 model 1'
	guest pmcgate write -p 0 PERF_CTL3=0x4100c0 -- true
	run -125 guest pmcgate write -p 0 PERF_CTL3=0xf004100ff -- true
	assert_output --partial "would count that event wrongly"
}

# bats test_tags=slow
@test "a virtual machine with a PMU counts on its cores and gives no DRAM figure" {
	small vm
	run guest pmcgate watch --csv -n 1 -I 10ms
	refute_output --regexp ',ok$'
	assert_output --partial hid
	core_counters_work
	no_bit_escapes_the_whitelist
}

# bats test_tags=slow
@test "in a virtual machine without a PMU, check reports core and DRAM apart" {
	small vm-no-pmu
	run guest pmcgate check
	assert_failure
	assert_line --regexp '^core .*no PMU'
	assert_line --regexp '^DRAM +FAULT'
}

# bats test_tags=slow
@test "a 32-bit counter that wraps twice during a command gives the exact volume" {
	small snb cpus=2
	measure socket modelctl spread $((2 * 2 ** 32 + 12345)) 1000003
	assert_equal "$(reported)" "$(ordered 1)"
}

# bats test_tags=slow
@test "a carry between the two halves of a PCI counter gives the exact volume" {
	small hsx cpus=2
	guest modelctl preset all $((2 ** 32 - 10))
	measure socket sh -ec 'modelctl tear all 1000; pmcgate watch -n 1 -I 1ms >/dev/null; modelctl totals'
	assert_equal "$(ordered 1)" $'0 256000 256000\n1 256000 256000'
	assert_equal "$(reported)" "$(ordered 1)"
}

# bats test_tags=slow
@test "missing memory controllers and counters left near saturation lose nothing on Zen 4" {
	small zen4 nodes=2 missing=0.0+0.5+0.6+1.0+1.5+1.6
	guest modelctl preset all -1000
	controllers_are_exact
}

# bats test_tags=slow
@test "without NUMA, a package that is offline at load keeps its own traffic" {
	small -n -a numa=off spr cpus=2
	set_online 1 0
	load_module
	sockets_are_exact
}

# bats test_tags=slow
@test "a package that maxcpus= left out is not missing from the total unseen" {
	small -a maxcpus=1 zen4 cpus=2
	measure socket "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 1 | head -n 1)"$'\n1 hidden'
}

# bats test_tags=slow
@test "without NUMA, a package that maxcpus= left out is hidden where its counters are MSRs" {
	small -a maxcpus=1 -a numa=off zen4 cpus=2
	measure socket "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 1 | head -n 1)"$'\n1 hidden'
}

# bats test_tags=slow
@test "without NUMA, a package that maxcpus= left out keeps its own traffic where a UBox tells" {
	small -a maxcpus=1 -a numa=off spr cpus=2
	sockets_are_exact
}

# bats test_tags=slow
@test "a client part, which has one package, is exact whatever maxcpus= leaves out" {
	small -a maxcpus=1 skl cpus=2
	sockets_are_exact
}

# bats test_tags=slow
@test "a K10 core that lent a counter to DRAM has all four again after it was offline" {
	small -a nmi_watchdog=0 k10
	local all_four=(pmcgate write -p 2 PERF_CTL{0..3}"=0x4100c0" -- true)
	run -125 guest "${all_four[@]}"
	set_online 2 0
	set_online 2 1
	guest "${all_four[@]}"
}

# bats test_tags=slow
@test "denying a counter of AMD's fabric refuses RDPMC, which could read it" {
	small -p deny=DF_PERF_CTL0 zen2 cpus=2
	run guest pmcgate check
	assert_line --regexp '^RDPMC .*without a system call'
	unload_module
	load_module deny=DF_PERF_CTR0
	run guest pmcgate check
	assert_line --regexp '^RDPMC .*by system call'
}

# bats test_tags=slow
@test "Xeon Max counts HBM beside DDR, as further controllers" {
	small xeon-max cpus=2
	channels_are_exact
	sockets_are_exact
	no_bit_escapes_the_whitelist
}

# bats test_tags=slow
@test "Xeon Max may lack DIMMs, but an HBM channel that never runs leaves its total partial" {
	small xeon-max cpus=2 unpopulated="$(echo {0,1}.{0..3} 1.5.0 | tr ' ' +)"
	measure socket "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 1) partial"
}

# bats test_tags=slow
@test "four NUMA nodes a socket give the same exact total" {
	small spr cpus=8 nodes=4 segments=2 missing=0.1+1.3.1
	channels_are_exact
	sockets_are_exact
}

# bats test_tags=slow
@test "three tables on three NUMA nodes add up to their socket" {
	small gnr cpus=6 nodes=3 missing=0.4
	sockets_are_exact
}

# bats test_tags=slow
@test "eight packages each get their own traffic" {
	small skx cpus=8 sockets=8
	channels_are_exact
	perf_agrees intel-uncore uncore_imc/cas_count_read/,uncore_imc/cas_count_write/
}

# bats test_tags=slow
@test "one package with hyper-threads and a controller missing is exact" {
	small icx sockets=1 threads=2 nodes=2 missing=0.2
	controllers_are_exact
}

# bats test_tags=slow
@test "four packages behind two PCI segments each get their own traffic" {
	small ivb-ep sockets=4 segments=2
	channels_are_exact
}

# bats test_tags=slow
@test "a discovery table that reads all ones is contained" {
	corruption_is_contained ones
}

# bats test_tags=slow
@test "a discovery table that claims more entries than its BAR holds is contained" {
	corruption_is_contained length
}

# bats test_tags=slow
@test "a discovery table with a misaligned address is contained" {
	corruption_is_contained misaligned
}

# bats test_tags=slow
@test "a discovery table whose controls lie outside the box is contained" {
	corruption_is_contained offsets
}

# bats test_tags=slow
@test "a discovery table with 255 counters in a box is contained" {
	corruption_is_contained counters
}

# bats test_tags=slow
@test "a discovery table with counters of 255 bits is contained" {
	corruption_is_contained width
}

# bats test_tags=slow
@test "a discovery table with a stride of 0 is contained" {
	corruption_is_contained stride
}

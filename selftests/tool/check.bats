#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# check --json, check --bundle, and the versions of the parts.
# shellcheck disable=SC2016,SC2154 # jq programs and guest scripts; bats sets stderr
# bats file_tags=once
load helpers

setup_file() {
	NODE=secret-host boot hsx-lone cpus=2 memory=512
}

# check --json with its exit status as the last line.
verdicts() {
	guest pmcgate check --json "$@" && echo 0 || echo $?
}

# likeness_says_the_same BOOT_ARGUMENT...: leaves the lines in "original".
likeness_says_the_same() {
	(($# == 0)) || boot "$@" memory=512
	verdicts --bundle node.json >original
	boot "$SHARED/node.json" memory=512
	assert_equal "$(verdicts)" "$(<original)"
}

decisions() {
	jq -r 'objects | select(.type == "box") | .decision' original | sort | uniq -c | xargs
}

# install_module [SED_SCRIPT]: a copy for modinfo to find, perhaps with other text in it.
install_module() {
	LC_ALL=C sed "${1-}" "$BUILD/guest/$KERNEL/unsigned.ko" >pmcgate.ko
	root sh -ec 'modules=/lib/modules/$(uname -r)
		mount -t tmpfs none $modules; cp pmcgate.ko $modules; depmod 2>/dev/null'
}

@test "check --json has each line of the text, and the decision for each box" {
	guest pmcgate check --json >json
	assert_equal "$(jq -r 'select(.type == "check") | "\(.part) \(.verdict) \(.text)", " fix: \(.fix // empty)"' json)" \
		"$(guest pmcgate check | tr -s ' ')"
	assert_equal "$(jq -c 'select(.type == "box" and .socket == 1) | [.controller, .channel, .decision]' json | xargs)" \
		'[0,0,used] [0,1,used] [0,2,used] [0,3,used] [1,0,not-in-part]'
	run -0 guest pmcgate check --json --quiet
	assert_output ''
	run -125 guest -u dave pmcgate check --json --quiet
	assert_equal "$(jq -c '[.format, .part, .verdict]' <<<"$output")" '[1,"device","fault"]'
}

@test "a bundle has versions, CPUID, PCI functions, decisions and two samples, and names nobody" {
	guest modelctl background 0.0.0 1000000 0
	guest pmcgate check --bundle - >node.json
	guest modelctl background all 0 0
	assert_equal "$(jq -r .versions.kernel node.json)" "$(guest uname -r)"
	assert_equal "$(jq -c '[.cpuid[] | .cpus, .kind.socket, .kind.leaves."1.0"[:8]]' node.json)" \
		'[[0],0,"000306f2",[1],1,"000306f2"]'
	assert_equal "$(jq -r '.pci[.boxes[] | select(.decision != "used").pci].id' node.json | xargs)" \
		'8086:2fd0 8086:2fd0'
	jq -e '(.boxes[0].unit) as $unit | .samples | length == 2 and
		.[1].channels[0].read_bytes > .[0].channels[0].read_bytes and
		(map(.boxes[] | select(.unit == $unit).registers.IMC_CLOCK) | unique | length == 2)' node.json
	assert_equal "$(guest uname -n)" secret-host
	run -1 grep -E 'secret-host|alice|2001|"3\.0"' <(grep -vE '_(ns|bytes)"|"0x' node.json)
}

@test "a bundle is written without access to the device, and a bad path is an error" {
	run -125 guest -u dave pmcgate check --bundle node.json
	assert_equal "$(jq -c '[.findings[-1], (.cpuid | length), has("boxes")]' node.json)" \
		'[{"part":"device","verdict":"fault","text":null},2,false]'
	run -125 --separate-stderr guest pmcgate check --bundle no/such/file
	assert_stderr 'pmcgate: cannot write the bundle to no/such/file: No such file or directory'
	run -125 --separate-stderr guest pmcgate check --bundle /dev/full
	assert_stderr --partial 'No space left on device'
}

@test "the likeness of a Haswell-EP with a lone 17.0 says the same" {
	likeness_says_the_same
	assert_equal "$(decisions)" '2 not-in-part 8 used'
}

# bats test_tags=slow
@test "the likeness of a Sapphire Rapids with empty, clockless, dead and misdescribed channels says the same" {
	likeness_says_the_same spr cpus=2 unpopulated=0.1 missing=1.3 discovery=1.2.1:offsets \
		faults=0.0.1:no-clock+0.2.0:no-preset+1.0.0:all-ones
	assert_equal "$(decisions) $(tail -n 1 original)" '1 bad-entry 13 used 125'
}

# bats test_tags=slow
@test "the likeness of a Bergamo with missing controllers says the same" {
	likeness_says_the_same bergamo cpus=2 missing=0.3+1.3
	assert_equal "$(decisions) $(tail -n 1 original)" '22 used 0'
}

# bats test_tags=slow
@test "the likeness of a Skylake-SP with a hidden socket, firmware's counters and parameters says the same" {
	likeness_says_the_same -p ring0=0 -p ecam=0 -a nmi_watchdog=0 skx cpus=4 threads=2 hidden=1 \
		fixed-control=0x330 box-controls=0.0.0:0:400304
	grep -q 'firmware probably owns' original
	grep -q 'has left 1 counter' original
}

# bats test_tags=slow
@test "the likenesses of a hybrid, an Ice Lake-SP, a Granite Rapids and an unknown CPU say the same" {
	likeness_says_the_same adl
	likeness_says_the_same icx cpus=2 missing=1.2
	likeness_says_the_same gnr cpus=2 unpopulated=0.3
	likeness_says_the_same unknown cpus=2
}

# bats test_tags=slow,nodebug
@test "check names a socket whose CPUs are all isolated, and so does its likeness" {
	likeness_says_the_same -a isolcpus=1 snb-en cpus=2
	grep -q 's1 mc0 ch0, s1 mc0 ch1, s1 mc0 ch3: every CPU of the socket is isolated' original
}

@test "a file that is no bundle, or a damaged one, boots nothing and says why" {
	guest pmcgate check --bundle node.json
	head -c 500 node.json >cut.json
	run -1 likeness cut.json
	assert_output --partial 'cut.json: it is damaged'
	jq '.settings.deny = "a; reboot"' node.json >odd.json
	run -1 likeness odd.json
	assert_output --partial 'is no value of a module parameter'
	echo hello >text.txt
	run -1 likeness text.txt
	assert_output --partial 'it is no bundle, CPUID dump, PCI listing or recording'
}

# bats test_tags=slow
@test "modinfo, --version and check give the versions, and check notices an upgrade that is not loaded" {
	local version
	version=$(pmcgate --version | cut -d' ' -f2)
	boot snb-ep cpus=2 memory=512
	install_module
	assert_equal "$(root modinfo -F version pmcgate)" "$version"
	assert_equal "$(guest pmcgate --version)" "pmcgate $version"$'\n'"loaded module $version"
	run -0 guest pmcgate check
	assert_line "module  ok    loaded, version $version; this command and its library are $version"
	refute_line --regexp '^module +note'

	install_module "s/\x00version=[0-9]/\x00version=9/; s/^version=[0-9]/version=9/"
	run -0 guest pmcgate check
	assert_line --regexp "^module +note +the loaded module is older than the installed one, 9${version:1}"
	assert_line --partial pmcgate-reload
	install_module 's/srcversion=./srcversion=x/'
	run -0 guest pmcgate check
	assert_line --regexp '^module +note +the loaded module is another build'
}

@test "in a container without the device, watch does not blame the module" {
	run -125 root unshare -m sh -c 'mount -n -t tmpfs none /dev; pmcgate watch -n 1'
	assert_output --partial 'though the module is loaded: give this container the device'
}

@test "in a container on a node without the module, check does not send root to build it there" {
	unload_module
	run -125 root unshare -m sh -c 'mount -n -t tmpfs none /lib/modules; pmcgate check --quiet'
	assert_output --regexp '^module: not loaded, .*as in a container; fix: .*on the host'
}

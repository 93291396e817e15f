#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A CPU with the PMU leaves of a real dump.
load records

setup_file() {
	boot "$RECORD" memory=512
}

# The counters that a CPU offers, as "GENERAL FIXED-MASK".
offered() {
	guest pmcgate list --json -p "$1" | jq -rs '[
		(map(select(.role == "counter")) | length),
		(map(select(.role == "fixed counter") | pow(2; .register[-1:] | tonumber)) | add // 0)] | join(" ")'
}

@test "each kind of core offers the dump's counters, up to eight general and four fixed, and they count" {
	local cpu=0 general fixed
	likeness --counters "$RECORD" >kinds
	if [[ $(record_key pmu) == 0 ]]; then
		run guest pmcgate check
		assert_line --regexp '^core .*no PMU'
		return
	fi
	while read -r general fixed; do
		assert_equal "$(offered $cpu)" "$((general < 8 ? general : 8)) $((fixed & 0xf))"
		cpu=$((cpu + 1))
	done <kinds
	guest every-counter
}

@test "DRAM traffic is right, or the CPU is named as one whose DRAM counters are not known" {
	if [[ $(record_key uncore) == none || $(record_key hidden) ]]; then
		local reason
		reason="no DRAM counters known for family $(record_key family) model $(record_key model) "
		[[ $(record_key hypervisor) == off && ! $(record_key hidden) ]] || reason+='|are hidden'
		run -125 guest pmcgate check --quiet
		assert_output --regexp "$reason"
		return
	fi
	guest pmcgate check
	case $(guest modelctl describe uncore) in
	k10 | northbridge) sockets_are_exact total ;;
	# The rotation's accuracy does not depend on CPUID, and has a test of its own.
	fabric) measure socket sleep 1 && assert_equal "$(reported)" '0 estimate 0' ;;
	*) sockets_are_exact ;;
	esac
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What tests of FLOPs share. The events and their weights are from the vendors' event lists.
load ../tool/helpers

# orders MACHINE: a line "EVENT FLOPS-EACH dp|sp|any scalar|vector|any" for each sort of operation.
orders() {
	case $1 in
	snb-ep | ivb-ep)
		printf '%s\n' '0x8010 1 dp scalar' '0x1010 2 dp vector' '0x0211 4 dp vector' \
			'0x2010 1 sp scalar' '0x4010 4 sp vector' '0x0111 8 sp vector'
		;;
	bdx)
		printf '%s\n' '0x01c7 1 dp scalar' '0x04c7 2 dp vector' '0x10c7 4 dp vector' \
			'0x02c7 1 sp scalar' '0x08c7 4 sp vector' '0x20c7 8 sp vector'
		;;
	skx | clx | icx | spr | emr | gnr)
		orders bdx
		printf '%s\n' '0x40c7 8 dp vector' '0x80c7 16 sp vector'
		;;
	srf) printf '%s\n' '0x01c8 1 dp any' '0x02c8 1 sp any' ;;
	zen1) printf '%s\n' '0x0103 1 sp any' '0x0603 1 sp any' '0x0803 1 sp any' '0x7003 1 dp any' '0x8003 1 dp any' ;;
	zen2 | zen3) printf '%s 1 any any\n' 0x0103 0x0203 0x0403 0x0803 ;;
	zen4) printf '%s 1 any any\n' 0x0103 0x0203 0x0403 0x0803 0x1003 ;;
	zen5) printf '%s\n' '0x8103 1 dp scalar' '0xa803 1 dp vector' '0x4203 1 sp scalar' '0x6403 1 sp vector' ;;
	esac
}

# mix MACHINE FLOPS: the EVENT=COUNT list of a flop-load phase, with about that many FLOPs, of every sort.
# Each sort has another count, so that no two mistakes cancel.
mix() {
	orders "$1" | awk -v flops="$2" '
		{ event[NR] = $1; weights += $2 * (NR + 1) }
		END { for (i = 1; i <= NR; i++) printf "%s%s=%.0f", (i > 1 ? "," : ""), event[i], flops / weights * (i + 1) }'
}

# flops_in MACHINE MIX [REGEX]: the FLOPs of a mix, or of those sorts whose line in orders matches.
flops_in() {
	orders "$1" | awk -v mix="$2" -v sorts="${3-}" '
		BEGIN { n = split(mix, part, /[,=]/); for (i = 1; i < n; i += 2) count[part[i]] = part[i + 1] }
		$0 ~ sorts { sum += $2 * count[$1] }
		END { printf "%.0f\n", sum }'
}

# figure FILE EVENT: "VALUE STATUS" of that event's line of JSON.
figure() {
	jq -r --arg event "$2" 'select(.event == $event) | "\(.value) \(.status)"' "$1"
}

# assert_near "VALUE STATUS" EXPECTED PERCENT STATUS
assert_near() {
	assert_equal "${1#* }" "$4"
	awk -v got="${1% *}" -v expected="$2" -v percent="$3" \
		'BEGIN { exit !(got >= expected * (1 - percent / 100) && got <= expected * (1 + percent / 100)) }' ||
		fail "${1% *} is not within $3% of $2"
}

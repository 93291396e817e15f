# SPDX-License-Identifier: GPL-2.0
load ../tool/helpers

# passes PROGRAM [TEST...]: those tests of a TAP program, or all, as root in the guest,
# with the NAME=VALUE of $GUEST_ENV. Tests written as -TEST are left out instead.
passes() {
	local test selected=() count='[1-9][0-9]*'
	for test in "${@:2}"; do
		if [[ $test == -* ]]; then
			selected+=(-T "${test#-}")
		else
			selected+=(-t "$test")
			count=$(($# - 1))
		fi
	done
	run root ${GUEST_ENV:+-e "$GUEST_ENV"} "$1" "${selected[@]}"
	# shellcheck disable=SC2154 # run sets it
	output=$(grep -vE '^(ok |# +(RUN|OK) )' <<<"$output") assert_success
	assert_line --regexp "^# Totals: pass:$count fail:0 xfail:0 xpass:0 skip:0"
}

# within PERMILLE EXPECTED ACTUAL
within() {
	((1000 * ($3 > $2 ? $3 - $2 : $2 - $3) <= $1 * $2)) || fail "$3 is not within $1 permille of $2"
}

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Users' programs in project/ and python/, for the tests of an installation and of the packages.
PROJECT=$TOP/selftests/library/project
export ORDERED='192000 64000 ok'

# build_project PREFIX DIRECTORY: from a copy, so that nothing leads back to the checkout.
build_project() {
	cp -r "$PROJECT" "$2-source"
	cmake -S "$2-source" -B "$2" -DCMAKE_PREFIX_PATH="$1" "${@:3}" >/dev/null
	MAKEFLAGS='' cmake --build "$2" >/dev/null
}

# work_in FILE: the calls, bytes and status of the region "work", as a report has them.
work_in() {
	pmcgate report --json "$1" |
		jq -r 'select(.type == "region_total" and .region == "work") | "\(.calls) \(.read_bytes) \(.write_bytes) \(.status)"'
}

#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The manual's recipes, taken from its pages, on an Intel and an AMD machine.
# bats file_tags=slow,nodebug
# shellcheck disable=SC2016 # text for awk and the guest
load helpers

PROGRAMS=$SHARED_ROOT/programs
JOB=4711

# commands PAGE OTHER_VENDOR: the calls of pmcgate in its shell blocks and tables, and the whole ones
# in its text. A line that says "on Intel" or "on AMD" is for that vendor.
commands() {
	gawk -v other="on $2" '
		function take(text) {
			if (text ~ /^(sudo |srun (-[^ ]+ )*|taskset -c [^ ]+ )?pmcgate( |$)/ && !seen[text]++)
				print text
		}
		/^```/ { kind = kind ? "" : $0 "."; next }
		kind ~ /^```(sh|console)/ { sub(/^\$ /, ""); sub(/ +#.*/, ""); take($0) }
		!kind && !index($0, other) {
			split($0, parts, "`")
			for (i = 2; i < length(parts); i += 2)
				if (parts[i] ~ (/^\|/ ? "pmcgate " : " -- "))
					take(parts[i])
		}' "$TOP/$1"
}

# What a reader would fill in, and an end for what runs until it is interrupted.
fill_in() {
	sed -E "s/JOBID/$JOB/; s/\\bEVENT\\b/instructions/; s/-e \\.\\.\\./-e cycles/; s/\\bUSER\\b/carol/; s/sleep 10/sleep 1/; s/ -n [0-9]+//; s/pmcgate watch/& -n 2/"
}

# block PAGE LANGUAGE NUMBER
block() {
	gawk -v fence='```'"$2" -v wanted="$3" '/^```/ { inside = $0 == fence && ++count == wanted; next } inside' "$TOP/$1"
}

# in_main PAGE NUMBER BEFORE AFTER: a program around that block of C.
in_main() {
	printf '#include <%s.h>\n' err pmcgate sched stdio stdlib unistd
	echo '#define work() (void)!system("./app")'
	echo "int main(void) { $3"
	block "$1" c "$2" | grep -v '^#include'
	echo "$4 }"
}

build() {
	cc -Werror -D_GNU_SOURCE -I"$TOP/uapi" -I"$TOP/userspace/include" -o "$PROGRAMS/$1" -x c - \
		-x none "$BUILD/userspace/libpmcgate.a" -ljansson
}

setup_file() {
	local open='struct pmcgate *gate; if (pmcgate_open(&gate, O_RDWR)) return 1;' vendor addresses
	mkdir "$PROGRAMS"
	printf '%s\n' '#!/bin/sh' 'modelctl traffic 0.0 3000 1000' 'exec sleep 0.1' >"$PROGRAMS/app"
	# cluster/slurm.bats has the real one.
	printf '%s\n' '#!/bin/sh' 'while [ "${1#-}" != "$1" ]; do shift; done' \
		"SLURM_JOB_ID=$JOB SLURM_STEP_ID=0 SLURM_PROCID=0 exec \"\$@\"" >"$PROGRAMS/srun"
	chmod +x "$PROGRAMS"/*

	in_main README.md 1 '
		#define triad(...) work()' '' | build readme
	in_main docs/regions.md 1 'static double a[999], b[999], c[999], s; size_t n = 999;' '' | build regions
	in_main docs/library.md 1 '' 'printf("%lu\n", traffic.total_bytes);' | build snapshots
	in_main docs/library.md 2 "$open"' struct pmcgate_meter *meter; struct pmcgate_traffic traffic;
		struct pmcgate_count count; int socket = 0, turns = 0;
		#define sleep(seconds) (turns++ || system("./app"))' \
		'printf("%lu %s\n", traffic.total_bytes, pmcgate_status_name(count.status));' | build meter
	for vendor in Intel AMD; do
		addresses=''
		[[ $vendor == AMD ]] && addresses='s/0x189/0xc0010206/; s/0xc4)/0xc0010207)/'
		in_main docs/library.md 3 "$open"' struct pmcgate_plan *plan; int cpu = sched_getcpu(), width = 40; uint64_t before, count;' \
			"$(block docs/library.md c 4)"'
			printf("%d %d %d\n", setup[0].status, ops[0].status, count > 0);' | sed "$addresses" | build "raw-$vendor"
	done
}

as_reader() {
	guest_sh -u "$1" -e XDG_CACHE_HOME="$SHARED/cache" "${@:2:$#-2}" "PATH=$PROGRAMS:\$PATH; ${!#}"
}

# follow_page PAGE OTHER_VENDOR: in order, since a recipe may read what an earlier one wrote.
follow_page() {
	local recipe recipes user
	mapfile -t recipes < <(commands "$@" | fill_in | sed "s/\$SLURM_JOB_ID/$JOB/")
	((${#recipes[@]})) || fail "no recipe in $1"
	rm -rf out out.*
	for recipe in "${recipes[@]}"; do
		# What only starts a command, or only reads, need not run twice.
		[[ $recipe != *out* ]] && grep -qxF -- "$recipe" followed && continue
		echo "$recipe" >>followed
		user=alice
		[[ $recipe == sudo* ]] && user=root
		# The model has traffic only on order, or through its cache, which is slow.
		case $recipe in
		*'pmcgate verify') recipe="modelctl cache on; trap 'modelctl cache off' EXIT; $recipe" ;;
		*'pmcgate peak'* | *'pmcgate roofline'*)
			recipe="modelctl background all 3000000 1000000; trap 'modelctl background all 0 0' EXIT; $recipe"
			;;
		esac
		run as_reader $user "${recipe#sudo }"
		if ((status)) || [[ $output =~ uncounted|failed|disturbed ]]; then
			printf '%s: %s\nstatus %s\n%s\n' "$1" "$recipe" "$status" "$output" >>failures
		fi
	done
}

# follow_manual MACHINE VENDOR OTHER_VENDOR
follow_manual() {
	local page program bytes
	boot "$1" cpus=4
	cp "$PROGRAMS/app" .
	bytes=$((256000 * $(guest modelctl channels | grep -c '^0 0 ')))

	for program in readme regions; do
		run -0 guest "$PROGRAMS/$program"
		assert_line --partial 'pmcgate region triad: 1 call'
	done
	run -0 guest "$PROGRAMS/snapshots"
	assert_line $bytes
	run -0 guest "$PROGRAMS/meter"
	assert_output "$bytes ok"
	run -0 guest -c 2 "$PROGRAMS/raw-$2"
	assert_output '0 0 1'
	run -0 guest -e LD_LIBRARY_PATH=/src/build/userspace -e PYTHONPATH=/src/userspace/python -e PMCGATE_OUTPUT=out/python.json \
		/usr/bin/python3 -c "$(block docs/python.md python 1)"
	assert_output --regexp "^Traffic\(read_bytes=[0-9]+, .*status='ok'\)$"
	LD_LIBRARY_PATH=$BUILD/userspace PYTHONPATH=$TOP/userspace/python run -0 /usr/bin/python3 -B -c "$(block docs/python.md python 2)"
	assert_line --regexp '^search +1$'

	touch followed failures
	for page in README.md docs/{tool,migrating,reading-the-numbers,admin,roofline}.md; do
		follow_page "$page" "$3"
	done
	assert_equal "$(<failures)" ''
	assert [ "$(wc -l <followed)" -ge 25 ]
	assert_equal "$(grep -c 'pmcgate write' followed)" 2
}

@test "the manual's recipes work on Intel" {
	follow_manual spr Intel AMD
}

@test "the manual's recipes work on AMD" {
	follow_manual zen4 AMD Intel
}

# SPDX-License-Identifier: GPL-2.0
# The checks that machines*.bats and witness.bats make on a booted machine.
# Traffic is compared as lines of "SOCKET [CONTROLLER [CHANNEL]] BYTES...".
# shellcheck disable=SC2016 # the single quotes hold awk programs and guest scripts

# Lines to spread over a machine: odd numbers, which no rounding would hit.
SPREAD=(modelctl spread 40000003 10000007)
HEADER=time_ns,interval_ns,host,socket,controller,channel,read_bytes,write_bytes,status

# measure PER COMMAND...: an ordinary user's run; the rows go to "rows", its output to "ordered".
measure() {
	guest pmcgate run --csv --per "$1" -o rows -- "${@:2}" >ordered
	assert_equal "$(head -n 1 rows | cut -d, -f1-9)" $HEADER
}

# ordered COORDINATES [total]: the traffic, summed over all but that many coordinates.
ordered() {
	awk -v coordinates="$1" -v total="${2-}" '
		{
			key = $1
			for (i = 2; i <= coordinates; i++)
				key = key " " $i
			if (!(key in reads))
				keys[count++] = key
			reads[key] += $4
			writes[key] += $5
		}
		END {
			for (i = 0; i < count; i++)
				if (total)
					printf "%s %.0f\n", keys[i], reads[keys[i]] + writes[keys[i]]
				else
					printf "%s %.0f %.0f\n", keys[i], reads[keys[i]], writes[keys[i]]
			exit !count
		}' ordered
}

# reported: the same form for the rows. A status other than "ok" is appended.
reported() {
	awk -F, 'NR > 1 { $1 = $2 = $3 = ""; $9 = $9 == "ok" ? "" : $9; $0 = $0; print }' OFS=' ' rows |
		awk '{ $1 = $1; print }'
}

# Every channel is exact and has its own name.
channels_are_exact() {
	measure channel "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 3)"
}

# For hardware that does not say which controller a channel belongs to, only their order.
channels_are_exact_in_order() {
	measure channel "${SPREAD[@]}"
	assert_equal "$(reported | awk '{ print $1, $(NF - 1), $NF }')" "$(ordered 3 | cut -d' ' -f1,4-)"
}

# controllers_are_exact [total]
controllers_are_exact() {
	measure controller "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 2 "$@")"
}

# AMD calls these events approximate, so the tool must too. The model's are not.
controllers_are_estimated() {
	measure controller "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 2 total | sed -E 's/[0-9]+$/estimate &/')"
}

# sockets_are_exact [total]
sockets_are_exact() {
	measure socket "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered 1 "$@")"
}

# Steady traffic, different on each channel, is marked an estimate and is within 2%.
rotation_is_close() {
	guest_sh 'modelctl channels | { rate=0; while read -r socket controller channel rest; do
		rate=$((rate + 3000000))
		modelctl background $socket.$controller.$channel $rate 1000000
		echo $((64 * (rate + 1000000)))
	done; }' >rates
	# A stall between a counter and its timestamp spoils one attempt, a wrong recipe all.
	for _ in 1 2 3 4 5; do
		measure channel sleep 2
		tail -n +2 rows | paste -d, rates - | awk -F, '
			{ error = $11 / ($1 * $3 / 1e9) - 1 }
			$8 $9 != "" || $10 != "estimate" || error > 0.02 || error < -0.02 { print; wrong = 1 }
			END { exit wrong || !NR }' && guest modelctl background all 0 0 && return
	done
	fail "no estimate was within 2%"
}

core_counters_work() {
	guest every-counter
	guest pmcgate run --csv --per core -e r00c4 -o rows -- modelctl events all 0x00c4 1234567
	assert_equal "$(grep -c ',r00c4,1234567,' rows)" "$(guest modelctl describe cpus)"
}

no_bit_escapes_the_whitelist() {
	run root everybit
	assert_success
	assert_line --regexp '^# Totals: pass:[1-9][0-9]* fail:0 .*skip:0'
}

# same_sockets TOLERANCE [total]: "witnessed" agrees with "ordered", to that many bytes.
same_sockets() {
	ordered 1 "${2-}" | paste - witnessed | awk -v tolerance="$1" '
		{
			print
			for (i = 1; i <= NF / 2; i++) {
				error = $i - $(i + NF / 2)
				wrong += NF % 2 || error * error > (i > 1) * tolerance * tolerance
			}
		}
		END { exit wrong || !NR }'
}

# What perf stat -x ';' --per-socket wrote to "perf". It rounds an alias to 0.01 MiB.
perf_file_agrees() {
	awk -F';' '
		/^S[0-9]/ {
			socket = substr($1, 2) + 0
			bytes = $3 * ($4 == "MiB" ? 1048576 : 64)
			if ($5 ~ /read|rdwrmask=1/)
				reads[socket] += bytes
			else if ($5 ~ /write|rdwrmask=2/)
				writes[socket] += bytes
			else
				totals[socket] += bytes
		}
		END {
			for (i = 0; i in reads; i++)
				printf "%d %.0f %.0f\n", i, reads[i], writes[i]
			for (i = 0; i in totals; i++)
				printf "%d %.0f\n", i, totals[i]
		}' perf >witnessed
	if grep -q MiB perf; then
		same_sockets $((2 * 1048576 / 100))
	else
		same_sockets 0 "$(awk 'NF == 2 { print "total"; exit }' witnessed)"
	fi || fail "perf disagrees: $(cat perf)"
}

# perf_agrees DRIVER EVENTS [CHANNELS]: Linux's driver counts the traffic, of the channels
# that match if it cannot count all at once.
perf_agrees() {
	# The witness is the driver of 6.12. Older ones lack some of these CPUs, or miscount on them.
	[[ $KERNEL == 6.12 || $KERNEL == debug ]] || return 0
	root modprobe "$1"
	root perf stat -a --per-socket -x ';' -o perf -e "$2" -- "${SPREAD[@]}" |
		awk -v channels="${3-.}" '$3 ~ channels' >ordered
	perf_file_agrees
}

# PCM, on the registers themselves, to its 0.01 GB. Its own search for discovery
# tables opens 65,536 files, and it does not use them for the memory controllers.
# Its workaround for Sandy Bridge-EP's cache events needs devices that are not modelled.
pcm_agrees() {
	root -e PCM_NO_PERF=1 -e PCM_NO_UNCORE_PMU_DISCOVERY=1 \
		pcm --noJKTWA -nc -csv=pcm -- modelctl spread 1000000007 300000003 | grep -E '^[0-9 ]+$' >ordered
	awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) group[i] = $i != "" ? $i : group[i - 1] }
		NR == 2 { split($0, name) }
		NR == 3 {
			for (i = 1; i <= NF; i++)
				if (group[i] ~ /^Socket/ && name[i] == "READ")
					printf "%d %.0f %.0f\n", substr(group[i], 8), $i * 1e9, $(i + 1) * 1e9
		}' pcm >witnessed
	same_sockets 10000000 || fail "PCM disagrees: $(cat pcm)"
}

# leftovers_are_left_out FAULT PLACE[+PLACE...]: loads the module while the functions that are no
# channel have that fault. Every real channel is then exact, no other is listed, and check passes.
leftovers_are_left_out() {
	local count
	guest_sh "for place in ${2//+/ }; do modelctl fault \$place unpopulated+$1; done"
	load_module
	# Ice Lake counts whole controllers.
	[[ $(guest modelctl describe name) == icx ]] && count=2 || count=3
	measure channel "${SPREAD[@]}"
	assert_equal "$(reported)" "$(ordered $count | grep -v ' 0 0$')"
	count=$(reported | wc -l)
	run -0 guest pmcgate check
	assert_line --regexp "^DRAM +ok +$count of $count channels"
}

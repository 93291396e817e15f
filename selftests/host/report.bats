#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# pmcgate report, on made-up results whose right sums are known.
# shellcheck disable=SC2154 # bats sets stderr
load ../tool/helpers
load ../tool/results

SAMPLES=$BATS_TEST_DIRNAME/samples

# Result lines from "HOST SOCKET FROM_SECOND TO_SECOND READ_TOTAL_AT_START AT_END [KEY=VALUE...]".
# Writes are half the reads. The keys are rows, status, generation, load and file.
lines() {
	gawk '{
		key["rows"] = key["generation"] = key["load"] = 1; key["status"] = "ok"; key["file"] = "/dev/stdout"
		for (i = 7; i <= NF; i++) { split($i, pair, "="); key[pair[1]] = pair[2] }
		bytes = $6 - $5
		line = sprintf("{\"format\":1,\"type\":\"dram\",\"time_ns\":%d000000000,\"interval_ns\":%d,", 1700000000 + $4, ($4 - $3) * 1e9) \
			sprintf("\"host\":\"%s\",\"socket\":%s,\"controller\":null,\"channel\":null,", $1, $2) \
			sprintf("\"status\":\"%s\",\"rows\":%d,", key["status"], key["rows"])
		if (key["status"] == "ok")
			line = line sprintf("\"read_bytes\":%d,\"write_bytes\":%d,\"total_bytes\":%d,", bytes, bytes / 2, bytes * 1.5) \
				sprintf("\"load_id\":\"0x%d\",\"generation\":%d,", key["load"], key["generation"]) \
				sprintf("\"start_ns\":%d,\"read_start\":%d,\"write_start\":%d,\"total_start\":%d,", $3 * 1e9, $5, $5 / 2, $5 * 1.5) \
				sprintf("\"end_ns\":%d,\"read_end\":%d,\"write_end\":%d,\"total_end\":%d}", $4 * 1e9, $6, $6 / 2, $6 * 1.5)
		else
			line = line "\"read_bytes\":null,\"write_bytes\":null,\"total_bytes\":null}"
		print line >key["file"]
		if (key["file"] != "/dev/stdout")
			close(key["file"])
	}'
}

# host, interval_ns, read_bytes and status of each node.
report() {
	pmcgate report --csv "$@" | gawk -F, 'NR > 1 { print $3, $2, $7, $9 }'
}

@test "overlapping ranks count once, and runs that follow each other add up" {
	lines >a.json <<-END
		n1 0 2 6 200 900
		n1 0 1 4 100 500
		n1 0 3 5 300 700
		n1 0 8 9 5000 5010 generation=2
		n1 0 1 2 0 40 load=2
	END
	assert_equal "$(report a.json a.json)" 'n1 7000000000 850 ok'
}

@test "a run's last row that is too short to count leaves its node whole, and no other row does" {
	lines <<-END | sed '/uncounted/ { /"n3"/! s/}$/,"final":true}/ }' >a.json
		n1 0 0 1 0 100
		n1 0 1 2 0 0 status=uncounted
		n2 0 0 1 0 0 status=uncounted
		n3 0 0 1 0 100
		n3 0 1 2 0 0 status=uncounted
	END
	assert_equal "$(report a.json)" $'n1 1000000000 100 ok\nn2 1000000000  uncounted\nn3 1000000000 100 partial'
}

@test "the minimum, median and maximum leave out what is not whole, and exceptions are named" {
	lines >a.json <<-END
		n10 0 0 1 0 100e6
		n2 0 0 1 0 102e6
		n3 0 0 1 0 98e6
		n4 0 0 1 0 20e6
		n5 0 0 1 0 104e6
		n6 0 0 1 0 2e6 rows=2
		n6 1 0 1 0 0 rows=2 status=hidden
		n7 0 0 1 0 100e6
		n7 0 1 2 0 0 status=disturbed
	END
	run pmcgate report --expect 'n[2-8],n10' a.json
	assert_success
	assert_equal "$(sed -n '/^over/,$p' <<<"$output" | tr -s ' ')" 'over 5 of 8 read MB/s write MB/s total MB/s
minimum 20.0 10.0 30.0
median 100.0 50.0 150.0
maximum 104.0 52.0 156.0
sum 424.0 212.0 636.0

look at because detail
n4 outlying low
n6 partial -
n7 disturbed -
n8 missing -'
	assert_equal "$(report --expect n8 a.json | tail -4 | xargs)" \
		'n6 1000000000 2000000 partial n7 2000000000 disturbed n8 missing n10 1000000000 100000000 ok'
	assert_equal "$(pmcgate report --json a.json | jq -c 'select(.outlier or .statistic == "median") | [.host, .total_mb_s]' | xargs)" \
		'[n4,null] [null,150]'
}

@test "the nodes of a Slurm step that wrote nothing are named without being asked for" {
	lines <<<'a1.example 0 0 1 0 2' | jq -c '.slurm_node = "c08" | .slurm_nodes = "c[08-10]"' >a.json
	assert_equal "$(report a.json | xargs)" 'a1.example 1000000000 2 ok c09 missing c10 missing'
}

@test "ranks that overlap across a disturbance give no number" {
	lines <<<$'n1 0 1 4 100 500\nn1 0 3 5 300 700 generation=2' >a.json
	assert_equal "$(report a.json)" 'n1 4000000000  disturbed'
}

@test "CRLF, blank lines, a byte-order mark and reformatting change nothing" {
	local expected
	expected=$(report "$SAMPLES/run.jsonl")
	assert_equal "$expected" "node1 $(cut -d' ' -f2 <<<"$expected") 64000192 ok"
	sed 's/$/\r\n/; 1s/^/\xef\xbb\xbf\n/' "$SAMPLES/run.jsonl" >windows.json
	jq -S . "$SAMPLES/run.jsonl" >pretty.json
	head -c -1 "$SAMPLES/run.jsonl" >unended.json
	for file in windows.json pretty.json unended.json; do
		assert_equal "$(report $file 2>&1)" "$expected"
	done
	assert_equal "$(report - <windows.json)" "$expected"
}

@test "a file that was cut short gives what is whole, marked partial, and is named with its line" {
	lines <<<$'n1 0 0 1 0 10 rows=2\nn1 1 0 1 0 20 rows=2' | head -c -30 >cut.json
	: >empty.json
	run --separate-stderr pmcgate report --csv cut.json empty.json
	assert_success
	assert_equal "$(columns 7,9 <<<"$output")" 10,partial
	assert_stderr --regexp 'cut.json:2: cut short.*empty.json:1: empty'

	lines <<<$'n1 0 0 1 0 10 rows=2' >half.json
	assert_equal "$(report half.json)" 'n1 1000000000 10 partial'
	lines <<<$'n1 0 0 1 0 10\nn1 0 1 2 10 30' | head -c -30 >cut.json
	assert_equal "$(report cut.json)" 'n1 1000000000 10 partial'
}

@test "a killed rank makes its own node partial, however little it wrote" {
	mkdir out
	lines <<<'n1 0 0 1 0 10' | jq -c '.pid = 1 | .final = true' >out/n1.0.json
	lines <<<'n2 0 0 1 0 20' >out/n2.1.json
	assert_equal "$(report out | cut -d' ' -f 4 | xargs)" 'ok ok'
	for left in '' '{"form' '{"format":1,"type":"start","host":"n1","pid":2}' \
		"$(jq -c '.pid = 2 | .final = false' out/n1.0.json)"; do
		printf %s "$left" >out/n1.2.json
		assert_equal "$(report out | cut -d' ' -f 3,4 | xargs)" '10 partial 20 ok'
	done
}

@test "damage in a shared file marks every node in it, and the lines after it are used" {
	(lines <<<'n1 0 0 1 0 10'; echo '{"cut":"of'; lines <<<'n2 0 0 1 0 20') >a.json
	assert_equal "$(report a.json | cut -d' ' -f 3,4 | xargs)" '10 partial 20 partial'
}

@test "regions count once through a link, are partial if cut, and stand in for no run" {
	mkdir out
	cp "$SAMPLES/regions.jsonl" out/a
	ln -s a out/latest
	assert_equal "$(pmcgate report --csv out | grep -m 1 ^triad | cut -d, -f 4,12)" 30,ok
	assert_equal "$(head -c -20 out/a | pmcgate report --csv - | columns 12 | xargs)" 'partial disturbed partial'
	lines <<<'n01 0 0 1 0 10' >out/run
	assert_equal "$(report --expect 'n0[1-2]' out | xargs)" 'n01 1000000000 10 ok n02 missing'
}

@test "a region that two runs appended to one file is an error" {
	head -1 "$SAMPLES/regions.jsonl" | jq -c '.started_unix_ns = (5, 6)' >a.json
	run -125 pmcgate report a.json
	assert_line --partial "a.json:2: region 'triad' has lines of two runs"
	head -1 "$SAMPLES/regions.jsonl" | jq -c '.rank = (0, 1) | .started_unix_ns = .rank + 5' >a.json
	run -0 pmcgate report a.json
}

@test "of overlapping ranks of a region, the one with the most traffic stands whole" {
	head -1 "$SAMPLES/regions.jsonl" |
		jq -c '., (.dram += {read_bytes: 5, write_bytes: 5000, total_bytes: 5005})' >a.json
	assert_equal "$(pmcgate report --csv a.json | grep -m 1 ^triad | cut -d, -f 6,7,12)" 2000000000,1000,estimate
}

@test "a line that cannot be used is named with its file, and fails the report" {
	lines <<<'n1 0 0 1 0 10' >good
	rejected() {
		(cat good; echo; sed "$1" good) >bad.json
		run -125 pmcgate report bad.json
		assert_line --partial "bad.json:3: $2"
		assert_line --regexp '^n1 .* partial$'
	}
	rejected 's/"format":1/"format":2/' 'format 2 needs another version'
	rejected 's/"read_end":10/"read_end":12/' '"read_bytes" is not "read_end" less "read_start"'
	rejected 's/"write_bytes":5/"write_bytes":"5"/' '"write_bytes" is missing or not a whole number'
	rejected 's/"controller":null/"controller":0/' 'n1 has other results with another --per'
	rejected 's/,/;/' "'}' expected"
}

@test "other kinds of file are refused when named, and passed over in a directory" {
	mkdir out
	cp "$SAMPLES/run.jsonl" out
	echo "$HEADER" >out/a.csv
	run -0 pmcgate report out
	assert_line --partial 'out/a.csv:1: passed over'
	run -125 pmcgate report out/a.csv
	assert_line --partial 'pmcgate run --json'
	iconv -t UTF-16 out/run.jsonl >wide.json
	run -125 pmcgate report wide.json
	assert_line --partial 'wide.json:1: the file is UTF-16'
	run -125 pmcgate report none
	assert_output 'pmcgate: cannot read none: No such file or directory'
}

@test "regions add calls and events over ranks, and DRAM only over nodes" {
	run pmcgate report --json "$SAMPLES/regions.jsonl" "$SAMPLES/../samples/regions.jsonl"
	assert_equal "$(jq -c 'select(.region == "triad") | [.nodes, .processes, .calls, .read_bytes, .event, .value, .status]' <<<"$output")" \
		'[2,3,30,3000000000,null,null,"ok"]
[null,null,null,null,"cycles",null,"disturbed"]
[null,null,null,null,"instructions",600,"ok"]'
}

@test "names stay text in every format" {
	run pmcgate report --csv "$SAMPLES/regions.jsonl"
	assert_line --regexp '^"a,""b""",1,1,1,'
	assert_equal "$(pmcgate report --json "$SAMPLES/regions.jsonl" | jq -r .region | head -1)" 'a,"b"'
	lines <<<'=<b>&\u001b 0 0 1 0 2' >a.json
	run pmcgate report --csv --plot a.svg a.json
	assert_line --partial ",\"'=<b>&"
	assert_equal "$(xmllint --xpath 'string(//*[local-name() = "title"])' a.svg)" '=<b>&?'
	run pmcgate report a.json
	assert_line --regexp '^=<b>&\? '
}

@test "the plot has a line for each node or socket, at its height, with a gap where disturbed" {
	lines >a.json <<-END
		n1 0 0 1 0 100e6 rows=2
		n1 1 0 1 0 100e6 rows=2
		n1 0 1 2 0 0 rows=2 status=disturbed
		n1 1 1 2 100e6 200e6 rows=2
		n1 0 2 4 0 100e6 rows=2 generation=2
		n1 1 2 4 200e6 300e6 rows=2
	END
	paths() { xmllint --xpath "//*[@id = '${2:-total}']/*[*[local-name() = 'title']]/@d" "$1" | xargs; }
	# Given twice, as two ranks would. The axis ends at 350 MB/s, 370 points above y = 420.
	pmcgate report --plot node.svg a.json a.json >/dev/null
	assert_equal "$(paths node.svg)" 'd=M80 102.9H240M400 261.4H720'
	# Their axes end at 250 and 120 MB/s.
	assert_equal "$(paths node.svg reads)" 'd=M80 124.0H240M400 272.0H720'
	assert_equal "$(paths node.svg writes)" 'd=M80 111.7H240M400 265.8H720'
	pmcgate report --per socket --plot socket.svg a.json >/dev/null
	assert_equal "$(paths socket.svg)" 'd=M80 142.5H240M400 281.2H720 d=M80 142.5H400V281.2H720'
	run -125 pmcgate report --plot /dev/full a.json
	assert_line --partial 'No space left on device'
}

# bats test_tags=slow
@test "100,000 files of 1,000 nodes merge exactly in the memory that 10,000 take" {
	mkdir few many
	gawk 'BEGIN {
		for (i = 0; i < 100000; i++) {
			rank = int(i / 1000)
			print "n" i % 1000, 0, rank, rank + 200, 2 * rank, 2 * rank + 400, "file=" (rank < 10 ? "few/" : "many/") i
		}
	}' | lines
	env time -f %M -o "$BATS_TEST_TMPDIR/few.kib" pmcgate report --csv few >/dev/null
	env time -f %M -o "$BATS_TEST_TMPDIR/all.kib" pmcgate report --csv . >all.csv 2>/dev/null
	assert_equal "$(columns 7,9 all.csv | uniq -c | xargs)" '1000 598,ok'
	assert [ "$(<"$BATS_TEST_TMPDIR/all.kib")" -lt $(($(<"$BATS_TEST_TMPDIR/few.kib") + 1024)) ]
}

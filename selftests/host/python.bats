#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The Python package, as far as it needs no counters: files, pools, bad input and pip.
# shellcheck disable=SC2154 # bats sets stderr
load ../tool/helpers

export PYTHONPATH=$TOP/userspace/python LD_LIBRARY_PATH=$BUILD/userspace PYTHONDONTWRITEBYTECODE=1

# Runs its lines with the package imported.
python() {
	/usr/bin/python3 -c "$(printf '%s\n' 'import pmcgate' "$@")"
}

job() {
	"$BATS_TEST_DIRNAME/jobs.py" write "$@"
}

# records PATH...: what load() gives, in an order that does not depend on the files'.
records() {
	/usr/bin/python3 -c 'import json, pmcgate, sys; print(json.dumps(pmcgate.load(*sys.argv[1:])))' "$@" | jq -cS '.[]' | sort
}

# The same from clean files, by other means.
flattened() {
	jq -cS '[paths(type != "object") as $path | { key: $path | join("."), value: getpath($path) }] | from_entries' "$@" | sort
}

@test "load gives each record once, however the files were copied, joined, packed and labelled" {
	local kind
	for kind in run regions; do
		job $kind 2 2 $kind
		flattened $kind/*.json >expected
		assert [ -s expected ]
		cat $kind/*.json | gzip >all.gz
		jq -sS . $kind/n1.json >array.json
		sed 's/^/3: /; s/$/\r/; 1i Job started' $kind/n0.json >slurm.out
		assert_equal "$(records $kind)" "$(<expected)"
		assert_equal "$(records all.gz array.json slurm.out $kind)" "$(<expected)"
	done
}

@test "load takes a region's latest save, and jobs that report keeps apart" {
	job out 2 2 regions
	jq -c '.final = false | .partial = true | .save = 0 | .calls = 3' out/n1.json >early.json
	assert_equal "$(records early.json out)" "$(flattened out/*.json)"
	jq -c '.job = "other"' out/*.json >other.json
	assert_equal "$(records out other.json)" "$(flattened out/*.json other.json)"
}

@test "load opens the results of release 0.1.0 whole, and counts their copies once" {
	local directory
	for directory in "$BATS_TEST_DIRNAME"/released/*/; do
		jq -cS . "$directory"/*.json >copy.json
		assert_equal "$(records "$directory" copy.json)" "$(flattened "$directory"/*.json)"
	done
}

@test "load warns of damage and of missing ranks, and raises where there is nothing to give" {
	job out 2 2 regions
	jq -c 'select(.rank != 2)' out/*.json >lacking.json
	run -0 --separate-stderr records lacking.json
	assert_stderr --regexp 'ResultWarning: .*no results of rank 2'
	sed '2s/"calls":/"calls" /' out/n0.json >damaged.json
	run -0 --separate-stderr records damaged.json out/n1.json
	assert_stderr --regexp 'ResultWarning: .*damaged.json:2'
	assert_equal "${#lines[@]}" $(($(cat out/*.json | wc -l) - 1))

	run -1 python 'pmcgate.load("none.json")'
	assert_line --partial "FileNotFoundError: [Errno 2] No such file or directory: 'none.json'"
	echo 'some text' >-notes
	run -1 python 'pmcgate.load("-notes")'
	assert_line --regexp 'Error: .*-notes:1: passed over: not JSON Lines'
	run -1 python 'import os' 'os.environ["PATH"] = "/none"' 'pmcgate.load("out")'
	assert_line --partial 'add it to PATH'
}

@test "report gives a node's traffic once, however many ranks saw it" {
	job out 2 2 run
	run -0 python 'print(*(row["read_bytes"] for row in pmcgate.report("out", type="node")))'
	assert_output '46080 76800'
}

@test "workers that are terminated or leave by _exit lose no call" {
	local method ending
	for method in fork spawn forkserver; do
		for ending in terminate executor _exit hang; do
			PMCGATE_OUTPUT=$method-$ending.json timeout 120 /usr/bin/python3 "$TOP/selftests/library/python/workers.py" $method $ending
			run -0 jq -sc 'map(select(.region == "work")) | [(map(.calls) | add), all(.final)]' $method-$ending.json
			assert_equal "$method $ending $output" "$method $ending [600,true]"
			run -0 pmcgate report $method-$ending.json
			refute_output --partial 'was killed'
		done
	done
}

@test "a worker's own handler of SIGTERM stays, and a worker's child still dies of it" {
	run -0 python 'import multiprocessing, os, signal' \
		'def handled():' \
		'    signal.signal(signal.SIGTERM, lambda *_: os._exit(7))' \
		'    with pmcgate.region("x"): os.kill(os.getpid(), signal.SIGTERM)' \
		'def forks():' \
		'    with pmcgate.region("x"): pid = os.fork()' \
		'    if not pid: os.kill(os.getpid(), signal.SIGTERM)' \
		'    os._exit(os.waitpid(pid, 0)[1] if pid else 1)' \
		'for target in handled, forks:' \
		'    worker = multiprocessing.get_context("fork").Process(target=target)' \
		'    worker.start(); worker.join(); print(worker.exitcode)'
	assert_line 7
	assert_line 15
}

@test "a bad name or a generator is refused, and an exception passes through a region" {
	local name
	for name in '""' '"a\0b"' '"x" * 1024'; do
		run -1 python "pmcgate.region($name)"
		assert_line --partial 'ValueError: a region needs a name of 1 to 1023 bytes'
	done
	run -1 python '@pmcgate.region' 'def f(): pass'
	assert_line --partial 'TypeError: a region needs a name'
	run -1 python '@pmcgate.region("x")' 'def f(): yield'
	assert_line --partial "put 'with pmcgate.region('x'):' around"
	run -1 python 'with pmcgate.region("x"): raise KeyError(1)'
	assert_line 'KeyError: 1'
}

@test "the package has the header's version and sizes of structures" {
	cc -I"$TOP/uapi" -I"$TOP/userspace/include" -o sizes -x c - <<-'END'
		#include <stdio.h>
		#include <pmcgate.h>
		int main(void)
		{
			printf("%s %zu %zu %zu %zu\n", PMCGATE_VERSION, sizeof(struct pmcgate_traffic), sizeof(struct pmcgate_count),
			       sizeof(struct pmcgate_region), sizeof(struct pmcgate_dram));
		}
	END
	run -0 python 'import ctypes, os, tomllib' 'c = pmcgate._library' \
		'version = tomllib.load(open(os.environ["PYTHONPATH"] + "/pyproject.toml", "rb"))["project"]["version"]' \
		'print(version, *map(ctypes.sizeof, (c.CTraffic, c.CCount, c.CRegion, c.CDram)))'
	assert_output "$(./sizes)"
}

# bats test_tags=slow
@test "pandas takes the records" {
	job out 2 2 regions
	run -0 python 'import pandas, pathlib' \
		'frame = pandas.DataFrame(pmcgate.load(pathlib.Path("out"), type="region"))' \
		'print(*frame.groupby("region")[["calls", "events.instructions.value"]].sum().loc["solve"])'
	assert_output '40 40040'
}

# bats test_tags=slow
@test "pip installs from the folder and from a git URL" {
	local source
	git clone -q "file://$TOP" clone
	for source in ./clone/userspace/python "git+file://$TOP#subdirectory=userspace/python"; do
		rm -rf site out.json
		PYTHONPATH='' /usr/bin/python3 -m pip install -q --no-index --no-build-isolation --no-cache-dir --target site "$source"
		assert [ -e site/pmcgate/py.typed ]
		PYTHONPATH=site PMCGATE_OUTPUT=out.json run -0 python 'with pmcgate.region("x"): print(pmcgate.__file__)'
		assert_output "$PWD/site/pmcgate/__init__.py"
		assert_equal "$(records out.json | jq 'select(.type == "region").calls')" 1
	done
	assert_equal "$(git -C clone status --porcelain)" ''
}

#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Made-up jobs whose true report is known, and what users do to their files.

jobs.py write DIRECTORY NODES RANKS_PER_NODE [run|regions]   one file for each node
jobs.py check FIRST_SEED LAST_SEED                           the property test
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Line = dict[str, Any]
Files = dict[str, bytes]
EPOCH_NS = 1_800_000_000_000_000_000
SECOND = 1_000_000_000
REGIONS = ("setup", "solve")


def encode(lines: list[Line]) -> bytes:
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()


def origin(node: int, local: int, nodes: int, per_node: int, step: int, slurm: bool) -> Line:
    rank = node * per_node + local
    line: Line = {
        "host": f"n{node}", "job": "77", "step": str(step), "rank": rank, "ranks": nodes * per_node,
        "node_ranks": per_node, "pid": 1000 * (step + 1) + local,
        "started_unix_ns": EPOCH_NS + 1000 * step * SECOND + 1001 * rank,
    }
    if slurm:
        line |= {"slurm_node": f"n{node}", "slurm_nodes": f"n[0-{nodes - 1}]"}
    return line


def read_total(node: int, socket: int, second: int) -> int:
    """The module's total. It grows unevenly, so that no window can stand in for another."""
    return 128 * (node + socket + 1) * second * second


def run_lines(who: Line, node: int, times: list[int]) -> list[Line]:
    lines: list[Line] = []
    for start, end in zip(times, times[1:]):
        for socket in range(2):
            first, last = read_total(node, socket, start), read_total(node, socket, end)
            lines.append({
                "format": 1, "type": "dram", "time_ns": EPOCH_NS + end * SECOND,
                "interval_ns": (end - start) * SECOND, "socket": socket, "controller": None,
                "channel": None, "read_bytes": last - first, "write_bytes": (last - first) // 2,
                "status": "ok", "total_bytes": (last - first) * 3 // 2, "rows": 2,
                "load_id": "0xd039b23afae85f2", "generation": 1,
                "start_ns": start * SECOND, "read_start": first, "write_start": first // 2,
                "total_start": first * 3 // 2,
                "end_ns": end * SECOND, "read_end": last, "write_end": last // 2,
                "total_end": last * 3 // 2, "line": len(lines), "final": end == times[-1],
            } | ({"lines": 2 * len(times) - 2} if end == times[-1] else {}) | who)
    return lines


def region_lines(who: Line, calls: list[int], save: int, final: bool) -> list[Line]:
    status = "ok" if final else "partial"
    return [{
        "format": 1, "type": "region", "program": "app", "run": f"{who['pid']:x}",
        "region": name, "calls": count, "threads": 1, "elapsed_ns": count * SECOND,
        "too_short": False, "unfinished": False,
        "dram": {"load_id": "0d039b23afae85f2", "start_ns": SECOND, "time_ns": 9 * SECOND,
                 "interval_ns": SECOND, "read_bytes": 6400, "write_bytes": 640, "total_bytes": 7040,
                 "estimate": False, "status": status},
        "events": {"instructions": {"value": 1001 * count, "status": status}},
        "save": save, "line": number, "lines": len(calls), "final": final, "partial": not final,
    } | who for number, (name, count) in enumerate(zip(REGIONS, calls))]


@dataclass
class Job:
    files: Files = field(default_factory=dict)
    stale: Files = field(default_factory=dict)  # as someone copied them while the job ran
    truth: Counter[tuple[str, ...]] = field(default_factory=Counter)


def make_job(rng: random.Random) -> Job:
    job, nodes, per_node, slurm = Job(), rng.randint(1, 4), rng.randint(1, 3), rng.random() < 0.5
    pattern = rng.choice(["{host}.{rank}", "{host}", "rank{rank}", "{step}/{host}.{rank}"])
    seconds: dict[int, set[int]] = {node: set() for node in range(nodes)}
    for step in range(rng.randint(1, 2)):
        for node in range(nodes):
            for local in range(per_node):
                who = origin(node, local, nodes, per_node, step, slurm)
                times = sorted(rng.sample(range(1000 * step + 1, 1000 * step + 30), rng.randint(2, 4)))
                seconds[node] |= set(range(times[0], times[-1]))
                calls = [rng.randint(2, 99) for _ in REGIONS]
                name = pattern.format(**who)
                for path, lines in ((f"{name}.json", run_lines(who, node, times)),
                                    (f"{name}.regions.json", region_lines(who, calls, 9, True))):
                    job.files[path] = job.files.get(path, b"") + encode(lines)
                job.stale[f"{name}.old.json"] = encode(region_lines(who, [1, 1], 3, False))
                for region, count in zip(REGIONS, calls):
                    job.truth["calls", str(step), region] += count
                    job.truth["events", str(step), region] += 1001 * count
        for region in REGIONS:
            job.truth["bytes", str(step), region] = 6400 * nodes
    for node, covered in seconds.items():
        job.truth["node", f"n{node}"] = sum(read_total(node, socket, second + 1) - read_total(node, socket, second)
                                            for second in covered for socket in range(2))
    return job


def plain(data: bytes) -> bool:
    return b"\x1f\x8b" not in data


def rearrange(rng: random.Random, job: Job, new: str) -> None:
    """One change that loses nothing."""
    files = job.files
    name = rng.choice(sorted(files))
    lines = files[name].splitlines(keepends=True)
    action = rng.choice(["copy", "join", "compress", "stale"] +
                        (["split", "reorder", "label"] if plain(files[name]) else []))
    if action == "copy":
        files[new] = files[name]
    elif action == "join":
        # Compressed files first: nothing tells where gzip begins in the midst of text.
        names = sorted(rng.sample(sorted(files), rng.randint(1, len(files))), key=lambda n: plain(files[n]))
        names = [n for n in names if plain(files[n]) or n.endswith(".gz")]
        joined = b"".join(files[n] if rng.random() < 0.5 else files.pop(n) for n in names)
        if joined:
            files[new] = joined
    elif action == "compress" and plain(files[name]):
        files[name + ".gz"] = gzip.compress(files.pop(name), mtime=0)
    elif action == "stale":
        files[new] = job.stale[rng.choice(sorted(job.stale))]
    elif action == "split" and len(lines) > 1 and b"Welcome" not in files[name]:
        at = rng.randrange(1, len(lines))
        files[name], files[new] = b"".join(lines[:at]), b"".join(lines[at:])
    elif action == "reorder":
        files[name] = b"".join(rng.sample(lines, len(lines)))
    elif action == "label":
        files[name] = b"Welcome to {cluster}\n" + b"".join(b" 3: " + line for line in lines)


def damage(rng: random.Random, files: Files, new: str) -> None:
    name = rng.choice(sorted(files))
    data, lines = files[name], files[name].splitlines(keepends=True)
    at = rng.randrange(len(data) + 1)
    action = rng.choice(["drop", "empty", "cut", "split", "head", "line"])
    if action == "drop":
        del files[name]
    elif action == "empty":
        files[name] = b""
    elif action == "cut":
        files[name] = data[:at]
    elif action == "split":
        files[name], files[new] = data[:at], data[at:]
    elif lines:
        at = rng.randrange(len(lines))
        files[name] = b"".join(lines[:at] + (lines[at + 1:] if action == "line" else []))


def report(files: Files, *options: str) -> tuple[int, list[Line]]:
    with tempfile.TemporaryDirectory() as directory:
        for name, data in files.items():
            Path(directory, name).parent.mkdir(exist_ok=True)
            Path(directory, name).write_bytes(data)
        done = subprocess.run(["pmcgate", "report", "--json", *options, "."], cwd=directory,
                              capture_output=True, check=False)
    assert done.returncode in (0, 125), done
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def figures_called_ok(lines: list[Line], only_step: str) -> dict[tuple[str, ...], int]:
    figures: dict[tuple[str, ...], int] = {}
    for line in lines:
        if line.get("status") != "ok":
            continue
        if line["type"] == "node":
            figures["node", line["host"]] = line["read_bytes"]
        elif line["type"] == "region_total":
            figures["calls", line.get("step", only_step), line["region"]] = line["calls"]
            figures["bytes", line.get("step", only_step), line["region"]] = line["read_bytes"]
        elif line["type"] == "region_event":
            figures["events", line.get("step", only_step), line["region"]] = line["value"]
    return figures


def check(seed: int, tally: Counter[str]) -> None:
    rng = random.Random(seed)
    job = make_job(rng)
    nr_steps = len({key[1] for key in job.truth if key[0] == "calls"})
    for number in range(rng.randint(0, 6)):
        rearrange(rng, job, f"copy{number}.json")
    status, lines = report(job.files)
    assert (status, figures_called_ok(lines, "0")) == (0, job.truth), f"seed {seed}: {lines}"

    for number in range(rng.randint(1, 3)):
        if job.files:
            damage(rng, job.files, f"rest{number}")
    apart = report(job.files, "--per", "step")[1]
    region_steps = [line["step"] for line in apart if line["type"] == "region_total"]
    figures = figures_called_ok(report(job.files)[1], region_steps[0] if region_steps else "0")
    if len({line["step"] for line in apart if line["type"] == "node"}) < nr_steps:
        # A step of which no line is left looks like one that was never measured.
        figures = {key: value for key, value in figures.items() if key[0] != "node"}
    for key, value in figures.items():
        assert value == job.truth[key], f"seed {seed}: {key} is {value} and ok, not {job.truth[key]}"
    tally["true" if figures == job.truth else "flagged"] += 1


def write(directory: Path, nodes: int, per_node: int, kind: str) -> None:
    directory.mkdir(exist_ok=True)
    for node in range(nodes):
        lines: list[Line] = []
        for local in range(per_node):
            who = origin(node, local, nodes, per_node, 0, True)
            lines += (run_lines(who, node % 100, [1 + local % 3, 10 + local % 5]) if kind == "run" else
                      region_lines(who, [1, 10], 1, True))
        (directory / f"n{node}.json").write_bytes(encode(lines))


def main(command: str, *words: str) -> None:
    if command == "write":
        write(Path(words[0]), int(words[1]), int(words[2]), words[3] if words[3:] else "run")
        return
    tally: Counter[str] = Counter()
    for seed in range(int(words[0]), int(words[1]) + 1):
        check(seed, tally)
    print(f"true {tally['true']}\nflagged {tally['flagged']}")


if __name__ == "__main__":
    main(*sys.argv[1:])

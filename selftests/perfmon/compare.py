#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Compares whitelists/constraints.c with Intel's event lists, github.com/intel/perfmon.

Fails if a whitelist lets an event onto a counter that the list does not give it.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]
OFFERED = 0xFF
LOW_FOUR = 0x0F

# The first and last event code, a umask or 0, and a bit for each fit counter.
Rules = tuple[tuple[int, ...], ...]


def read_rules() -> dict[tuple[int, str], Rules]:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "print-rules")
        sources = [HERE / "print-rules.c", *(TOP / "whitelists").glob("*.c")]
        subprocess.run(["cc", "-I", TOP / "uapi", "-o", program, *sources], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    return {
        (int(model, 16), kind): tuple(tuple(int(n, 16) for n in r.split(":")) for r in rules)
        for model, kind, *rules in map(str.split, lines)
    }


def allowed(rules: Rules, code: int, umask: int) -> int:
    matches = (fit for first, last, u, fit in rules if first <= code <= last and u in (0, umask))
    return next(matches, OFFERED)


def counter_mask(text: str) -> int:
    return sum(1 << int(n) for n in text.split(",") if n.strip().isdigit())


def listed(path: Path) -> Iterator[tuple[str, int, int, int]]:
    """Each event's name, code, umask and counters. Fixed counters' events are left out."""
    for event in json.loads(path.read_text())["Events"]:
        counters = counter_mask(event["Counter"])
        # A core without its sibling thread has four more.
        counters |= counter_mask(event.get("CounterHTOff", "")) & ~LOW_FOUR
        for code in event["EventCode"].split(",") if counters else []:
            for umask in event["UMask"].split(","):
                yield event["EventName"], int(code, 16), int(umask, 16), counters & OFFERED


def compare(path: Path, rules: Rules, verbose: bool) -> int:
    events = list(listed(path))
    existing = (1 << max(counters for *_, counters in events).bit_length()) - 1
    wrong, stricter = {}, {}
    common: dict[tuple[int, int], int] = {}
    for _, code, umask, counters in events:
        common[code, umask] = common.get((code, umask), OFFERED) & counters
    for name, code, umask, counters in events:
        ours = allowed(rules, code, umask) & existing
        text = f"{code:#04x}/{umask:#04x} {name}: Intel {counters:#x}, whitelist {ours:#x}"
        # A rule cannot see the threshold. Where no counter suits all thresholds, it must suit one.
        if not common[code, umask] and any(e[1:] == (code, umask, ours) for e in events):
            continue
        if ours & ~counters:
            wrong[code, umask] = text
        elif ours != counters:
            stricter[code, umask] = text
    print(f"{path.name}: {len(events)} events, {len(wrong)} wrong, {len(stricter)} stricter")
    for text in wrong.values():
        print("  wrong", text)
    for text in stricter.values() if verbose else []:
        print("  stricter", text)
    return len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perfmon", type=Path, help="a checkout of the event lists")
    parser.add_argument("-v", action="store_true", help="also list where the whitelist is stricter")
    options = parser.parse_args()
    if not (options.perfmon / "mapfile.csv").is_file():
        parser.error(f"{options.perfmon} has no mapfile.csv")

    tables, pairs = read_rules(), set()
    for row in csv.DictReader((options.perfmon / "mapfile.csv").read_text().splitlines()):
        _, family, model, *_ = row["Family-model"].split("-")
        key = int(model, 16), "small" if "Atom" in row["Core Role Name"] else "big"
        if family == "6" and row["EventType"] in ("core", "hybridcore") and key in tables:
            pairs.add((options.perfmon / row["Filename"].lstrip("/"), tables[key]))
    wrong = sum(compare(path, rules, options.v) for path, rules in sorted(pairs))
    sys.exit(1 if wrong or not pairs else 0)


main()

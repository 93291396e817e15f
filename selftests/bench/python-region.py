# SPDX-License-Identifier: GPL-2.0
"""What a region costs in Python: instructions in user mode on the emulator, for each way of writing one."""

from __future__ import annotations

import ctypes
import os
import subprocess
from collections.abc import Callable

import pmcgate

CALLS = 1000
RUNS = 3


def instructions() -> int:
    command = ["modelctl", "stats", "1", "user_instructions"]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)


def cost(loop: Callable[[int], None]) -> float:
    """Of one turn. Reading the count costs the same for a loop of any length, and so drops out."""

    def cheapest(calls: int) -> int:
        counts = []
        for _ in range(RUNS):
            before = instructions()
            os.sched_setaffinity(0, {1})
            loop(calls)
            os.sched_setaffinity(0, {0})
            counts.append(instructions() - before)
        return min(counts)

    return (cheapest(2 * CALLS) - cheapest(CALLS)) / CALLS


def nothing() -> None:
    pass


def calling(function: Callable[[], None]) -> Callable[[int], None]:
    def loop(calls: int) -> None:
        for _ in range(calls):
            function()

    return loop


def block(calls: int) -> None:
    for _ in range(calls):
        with pmcgate.region("block"):
            pass


def papi_calls(calls: int) -> None:
    papi = ctypes.PyDLL("libpapi.so")
    begin, end = papi.PAPI_hl_region_begin, papi.PAPI_hl_region_end
    for _ in range(calls):
        if begin(b"block") or end(b"block"):
            raise OSError("PAPI has no counters")


def main() -> None:
    os.environ.update(PMCGATE_EVENTS="instructions,cycles", PAPI_EVENTS="PAPI_TOT_INS,PAPI_TOT_CYC")
    os.sched_setaffinity(0, {0})
    rows = {
        "an empty function, for scale": calling(nothing),
        "with pmcgate.region()": block,
        "an empty function with the decorator": calling(pmcgate.region("function")(nothing)),
        "PAPI_hl_region_*, bare ctypes calls": papi_calls,
    }
    for name, loop in rows.items():
        print(f"{name:40} {cost(loop):8.0f}", flush=True)
    assert pmcgate.region("block").count("instructions").value


if __name__ == "__main__":
    main()

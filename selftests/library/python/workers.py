# SPDX-License-Identifier: GPL-2.0
"""workers.py METHOD ENDING: workers make 600 calls of "work" in all, and end without exit()."""

import concurrent.futures
import itertools
import multiprocessing
import os
import signal
import sys
from multiprocessing.synchronize import Event
from typing import Any

import pmcgate


def work(calls: int) -> None:
    for _ in range(calls):
        with pmcgate.region("work"):
            pass


def work_and_exit() -> None:
    work(600)
    os._exit(3)


def work_and_hang(done: Event) -> None:
    work(600)
    done.set()
    # One call into C that never ends: no handler that is written in Python would run.
    sum(itertools.repeat(0))


def main(method: str, ending: str) -> None:
    context: Any = multiprocessing.get_context(method)
    # A forked worker inherits whatever this prepares.
    with pmcgate.region("parent"):
        pass
    if ending == "terminate":
        with context.Pool(2) as pool:
            pool.map(work, [100] * 6, chunksize=1)
    elif ending == "executor":
        with concurrent.futures.ProcessPoolExecutor(2, context) as executor:
            list(executor.map(work, [100] * 6))
    elif ending == "_exit":
        worker = context.Process(target=work_and_exit)
        worker.start()
        worker.join()
        assert worker.exitcode == 3
    else:
        done = context.Event()
        worker = context.Process(target=work_and_hang, args=(done,))
        worker.start()
        done.wait()
        worker.terminate()
        worker.join()
        assert worker.exitcode == -signal.SIGTERM


if __name__ == "__main__":
    main(*sys.argv[1:])

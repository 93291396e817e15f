# SPDX-License-Identifier: MIT
"""The library reports at exit(). A pool's workers never get there: they end by os._exit or SIGTERM."""

from __future__ import annotations

import functools
import os
import signal
import sys
from types import ModuleType
from typing import NoReturn

from ._library import library

prepared = False


@functools.lru_cache(maxsize=None)
def _report_before_exit() -> None:
    """Python has no hook for os._exit, so it is wrapped, once for a process and its children."""
    plain_exit = os._exit

    @functools.wraps(plain_exit)
    def report_and_exit(status: int) -> NoReturn:
        library().pmcgate_region_finish()
        plain_exit(status)

    os._exit = report_and_exit


def _is_being_spawned(processes: ModuleType) -> bool:
    """A spawned worker imports the main module before it knows its parent."""
    return bool(getattr(processes.current_process(), "_inheriting", False))


def prepare() -> None:
    """Before this process's first region."""
    global prepared
    prepared = True
    _report_before_exit()
    processes = sys.modules.get("multiprocessing.process")
    # The library refuses if the worker has a handler of its own, which then decides how it ends.
    if processes and (processes.parent_process() or _is_being_spawned(processes)):
        library().pmcgate_region_finish_on(int(signal.SIGTERM))


def _after_fork() -> None:
    global prepared
    prepared = False


os.register_at_fork(after_in_child=_after_fork)

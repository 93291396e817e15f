# SPDX-License-Identifier: MIT
"""Snapshots of the whole node's DRAM traffic."""

from __future__ import annotations

import ctypes
import errno
import functools
import os

from ._library import CDram, CTraffic, Traffic, check, library


@functools.lru_cache(maxsize=None)
def _gate() -> ctypes.c_void_p:
    gate = ctypes.c_void_p()
    check(library().pmcgate_open(ctypes.byref(gate), os.O_RDONLY))
    return gate


os.register_at_fork(after_in_child=_gate.cache_clear)


class Snapshot:
    """The DRAM counters at one moment. A later one minus an earlier one is the Traffic between."""

    __slots__ = ("_counters",)

    def __init__(self, counters: CDram) -> None:
        self._counters = counters

    def __sub__(self, before: Snapshot) -> Traffic:
        """Raises Error unless the total is whole, as after another tool took the counters."""
        if not isinstance(before, Snapshot):
            return NotImplemented
        traffic = CTraffic()
        earlier, later = ctypes.byref(before._counters), ctypes.byref(self._counters)
        check(library().pmcgate_dram_diff(earlier, later, ctypes.byref(traffic)))
        return traffic.convert()


def snapshot() -> Snapshot:
    """Reads the counters. Raises Error without the module, access or a whole total."""
    counters = CDram()
    result = library().pmcgate_dram_read(_gate(), ctypes.byref(counters))
    # These two concern only some differences, and subtracting tells which.
    if -result not in (errno.ENODATA, errno.ESTALE):
        check(result)
    return Snapshot(counters)

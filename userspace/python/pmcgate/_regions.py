# SPDX-License-Identifier: MIT
"""Regions, as a context manager and as a decorator."""

from __future__ import annotations

import ctypes
import functools
import inspect
from typing import Any, Callable, NamedTuple, TypeVar, cast

from . import _workers
from ._library import CCount, Count, CRegion, Traffic, check, library

MAX_NAME_BYTES = 1023

Function = TypeVar("Function", bound=Callable[..., Any])


class RegionResult(NamedTuple):
    """A region so far, in all threads of this process."""

    calls: int
    threads: int
    elapsed_ns: int
    dram: Traffic
    too_short: bool


class Region:
    """What region() returns. Where nothing can be measured, the code inside runs all the same."""

    __slots__ = ("_begin", "_end", "_name", "name")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a region needs a name, as in @pmcgate.region("triad")')
        self.name = name
        self._name = name.encode(errors="surrogateescape")
        if not 0 < len(self._name) <= MAX_NAME_BYTES or "\0" in name:
            raise ValueError(f"a region needs a name of 1 to {MAX_NAME_BYTES} bytes, none of them NUL")
        self._begin = library().pmcgate_region_begin
        self._end = library().pmcgate_region_end

    def __reduce__(self) -> tuple[type[Region], tuple[str]]:
        return Region, (self.name,)

    def __repr__(self) -> str:
        return f"pmcgate.region({self.name!r})"

    def __enter__(self) -> Region:
        if not _workers.prepared:
            _workers.prepare()
        self._begin(self._name)
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._end(self._name)

    def __call__(self, function: Function) -> Function:
        """Makes each call of the function one of the region."""
        if (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        ):
            raise TypeError(
                f"a call of a generator or a coroutine returns before its work is done: "
                f"put 'with {self!r}:' around that work"
            )

        @functools.wraps(function)
        def measured(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        return cast(Function, measured)

    def result(self) -> RegionResult:
        """Raises Error, with the reason, if the region was not measured."""
        found = CRegion()
        check(library().pmcgate_region_get(self._name, ctypes.byref(found)))
        return RegionResult(found.calls, found.threads, found.time_ns, found.dram.convert(), found.too_short)

    def count(self, event: str) -> Count:
        """One core event of PMCGATE_EVENTS so far, summed over the threads that called."""
        found = CCount()
        check(library().pmcgate_region_count(self._name, event.encode(), ctypes.byref(found)))
        return found.convert()


@functools.lru_cache(maxsize=1024)
def region(name: str) -> Region:
    """Measures a block, with `with region("x"):`, or a function, with `@region("x")`."""
    return Region(name)


def flush() -> None:
    """Writes the regions so far to PMCGATE_OUTPUT, or without it as a table to standard error."""
    check(library().pmcgate_region_flush())

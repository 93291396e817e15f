# SPDX-License-Identifier: MIT
"""libpmcgate, its structures as pmcgate.h declares them, and their Python forms."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import functools
from ctypes import c_bool, c_double, c_int, c_uint32, c_uint64
from typing import NamedTuple

SONAME = "libpmcgate.so.0"
NO_VALUE = 2**64 - 1
MAX_ROTATED = 32


class Error(OSError):
    """A failure, whose text names the cause and the fix."""


class Traffic(NamedTuple):
    """The whole node's DRAM traffic. What was not measured is None, and status says why."""

    read_bytes: int | None
    write_bytes: int | None
    total_bytes: int | None
    interval_ns: int
    status: str


class Count(NamedTuple):
    """A core event. The value is already scaled, if it was counted for a share below 1."""

    value: int | None
    share: float
    status: str


class CTraffic(ctypes.Structure):
    _fields_ = (
        ("read_bytes", c_uint64),
        ("write_bytes", c_uint64),
        ("total_bytes", c_uint64),
        ("time_ns", c_uint64),
        ("interval_ns", c_uint64),
        ("status", c_int),
        ("estimate", c_bool),
    )

    def convert(self) -> Traffic:
        return Traffic(
            measured(self.read_bytes),
            measured(self.write_bytes),
            measured(self.total_bytes),
            self.interval_ns,
            status_name(self.status),
        )


class CCount(ctypes.Structure):
    _fields_ = (
        ("value", c_uint64),
        ("time_ns", c_uint64),
        ("interval_ns", c_uint64),
        ("share", c_double),
        ("status", c_int),
    )

    def convert(self) -> Count:
        return Count(measured(self.value), self.share, status_name(self.status))


class CRegion(ctypes.Structure):
    _fields_ = (
        ("calls", c_uint64),
        ("time_ns", c_uint64),
        ("dram", CTraffic),
        ("threads", c_uint32),
        ("too_short", c_bool),
    )


class CDram(ctypes.Structure):
    _fields_ = (
        ("read_bytes", c_uint64),
        ("write_bytes", c_uint64),
        ("time_ns", c_uint64),
        ("generation", c_uint64),
        ("status", c_int),
        ("nr_rotated", c_uint32),
        ("unsplit_bytes", c_uint64),
        ("rotated", c_uint64 * (2 * MAX_ROTATED)),
    )


@functools.lru_cache(maxsize=None)
def library() -> ctypes.PyDLL:
    """Its calls keep the interpreter's lock: waiting to get that back would count in a region."""
    try:
        loaded = ctypes.PyDLL(SONAME)
    except OSError as error:
        raise Error(
            errno.ENOENT, f"{error}: install pmcgate, or add its lib directory to LD_LIBRARY_PATH"
        ) from None
    if not hasattr(loaded, "pmcgate_region_finish_on"):
        raise Error(errno.ENOSYS, f"{SONAME} is older than this package: upgrade pmcgate")
    loaded.pmcgate_error.restype = ctypes.c_char_p
    loaded.pmcgate_status_name.restype = ctypes.c_char_p
    return loaded


def check(result: int) -> None:
    if result < 0:
        raise Error(-result, library().pmcgate_error().decode(errors="backslashreplace"))


def measured(value: int) -> int | None:
    return None if value == NO_VALUE else value


def status_name(status: int) -> str:
    name: bytes = library().pmcgate_status_name(status)
    return name.decode()


# The library notes the directory and the job when it is loaded. Reading files does not need it.
with contextlib.suppress(Error):
    library()

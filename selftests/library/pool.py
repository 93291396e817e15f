# SPDX-License-Identifier: GPL-2.0
"""pool.py LIBRARY METHOD: two workers of a pool each load the library and make one region call."""

import ctypes
import multiprocessing
import sys


def work(library: str) -> None:
    pmcgate = ctypes.CDLL(library)
    assert pmcgate.pmcgate_region_begin(b"work") == 0
    assert pmcgate.pmcgate_region_end(b"work") == 0


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(2, maxtasksperchild=1) as pool:
        pool.map(work, [sys.argv[1]] * 2, chunksize=1)

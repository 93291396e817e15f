# SPDX-License-Identifier: MIT
"""DRAM bandwidth and performance counters for ordinary users.

    with pmcgate.region("triad"):    # reported at exit, or in $PMCGATE_OUTPUT
        a = b + s * c

    before = pmcgate.snapshot()
    traffic = pmcgate.snapshot() - before

    frame = pandas.DataFrame(pmcgate.load("out.json"))
"""

from ._dram import Snapshot, snapshot
from ._files import Record, ResultWarning, load, report
from ._library import Count, Error, Traffic
from ._regions import Region, RegionResult, flush, region

__all__ = [
    "Count",
    "Error",
    "Record",
    "Region",
    "RegionResult",
    "ResultWarning",
    "Snapshot",
    "Traffic",
    "flush",
    "load",
    "region",
    "report",
    "snapshot",
]

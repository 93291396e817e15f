# SPDX-License-Identifier: GPL-2.0
"""A user's script. It orders 3000 lines read and 1000 written in its region "work", and checks the rest."""

import contextlib
import os
import subprocess

import pmcgate


def order() -> str:
    subprocess.run(["modelctl", "traffic", "0.0.1", "1500", "500"], check=True)
    return "ordered"


@pmcgate.region("work")
def decorated() -> str:
    return order()


before = pmcgate.snapshot()
with contextlib.suppress(KeyError), pmcgate.region("work") as work:
    raise KeyError(order())
order()
assert (decorated(), decorated.__name__) == ("ordered", "decorated")
traffic = pmcgate.snapshot() - before

result = work.result()
assert (result.calls, result.threads) == (2, 1), result
assert result.elapsed_ns > 0 and traffic.interval_ns > result.dram.interval_ns > 0
assert work.count("instructions").value, work.count("instructions")
print(*traffic[:3], traffic.status)
print(*result.dram[:3], result.dram.status)

pmcgate.flush()
(record,) = pmcgate.load(os.environ["PMCGATE_OUTPUT"])
assert record["dram.total_bytes"] == result.dram.total_bytes, record

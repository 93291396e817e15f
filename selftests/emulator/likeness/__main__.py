# SPDX-License-Identifier: GPL-2.0
"""Prints the arguments of `boot` for a likeness of a real machine, one on each line."""

import argparse
import csv
import sys
import tarfile
from pathlib import Path

import bundle
import cpuid
import listing
from machine import BadRecord, Machine


def decode(data: bytes) -> str:
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


def read_text(path: Path) -> str:
    """hwloc dumps each CPU to a file, in a directory that is usually packed."""
    if path.is_dir():
        return "\n".join(decode(file.read_bytes()) for file in sorted(path.rglob("pu*")))
    if not tarfile.is_tarfile(path):
        return decode(path.read_bytes())
    with tarfile.open(path) as archive:
        return "\n".join(decode(f.read()) for f in map(archive.extractfile, archive) if f)


def recorded_on(text: str) -> Machine:
    """A machine with the sockets and channels of a recording."""
    rows = list(csv.DictReader(text.splitlines()))
    sockets, channels = (max(int(row[key]) for row in rows) + 1 for key in ("socket", "channel"))
    machine = Machine("skx" if channels <= 6 else "spr")
    machine["sockets"], machine["cpus"] = sockets, max(sockets, 2)
    machine["controllers"] = -(-channels // machine.number("channels"))
    return machine


def likeness(text: str) -> Machine:
    if text.lstrip().startswith("{"):
        return bundle.likeness(text)
    if text.startswith("sample,"):
        return recorded_on(text)
    if cpus := cpuid.parse(text):
        machine = cpuid.likeness(cpus)
        if machine["uncore"] == "umc":
            cpuid.take_umcs(machine, {0: cpus[0]})
        return machine
    if functions := listing.parse(text):
        return listing.likeness(functions)
    raise BadRecord("it is no bundle, CPUID dump, PCI listing or recording (CSV that starts with \"sample,\")")


def main() -> None:
    parser = argparse.ArgumentParser(prog="likeness", description=__doc__)
    parser.add_argument("record", type=Path, help="a bundle, CPUID dump, PCI listing or recording")
    parser.add_argument(
        "--counters",
        action="store_true",
        help="instead, for each kind of core in a dump: its general counters, and a mask of fixed ones",
    )
    options = parser.parse_args()
    try:
        text = read_text(options.record)
        if options.counters:
            for cpu in cpuid.kinds(cpuid.parse(text)):
                print(*cpu.counters())
        else:
            print(*likeness(text).arguments(), sep="\n")
    except (BadRecord, OSError, EOFError, tarfile.TarError) as error:
        sys.exit(f"likeness: {options.record}: {error}")
    except (LookupError, TypeError, ValueError) as error:
        sys.exit(f"likeness: {options.record}: it is damaged ({type(error).__name__}: {error})")


main()

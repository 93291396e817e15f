# SPDX-License-Identifier: GPL-2.0
"""CPUID dumps: which machine file a CPU resembles, and the counters that it reports."""

import re
import struct
from dataclasses import dataclass

from machine import BadRecord, Machine

EAX, EBX, ECX, EDX = range(4)
ALL = 0xFFFFFFFF
PMU, CORE_TYPE, PMU_EXTENSION = 0xA, 0x1A, 0x23
EXTENDED, AMD_FEATURES, BRAND, AMD_PMU = 0x80000000, 0x80000001, 0x80000002, 0x80000022
SMALL_CORE = 0x20
HYPERVISOR, PDCM, PMU_EXTENSION_VALID, PERFCORE = 1 << 31, 1 << 15, 1 << 8, 1 << 23

INTEL_MODELS = {
    "nhm-ep": [0x1A, 0x1E],
    "wsm-ep": [0x25, 0x2C],
    "snb-ep": [0x2D],
    "ivb-ep": [0x3E],
    "hsx": [0x3F],
    "bdx": [0x4F, 0x56],
    "skx": [0x55],
    "icx": [0x6A, 0x6C],
    "spr": [0x8F, 0xCF],
    "gnr": [0xAD, 0xAE],
    "srf": [0xAF, 0xB6],
    "cwf": [0xDD],
    "snb": [0x2A, 0x3A],
    "skl": [0x3C, 0x45, 0x46, 0x3D, 0x47, 0x4E, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6],
    "rkl": [0x7D, 0x7E, 0xA7],
    "tgl": [0x8C],
    "tgl-h": [0x8D],
    "adl": [0x97, 0x9A, 0xB7, 0xBA, 0xBE, 0xBF],
    "mtl": [0xAA, 0xAC, 0xB5],
    "lnl": [0xBD, 0xC5, 0xC6],
}
# A family, and the first and last model.
AMD_MODELS = {
    "k10": [(0x10, 0x00, 0xFF)],
    "bulldozer": [(0x15, 0x00, 0xFF)],
    "zen1": [(0x17, 0x00, 0x2F), (0x17, 0x50, 0x5F)],
    "zen2": [(0x17, 0x30, 0x3F)],
    "zen3": [(0x19, 0x00, 0x0F), (0x19, 0x30, 0x3F)],
    "zen4": [(0x19, 0x10, 0x1F), (0x19, 0x60, 0xAF)],
    "zen5": [(0x1A, 0x00, 0x2F), (0x1A, 0x40, 0x4F), (0x1A, 0x60, 0x7F), (0x1A, 0xD0, 0xD7)],
    "zen6": [(0x1A, 0x50, 0x5F), (0x1A, 0x80, 0xAF), (0x1A, 0xC0, 0xCF), (0x1A, 0xD8, 0xEF)],
}

HEX = r"([0-9a-fA-F]{1,8})"
# hwloc-gather-cpuid's "mask eax ebx ecx edx => eax ebx ecx edx", and AIDA64's.
HWLOC_LINE = re.compile(rf"\w+ {HEX} \w+ {HEX} \w+ => {HEX} {HEX} {HEX} {HEX}")
AIDA_LINE = re.compile(rf"CPUID {HEX}:?\s+{HEX}[- ]{HEX}[- ]{HEX}[- ]{HEX}(?:.*?\[SL {HEX}\])?")


def bits(value: int, low: int, count: int) -> int:
    return value >> low & (1 << count) - 1


@dataclass
class Cpu:
    """One CPU's answers, by leaf and subleaf."""

    leaves: dict[tuple[int, int], list[int]]

    def leaf(self, number: int, index: int = 0) -> list[int]:
        highest = self.leaves.get((number & EXTENDED, 0), [0])[EAX]
        return self.leaves.get((number, index), [0] * 4) if number <= highest else [0] * 4

    @property
    def vendor(self) -> str:
        _, ebx, ecx, edx = self.leaf(0)
        return struct.pack("<3I", ebx, edx, ecx).decode("latin-1")

    @property
    def brand(self) -> str:
        text = b"".join(struct.pack("<4I", *self.leaf(BRAND + i)) for i in range(3))
        return text.split(b"\0")[0].decode("ascii", "ignore").strip()

    @property
    def family(self) -> int:
        family = bits(self.leaf(1)[EAX], 8, 4)
        return family + bits(self.leaf(1)[EAX], 20, 8) * (family == 0xF)

    @property
    def model(self) -> int:
        return bits(self.leaf(1)[EAX], 4, 4) | bits(self.leaf(1)[EAX], 16, 4) << 4

    @property
    def amd(self) -> bool:
        return self.vendor in ("AuthenticAMD", "HygonGenuine")

    @property
    def small(self) -> bool:
        return bits(self.leaf(CORE_TYPE)[EAX], 24, 8) == SMALL_CORE

    @property
    def version(self) -> int:
        """Of the PMU, as the key "pmu" has it."""
        return 1 + (self.leaf(AMD_PMU)[EAX] & 1) if self.amd else bits(self.leaf(PMU)[EAX], 0, 8)

    def counters(self) -> tuple[int, int]:
        """How many general counters it reports, and a bit for each fixed one."""
        if self.amd and self.version > 1:
            return bits(self.leaf(AMD_PMU)[EBX], 0, 4), 0
        if self.amd:
            return (6 if self.leaf(AMD_FEATURES)[ECX] & PERFCORE else 4), 0
        if self.leaf(PMU_EXTENSION)[EAX] & 2 and self.leaf(PMU_EXTENSION, 1)[EAX]:
            general, fixed, _, _ = self.leaf(PMU_EXTENSION, 1)
            return general.bit_length(), fixed
        eax, _, ecx, edx = self.leaf(PMU)
        fixed = (1 << bits(edx, 0, 5)) - 1 if self.version >= 2 else 0
        return bits(eax, 8, 8), fixed | (ecx if self.version >= 5 else 0)

    def machine_file(self) -> str | None:
        """The one that has its DRAM counters."""
        if self.vendor == "GenuineIntel" and self.family == 6:
            return next((n for n, models in INTEL_MODELS.items() if self.model in models), None)
        for name, ranges in AMD_MODELS.items() if self.vendor == "AuthenticAMD" else []:
            if any(f == self.family and a <= self.model <= b for f, a, b in ranges):
                return name
        return None

    def pmu_entries(self) -> list[str]:
        """The key "cpuid": what it says of its PMU, less features that the model lacks."""
        taken = [("80000001", ECX, PERFCORE)]
        if not self.amd:
            taken = [("a", register, ALL) for register in range(4)]
            taken += [("1", ECX, PDCM), ("7.1", EAX, PMU_EXTENSION_VALID), ("1a", EAX, ALL)]
            taken += [("23.0", EAX, 3), ("23.1", EAX, ALL), ("23.1", EBX, ALL)]
        entries = []
        for name, register, mask in taken:
            value = self.leaf(*(int(n, 16) for n in name.split(".")))[register]
            entries.append(f"{name}:e{'abcd'[register]}x:{value & mask:x}/{mask:x}")
        return entries


def parse(text: str) -> list[Cpu]:
    """Every CPU of a dump; each starts at leaf 0."""
    cpus: list[Cpu] = []
    for line in text.splitlines():
        if match := HWLOC_LINE.match(line.strip()):
            number, index, *registers = (int(word, 16) for word in match.groups())
        elif match := AIDA_LINE.match(line.strip()):
            number, *registers, index = (int(word or "0", 16) for word in match.groups())
        else:
            continue
        if number == 0:
            cpus.append(Cpu({}))
        if cpus:
            cpus[-1].leaves.setdefault((number, index), registers)
    return cpus


def kinds(cpus: list[Cpu]) -> list[Cpu]:
    """The first CPU, or of a hybrid the first of its large and of its small cores."""
    first = {cpu.small: cpu for cpu in reversed(cpus)}
    return [first[small] for small in sorted(first)]


def take_core(machine: Machine, prefix: str, cpu: Cpu) -> None:
    general, fixed = cpu.counters()
    # Early Core 2 and Atom report too few fixed counters. They have three, and Linux uses them.
    if not cpu.amd and 2 <= cpu.version < 5 and not cpu.leaf(1)[ECX] & HYPERVISOR:
        fixed |= 0b111
    machine[prefix + "counters"] = general
    machine[prefix + "fixed"] = (~fixed & fixed + 1).bit_length() - 1
    machine[prefix + "fixed-mask"] = hex(fixed)
    machine.add(prefix + "cpuid", cpu.pmu_entries())


def take_umcs(machine: Machine, sockets: dict[int, Cpu]) -> None:
    """AMD's memory controllers, from a CPU of each socket."""
    active = {socket: cpu.leaf(AMD_PMU)[ECX] for socket, cpu in sockets.items()}
    controllers = max(1, *(bitmap.bit_length() for bitmap in active.values()))
    machine["controllers"] = controllers
    for socket, bitmap in active.items():
        counters = bits(sockets[socket].leaf(AMD_PMU)[EBX], 16, 8)
        if not counters or not bitmap:
            machine.add_places("hidden", [(socket,)])
            continue
        machine.add_places("missing", [(socket, n) for n in range(controllers) if ~bitmap >> n & 1])
        if counters != 4 * bitmap.bit_count():
            machine["umc-counters"] = counters


def likeness(cpus: list[Cpu]) -> Machine:
    """One socket with two CPUs, of both kinds on a hybrid."""
    if not cpus or not cpus[0].family:
        raise BadRecord("it has no CPUID leaves 0 and 1")
    cpu, *small = kinds(cpus)
    name = cpu.machine_file()
    machine = Machine(name or ("k10" if cpu.amd else "unknown"))
    virtual = cpu.leaf(1)[ECX] & HYPERVISOR
    if virtual or not name:
        machine["uncore"] = "none"
    for key, value in {
        "vendor": cpu.vendor,
        "brand": cpu.brand,
        "family": cpu.family,
        "model": cpu.model,
        "stepping": bits(cpu.leaf(1)[EAX], 0, 4),
        "level": cpu.leaf(0)[EAX],
        # Linux learns the address width from leaf 0x80000008.
        "xlevel": hex(max(cpu.leaf(EXTENDED)[EAX], EXTENDED + 8)),
        "hypervisor": "on" if virtual else "off",
        "pmu": cpu.version,
        "width": bits(cpu.leaf(PMU)[EAX], 16, 8) or 48,
        "sockets": 1,
        "dies": 1,
        "nodes": 1,
        "cpus": 2,
        "small-cpus": len(small),
    }.items():
        machine[key] = value

    take_core(machine, "", cpu)
    for other in small:
        take_core(machine, "small-", other)
        # Without leaf 0x23 a large core has more than it reports, and Linux knows.
        if not cpu.leaf(PMU_EXTENSION)[EAX]:
            machine["counters"], machine["fixed"] = 8, 4
    if cpu.small and machine["small-offcore-bits"]:
        for key in "offcore-bits", "offcore-events":
            machine[key] = machine["small-" + key]
    return machine

# SPDX-License-Identifier: GPL-2.0
"""PCI listings: where a server's uncore is, and which of its functions are real channels."""

import re
from typing import NamedTuple

from machine import BadRecord, Machine

# The machine files whose uncore a listing can show. Later ones have Sapphire Rapids' ids.
SERVERS = ["snb-ep", "ivb-ep", "hsx", "bdx", "skx", "icx", "spr"]
# Of Haswell and Broadwell, the low bytes of ids: each channel slot's address decoder,
# and the second home agent.
DECODERS = [0xAA, 0xAB, 0xAC, 0xAD, 0x6A, 0x6B, 0x6C, 0x6D]
SECOND_HOME_AGENT = {0x60, 0x38}
BROADWELL_DE_DMA, BROADWELL_DE_MODEL, BROADWELL_DE_CHANNELS = 0x6F50, 0x56, 2

# FreeBSD's pciconf -l, in decimal and in its two forms; lspci -n or -nn.
PCICONF = re.compile(
    r"@pci(\d+):(\d+):(\d+):(\d+):.*?(?:chip=0x(\w{4})8086|\svendor=0x8086\sdevice=0x(\w{4}))",
    re.IGNORECASE,
)
LSPCI = re.compile(r"(?:(\w{4}):)?(\w\w):(\w\w)\.(\d)\s.*?\b8086:(\w{4})")


class Bus(NamedTuple):
    segment: int
    number: int

    def __str__(self) -> str:
        return f"{self.segment:x}:{self.number:x}"


class Address(NamedTuple):
    bus: Bus
    device: int
    function: int

    def __str__(self) -> str:
        return f"{self.bus}:{self.device:x}.{self.function}"


# The ids of Intel's functions.
Listing = dict[Address, int]


def parse(text: str) -> Listing:
    listing = {}
    for line in text.splitlines():
        if match := PCICONF.search(line):
            segment, bus, device, function = map(int, match.groups()[:4])
            device_id = match[5] or match[6]
        elif match := LSPCI.match(line.strip()):
            segment, bus, device, function = (int(n or "0", 16) for n in match.groups()[:4])
            device_id = match[5]
        else:
            continue
        listing[Address(Bus(segment, bus), device, function)] = int(device_id, 16)
    return listing


def functions(machine: Machine, key: str, bus: Bus) -> list[tuple[Address, int]]:
    """A machine file's list of DEVICE.FUNCTION:ID, as it would stand on that bus."""
    entries = [re.split("[.:]", entry) for entry in machine.base.get(key, "").split("+") if entry]
    return [(Address(bus, int(d, 16), int(f)), int(i, 16)) for d, f, i in entries]


def shown(machine: Machine, key: str, listing: Listing, bus: Bus) -> list[int]:
    """The places in that list of the functions which the listing has."""
    return [n for n, (at, i) in enumerate(functions(machine, key, bus)) if listing.get(at) == i]


def find_dies(machine: Machine, listing: Listing) -> list[tuple[Bus, Address]]:
    """The bus of each die's memory controllers, and its UBox."""
    uboxes = sorted(at for at, i in listing.items() if i == machine.number("ubox"))
    if not machine["ubox-below"]:
        return [(ubox.bus, ubox) for ubox in uboxes]
    buses = sorted({at.bus for at in listing if shown(machine, "functions", listing, at.bus)})
    dies = []
    for ubox, following in zip(uboxes, [*uboxes[1:], None]):
        own = (b for b in buses if b > ubox.bus and (not following or b < following.bus))
        dies.append((next(own, Bus(ubox.bus.segment, ubox.bus.number + 0x3A)), ubox))
    return dies


def real_slots(machine: Machine, listing: Listing, bus: Bus) -> list[int]:
    """Of the channel functions on a bus, those that the part has a channel for."""
    slots = shown(machine, "functions", listing, bus)
    if machine.name not in ("hsx", "bdx"):
        return slots
    if machine.number("model") == BROADWELL_DE_MODEL:
        return [slot for slot in slots if slot < BROADWELL_DE_CHANNELS]
    ids = {i & 0xFF for at, i in listing.items() if at.bus == bus}
    if DECODERS[0] in ids:
        return [slot for slot in slots if DECODERS[slot] in ids]
    second = [slot for slot in slots if slot >= machine.number("channels")]
    return slots if len(second) > 1 or ids & SECOND_HOME_AGENT else slots[: len(slots) - len(second)]


def take_channels(machine: Machine, listing: Listing, die: int, bus: Bus) -> None:
    controllers, channels = machine.number("controllers"), machine.number("channels")
    socket, part = divmod(die, machine.number("dies"))
    slots, real = shown(machine, "functions", listing, bus), real_slots(machine, listing, bus)
    for slot in range(controllers * channels):
        key = "hidden" if not slots else "missing" if slot not in slots else "unpopulated"
        if slot not in real:
            place = socket, part * controllers + slot // channels, slot % channels
            machine.add_places(key, [place])


def take_buses(machine: Machine, listing: Listing, dies: list[tuple[Bus, Address | None]]) -> None:
    """Gives the machine the listing's uncore, die by die."""
    kept = {bus for bus, _ in dies} | {ubox.bus for _, ubox in dies if ubox}
    devices = {(ubox.bus, ubox.device) for _, ubox in dies if ubox}
    machine["segments"] = max(bus.segment for bus in kept) + 1
    machine["others"] = ""
    machine.add("missing", [])
    machine.add("buses", (str(bus) for bus, _ in dies))
    machine.add("uboxes", (str(ubox or "none") for _, ubox in dies))
    # Bus 0 is QEMU's, apart from a UBox there.
    for at, device_id in sorted(listing.items()):
        if at.bus in kept - {Bus(0, 0)} or (at.bus, at.device) in devices:
            machine.add("listing", [f"{at}:{device_id:x}"])
    if machine["uncore"] == "pci":
        for die, (bus, _) in enumerate(dies):
            take_channels(machine, listing, die, bus)


def likeness(listing: Listing) -> Machine:
    """A CPU for each socket. A function that is no channel is there, as one without memory."""
    machines = (Machine(name) for name in SERVERS)
    machine = next((m for m in machines if m.number("ubox") in listing.values()), None)
    if not machine:
        raise BadRecord("it lists no UBox of a Xeon from Sandy Bridge-EP on")
    if machine.name == "bdx" and BROADWELL_DE_DMA in listing.values():
        machine["model"] = BROADWELL_DE_MODEL
    dies = find_dies(machine, listing)
    machine["sockets"], machine["cpus"] = len(dies), max(len(dies), 2)
    take_buses(machine, listing, [*dies])
    if machine["uncore"] == "mmio":
        # Each controller's link to the mesh has a function.
        for socket, (bus, _) in enumerate(dies):
            links = shown(machine, "others", listing, bus)
            lacking = [(socket, n) for n in range(machine.number("controllers")) if n not in links]
            machine.add_places("missing", lacking if links else [])
    return machine

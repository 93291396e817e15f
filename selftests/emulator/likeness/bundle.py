# SPDX-License-Identifier: GPL-2.0
"""The file of `pmcgate check --bundle`: a node's CPUs, uncore, faults and settings."""

import json
import re
from collections.abc import Iterator
from typing import Any

import cpuid
import listing
from machine import BadRecord, Machine, Place, where

Json = dict[str, Any]

# A larger node gets the fewest CPUs that keep its shape.
MOST_CPUS = 16
FIXED_INTERRUPTS = 0x88888888
FAULTS_BY_FLAG = {"no-preset": "no-preset", "no-clock": "no-clock", "no-mark": "compares"}
SPOILT_BY_DECISION = {"bad-address": "ram", "duplicate": "ram", "bad-table": "ones"}


def place_of(entry: Json) -> Place:
    return tuple(n for n in (entry["socket"], entry["controller"], entry["channel"]) if n >= 0)


def address_of(text: str) -> listing.Address:
    segment, bus, device, function = (int(n, 16) for n in re.split("[:.]", text))
    return listing.Address(listing.Bus(segment, bus), device, function)


def cpu_of(run: Json) -> cpuid.Cpu:
    leaves = {}
    for name, registers in run["kind"]["leaves"].items():
        number, index = name.split(".")
        leaves[int(number, 16), int(index, 16)] = [int(word, 16) for word in registers.split()]
    return cpuid.Cpu(leaves)


class Node:
    def __init__(self, bundle: Json) -> None:
        self.bundle = bundle
        self.cpus = [cpu_of(run) for run in bundle["cpuid"]]
        self.boxes: list[Json] = bundle.get("boxes", [])
        self.last_sample: Json = bundle.get("samples", [{"channels": [], "boxes": []}])[-1]
        self.functions: listing.Listing = {
            address_of(at): int(function["id"][5:], 16)
            for at, function in bundle["pci"].items()
            if function["id"].startswith("8086:")
        }
        self.machine = cpuid.likeness(self.cpus)
        self.sockets = 1 + max(
            [cpu[1] for cpu in bundle["topology"]["cpus"]] + [box["socket"] for box in self.boxes]
        )

    def boxes_of(self, socket: int) -> list[Json]:
        return [box for box in self.boxes if box["socket"] == socket]

    def take_topology(self) -> None:
        machine, topology = self.machine, self.bundle["topology"]
        cpus = len(topology["cpus"])
        threads = cpus // len({tuple(cpu[1:]) for cpu in topology["cpus"]})
        dies = len({cpu[2] for cpu in topology["cpus"] if cpu[1] == topology["cpus"][0][1]})
        if self.cpus[0].amd:
            dies = self.amd_nodes()
        elif machine.name != "skx":
            dies = 1
        nodes = max(topology["numa_nodes"] // self.sockets, 1)
        small = sum(len(r["cpus"]) for r, cpu in zip(self.bundle["cpuid"], self.cpus) if cpu.small)
        fewest = self.sockets * max(dies, nodes) * threads
        if cpus > MOST_CPUS or cpus % fewest:
            cpus, small = fewest * (2 if fewest == 1 or small else 1), threads
        if machine.number("small-cpus"):
            machine["small-cpus"] = small
        machine["sockets"], machine["dies"], machine["nodes"] = self.sockets, dies, nodes
        machine["cpus"], machine["threads"] = cpus, threads

    def amd_nodes(self) -> int:
        """In a package. Family 10h has no leaf for it, and a box for each."""
        if self.machine.name == "k10":
            return max(len(self.boxes_of(0)), 1)
        return cpuid.bits(self.cpus[0].leaf(0x8000001E)[cpuid.ECX], 8, 3) + 1

    def take_buses(self) -> None:
        """Each die goes to the socket that the module found for it, or to one that lacks a die."""
        machine, dies = self.machine, self.machine.number("dies")
        socket_of = {address_of(b["pci"]).bus: b["socket"] for b in self.boxes if b["pci"]}
        found = listing.find_dies(machine, self.functions)
        placed: list[tuple[listing.Bus, listing.Address | None]] = [
            *found,
            *((bus, None) for bus in socket_of if bus not in dict(found)),
        ]
        taken = {bus for bus, _ in placed} | {ubox.bus for _, ubox in found}
        free = (listing.Bus(0, n) for n in range(0xFF, 0, -1) if listing.Bus(0, n) not in taken)
        spare = [die for die in placed if socket_of.get(die[0], -1) < 0]
        ordered = []
        for socket in range(self.sockets):
            own = [die for die in placed if socket_of.get(die[0]) == socket][:dies]
            while len(own) < dies:
                own.append(spare.pop(0) if spare else (next(free), None))
            ordered += own
        listing.take_buses(machine, self.functions, ordered)

    def take_controllers(self) -> None:
        """Where a box is a whole controller."""
        controllers = max([box["controller"] + 1 for box in self.boxes] + [1])
        self.machine["controllers"] = controllers
        for socket in range(self.sockets):
            found = {b["controller"] for b in self.boxes_of(socket) if b["decision"] == "used"}
            lacking = [(socket, n) for n in range(controllers) if n not in found]
            whole = found and len(found) == len(self.boxes_of(socket))
            self.machine.add_places("missing" if whole else "hidden", lacking)

    def table_places(self, socket: int) -> Iterator[tuple[Place, Json]]:
        """A box that was refused has no place of its own, so it gets one that is free."""
        boxes, channels = self.boxes_of(socket), self.machine.number("channels")
        used = {place_of(box) for box in boxes if box["decision"] == "used"}
        slots = ((socket, *divmod(slot, channels)) for slot in range(len(boxes) + len(used)))
        free = (place for place in slots if place not in used)
        for box in boxes:
            yield (place_of(box) if box["decision"] == "used" else next(free)), box

    def take_tables(self) -> None:
        machine, channels = self.machine, self.machine.number("channels")
        places = {p: box for s in range(self.sockets) for p, box in self.table_places(s)}
        controllers = max([place[1] + 1 for place in places] + [1])
        machine["controllers"] = controllers
        machine["hbm"] = len({p[1] for p, box in places.items() if "hbm" in box["flags"]})
        # An unreadable table must not take the others' channels with it.
        if not any(box["decision"] == "bad-table" for box in self.boxes):
            machine["tables"] = 1
        for socket in range(self.sockets):
            slots = [(socket, *divmod(slot, channels)) for slot in range(controllers * channels)]
            lacking = [place for place in slots if place not in places]
            machine.add_places("missing" if self.boxes_of(socket) else "hidden", lacking)
        for place, box in places.items():
            if box["decision"] != "used":
                how = SPOILT_BY_DECISION.get(box["decision"], box["entry"][0])
                machine.add("discovery", [f"{where(place)}:{how}"])

    def take_uncore(self) -> None:
        machine = self.machine
        if machine["uncore"] == "pci":
            self.take_buses()
        elif machine["uncore"] == "umc":
            own = {r["kind"]["socket"]: cpu for r, cpu in zip(self.bundle["cpuid"], self.cpus)}
            cpuid.take_umcs(machine, {s: own.get(s, self.cpus[0]) for s in range(self.sockets)})
        elif "module" not in self.bundle or not self.boxes and not self.hidden():
            return
        elif machine["tables"]:
            self.take_tables()
        elif machine["uncore"] in ("mmio", "mchbar"):
            self.take_controllers()
        if clock_khz := max([box["clock_khz"] for box in self.boxes] + [0]):
            machine["dram-mhz"] = round(clock_khz / 1000)

    def hidden(self) -> bool:
        return all(channel["status"] == "hidden" for channel in self.last_sample["channels"])

    def failure(self, box: Json) -> str:
        """How a box has failed, by its raw registers."""
        raw = next(b["registers"] for b in self.last_sample["boxes"] if b["unit"] == box["unit"])
        values = [value for name, value in raw.items() if "CTL" in name or "SEL" in name]
        if not values or not all(re.fullmatch("0x(?!f{8})[0-9a-f]+", value) for value in values):
            return "all-ones"
        return "stopped" if any(int(value, 16) for value in values) else "ignores-writes"

    def take_faults(self) -> None:
        machine = self.machine
        for box in (box for box in self.boxes if box["decision"] == "used"):
            place = place_of(box)
            statuses = {
                channel["status"]
                for channel in self.last_sample["channels"]
                if place_of(channel)[: len(place)] == place
            }
            faults = [FAULTS_BY_FLAG[flag] for flag in box["flags"] if flag in FAULTS_BY_FLAG]
            faults += ["unpopulated"] * ("absent" in statuses)
            faults += [self.failure(box)] if "failed" in statuses else []
            machine.add("faults", (f"{where(place)}:{fault}" for fault in faults))

    def take_outsiders(self) -> None:
        """Counters that the guest's own watchdog will not take again."""
        boxes = {box["unit"]: box for box in self.boxes}
        for outsider in self.bundle.get("outsiders", []):
            control = int(outsider["control"] or "0", 16)
            if outsider["space"] in ("pci", "mmio"):
                at = where(place_of(boxes[outsider["unit"]]))
                self.machine.add("box-controls", [f"{at}:{outsider['index']}:{control:x}"])
            elif outsider["counter"].startswith("FIXED"):
                perfs = (control & FIXED_INTERRUPTS) >> 3
                self.machine["fixed-control"] = hex(control & ~(perfs * 0xF))

    def take_settings(self) -> None:
        settings, options = self.bundle["settings"], self.machine.boot_options
        if settings["core"] is None and "module" not in self.bundle:
            options.append("-n")
        for name in "core", "ring0", "ecam", "deny":
            if settings[name] not in (None, "", "Y", "(null)"):
                options += ["-p", f"{name}={self.word(settings[name])}"]
        if settings["nmi_watchdog"] != "1":
            options += ["-a", "nmi_watchdog=0"]
        each = self.machine.number("cpus") // self.sockets
        isolated = {box["socket"] for box in self.boxes if "isolated" in box["flags"]}
        if cpus := [str(cpu) for s in sorted(isolated) for cpu in range(s * each, (s + 1) * each)]:
            options += ["-a", "isolcpus=" + ",".join(cpus)]

    @staticmethod
    def word(text: str) -> str:
        """A stranger wrote the bundle, and a parameter reaches the guest's shell."""
        if not re.fullmatch(r"[\w,]+", text):
            raise BadRecord(f"{text!r} is no value of a module parameter")
        return text


def likeness(text: str) -> Machine:
    bundle = json.loads(text)
    if bundle.get("type") != "bundle" or bundle.get("format") != 1:
        raise BadRecord("it is no file of 'pmcgate check --bundle' in format 1")
    node = Node(bundle)
    node.take_topology()
    node.take_uncore()
    node.take_faults()
    node.take_outsiders()
    node.take_settings()
    return node.machine

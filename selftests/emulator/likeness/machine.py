# SPDX-License-Identifier: GPL-2.0
"""A machine file with some of its keys replaced, as `boot` takes it."""

from collections.abc import Iterable
from pathlib import Path

MACHINES = Path(__file__).resolve().parents[2] / "machines"

# A socket, and perhaps a controller and a channel of it.
Place = tuple[int, ...]


class BadRecord(Exception):
    """The file is no record, or is of a machine that the emulator cannot be."""


def read_keys(name: str) -> dict[str, str]:
    keys: dict[str, str] = {}
    for line in (MACHINES / f"{name}.conf").read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "like":
            keys |= read_keys(value)
        elif key and not key.startswith("#"):
            keys[key] = value
    return keys


def where(place: Place) -> str:
    return ".".join(map(str, place))


class Machine:
    def __init__(self, name: str) -> None:
        self.name = name
        self.base = read_keys(name)
        self.keys: dict[str, str] = {}
        self.boot_options: list[str] = []

    def __getitem__(self, key: str) -> str:
        return self.keys.get(key, self.base.get(key, ""))

    def __setitem__(self, key: str, value: object) -> None:
        # QEMU would take a comma for the next option.
        self.keys[key] = "".join(c if c.isprintable() and c != "," else " " for c in str(value))

    def number(self, key: str, default: int = 1) -> int:
        return int(self[key], 0) if self[key] else default

    def add(self, key: str, entries: Iterable[str]) -> None:
        """Appends to a list, which starts empty whatever the machine file says."""
        self[key] = "+".join(filter(None, [self.keys.get(key), *entries]))

    def add_places(self, key: str, places: Iterable[Place]) -> None:
        self.add(key, map(where, places))

    def arguments(self) -> list[str]:
        return [*self.boot_options, self.name, *(f"{k}={v}" for k, v in self.keys.items())]

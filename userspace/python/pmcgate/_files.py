# SPDX-License-Identifier: MIT
"""Result files. The pmcgate command reads them, so that both accept and count the same."""

from __future__ import annotations

import errno
import json
import os
import subprocess
import warnings
from typing import Any, Dict, Union

from ._library import Error

Record = Dict[str, Any]
Path = Union[str, "os.PathLike[str]"]

EXIT_BAD_INPUT = 125


class ResultWarning(UserWarning):
    """A file was damaged, cut or passed over, or results are known to be missing."""


def _flatten(nested: Record, prefix: str, flat: Record) -> Record:
    for key, value in nested.items():
        if isinstance(value, dict):
            _flatten(value, f"{prefix}{key}.", flat)
        else:
            flat[prefix + key] = value
    return flat


def _run_report(options: list[str], paths: tuple[Path, ...], wanted: str | None) -> list[Record]:
    names = [os.path.join(os.curdir, path) if path == "-" else os.fspath(path) for path in paths]
    for name in names:
        os.stat(name)
    try:
        done = subprocess.run(["pmcgate", "report", *options, "--", *names], capture_output=True, check=False)
    except FileNotFoundError:
        raise Error(errno.ENOENT, "the command pmcgate reads results: install it, or add it to PATH") from None
    complaints = done.stderr.decode(errors="backslashreplace").strip()
    if done.returncode and (done.returncode != EXIT_BAD_INPUT or not done.stdout):
        raise Error(errno.EINVAL, complaints or f"pmcgate report ended with status {done.returncode}")
    if complaints:
        warnings.warn(complaints, ResultWarning, stacklevel=3)
    lines = map(json.loads, done.stdout.splitlines())
    return [_flatten(line, "", {}) for line in lines if wanted in (None, line["type"])]


def load(path: Path, *more: Path, type: str | None = None) -> list[Record]:
    """The lines of these files or directories, or those of one type, each once.

    A record is flat: a region's bytes are under "dram.read_bytes". Every rank of a node
    has that node's whole traffic, so take totals from report().
    """
    return _run_report(["--records"], (path, *more), type)


def report(path: Path, *more: Path, per: str = "node", type: str | None = None) -> list[Record]:
    """What `pmcgate report --json` makes of the files: totals per "node", "socket" or "step"."""
    return _run_report(["--json", f"--per={per}"], (path, *more), type)

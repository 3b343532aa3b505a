"""What every benchmark shares: timers, the built programs, and a row of the table."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Row:
    """One measurement. With a peer, `target` is the least ratio of its time to ours.

    Without one, it is the most that `ours` may be.
    """

    work: str
    ours: float | None
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    unit: str = "s"
    note: str = ""

    def __str__(self) -> str:
        if self.ours is None:
            return f"{self.work:<52} skipped: {self.note}"
        text = f"{self.work:<52} {self._amount(self.ours):>10}"
        met = self.target is None or self.ours <= self.target
        goal = "" if self.target is None else self._amount(self.target)
        if self.peer is not None:
            ratio = self.peer / self.ours
            text += f"  {self.peer_name} {self._amount(self.peer)}: {ratio:.2f}x"
            met = self.target is None or ratio >= self.target
            goal = f"{self.target}x"
        if self.target is not None:
            text += f"  [target {goal}: {'met' if met else 'MISSED'}]"
        return f"{text}  {self.note}".rstrip()

    def _amount(self, value: float) -> str:
        if self.unit != "s":
            return f"{value:.3g} {self.unit}".rstrip()
        scale, unit = (1e6, "µs") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
        return f"{value * scale:.3g} {unit}"


def skipped(work: str, reason: str) -> Row:
    return Row(work, None, note=reason)


def median_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The median of the runs that fit in `budget` seconds. The first counts only if it is long."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < budget and len(times) < 1000):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if times[0] > 10 * budget:
            return times[0]
    return statistics.median(times[1:])


def program(name: str) -> Path:
    """A built program: beside LANEWISE_CLI, or in the development build."""
    return Path(os.environ.get("LANEWISE_CLI", ROOT / "build/dev/bin/lanewise")).with_name(name)


def json_lines(name: str, arguments: Sequence[object]) -> list[dict[str, Any]]:
    """Runs a built program that prints one JSON object a line."""
    command = [str(part) for part in (program(name), *arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]

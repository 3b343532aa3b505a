"""Times one job through C++, Python and the command, each beside its quickest peer."""

from __future__ import annotations

import importlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import corners_peers
import numpy as np
import scipy.io
from report import Row, program, skipped

import lanewise as lw

Peer = Callable[..., Any]
TIMED_OUT = 124


@dataclass
class Corner:
    name: str
    inputs: dict[str, Any]
    """By the names of their files: arrays, sparse matrices or lists of texts."""
    call: Callable[..., Any]
    """Takes the inputs, `device` and `threads`."""
    native: Sequence[object]
    """The arguments of lanewise_bench_corners."""
    command: str | Sequence[str]
    peers: dict[str, Peer] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """The peers' keyword arguments."""
    gpu_peers: dict[str, Peer] = field(default_factory=dict)
    tolerance: float | None = None
    """The relative distance within which the peers' results lie, if they solve the very same problem."""
    bart: str = ""
    bart_inputs: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    """An array and its content, by the name of its file."""
    native_race: Callable[[int], Row] | None = None
    """For a peer that is a C or C++ library, and shares a program with Lanewise."""


def least_seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    """Of bursts long enough to hide the clock's own cost. A long call runs once."""
    times: list[float] = []
    calls, spent = 1, 0.0
    while spent < (0.2 if len(times) < 3 else 0.03):
        seconds = timeit.Timer(work, timer=clock).timeit(calls)
        spent += seconds
        if seconds < 5e-4:
            calls *= 4
        else:
            times.append(seconds / calls)
    return min(times)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Stopped(float):
    """The time of a process that was not left to finish."""


def write_inputs(corner: Corner, folder: Path) -> None:
    for name, value in corner.inputs.items():
        if name.endswith(".txt"):
            (folder / name).write_text("\n".join(value) + "\n")
        elif name.endswith(".mtx"):
            scipy.io.mmwrite(folder / name, value, symmetry="general")
        else:
            np.save(folder / name, value)
    for name, (value, content) in corner.bart_inputs.items():
        lw.io.write(folder / name, value, content)


def on_host(result: Any) -> Any:
    return np.asarray(result.get() if hasattr(result, "get") else result).ravel()


class Race:
    """On a GPU, arrays start and end there if CuPy is installed. The CPU's peers run in either case."""

    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        # One thread's CPU time does not grow when the machine is busy.
        is_serial = (device, threads) == ("cpu", 1)
        self.clock = time.process_time if is_serial else time.perf_counter
        self.process_clock = children_seconds if is_serial else time.perf_counter
        self.cupy: Any = None
        if device == "cuda":
            with suppress(ImportError):
                self.cupy = importlib.import_module("cupy")

    def rows(self, corner: Corner) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_inputs(corner, folder)
            inputs = [self._near(value) for value in corner.inputs.values()]
            ours, expected = self._time(
                partial(corner.call, *inputs, device=self.device, threads=self.threads)
            )
            calls, absent = self._peer_calls(corner, inputs, expected)
            yield from (skipped(f"{corner.name}, beside {peer}", "not installed") for peer in absent)

            words = corner.command.split() if isinstance(corner.command, str) else corner.command
            command = [program("lanewise"), *words, "--device", self.device, "--threads", self.threads, "-q"]
            start = time.perf_counter()
            whole = self.process_seconds(command, folder)
            limit = max(1, 4 * (time.perf_counter() - start))
            commands = self._bart(corner, folder, limit)
            in_process = calls | commands
            for peer in sorted(calls.keys() & corner.peers.keys(), key=calls.__getitem__):
                if calls[peer] < min([limit, *commands.values()]) and peer != "Eigen":
                    commands[f"{peer} script"] = self._script(corner, corner.peers[peer], folder, limit)

            def row(way: str, seconds: float, peers: dict[str, float]) -> Row:
                best = min(peers, key=peers.__getitem__, default="")
                note = "the peer was stopped there" if isinstance(peers.get(best), Stopped) else ""
                return Row(f"{corner.name}, {way}", seconds, best, peers.get(best), note=note)

            if corner.native_race and self.device == "cpu":
                yield replace(corner.native_race(self.threads), work=f"{corner.name}, C++")
            else:
                yield row("C++", self._native(corner, folder), in_process)
            yield row("Python", ours, in_process)
            yield row("command", whole, commands or calls)

    def process_seconds(self, command: Sequence[object], folder: Path, limit: float | None = None) -> float:
        """The least time of a whole process, which is stopped after `limit` seconds."""
        environment = os.environ | dict.fromkeys(
            ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.threads)
        )
        words = list(map(str, command if limit is None else ["timeout", limit, *command]))
        times: list[float] = []
        while sum(times) < 0.05 and len(times) < 5:
            start = self.process_clock()
            done = subprocess.run(
                words, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            seconds = self.process_clock() - start
            if done.returncode == TIMED_OUT:
                return min(times, default=Stopped(seconds))
            if done.returncode != 0:
                raise RuntimeError(f"{' '.join(words)} failed: {done.stderr}")
            times.append(seconds)
        return min(times)

    def _near(self, value: Any) -> Any:
        return self.cupy.asarray(value) if self.cupy and isinstance(value, np.ndarray) else value

    def _time(self, work: Callable[[], Any]) -> tuple[float, Any]:
        """The least time, and the result."""
        results = [None]

        def run() -> None:
            results[0] = None  # its memory is then free for the next
            results[0] = work()
            if self.cupy:
                self.cupy.cuda.Device().synchronize()

        start = self.clock()
        run()
        first = self.clock() - start
        # A first call may import a library, which never takes as long as this.
        return first if first > 1 else least_seconds(run, self.clock), results[0]

    def _peer_calls(
        self, corner: Corner, near: list[Any], expected: Any
    ) -> tuple[dict[str, float], list[str]]:
        """Each peer's time in this process, and the peers that are absent."""
        entries = [(name, peer, list(corner.inputs.values())) for name, peer in corner.peers.items()]
        if self.cupy:
            entries += [(name, peer, near) for name, peer in corner.gpu_peers.items()]
        times, absent = {}, ["BART"] if corner.bart and not shutil.which("bart") else []
        for name, peer, inputs in entries:
            try:
                times[name], found = self._time(partial(peer, self.threads, *inputs, **corner.settings))
            except ImportError:
                absent.append(name)
                continue
            if corner.tolerance is not None:
                ours, theirs = (on_host(result).astype(complex) for result in (expected, found))
                if not np.linalg.norm(ours - theirs) <= corner.tolerance * np.linalg.norm(theirs):
                    raise RuntimeError(f"{corner.name}: {name} gives another result")
        return times, absent

    def _bart(self, corner: Corner, folder: Path, limit: float) -> dict[str, float]:
        if not (corner.bart and shutil.which("bart")):
            return {}
        return {"BART": self.process_seconds(["bart", *corner.bart.split()], folder, limit)}

    def _script(self, corner: Corner, peer: Peer, folder: Path, limit: float) -> float:
        call = peer.__module__, peer.__name__, self.threads, json.dumps(corner.settings), *corner.inputs
        return self.process_seconds([sys.executable, corners_peers.__file__, *call], folder, limit)

    def _native(self, corner: Corner, folder: Path) -> float:
        command = map(str, [program("lanewise_bench_corners"), self.device, self.threads, *corner.native])
        done = subprocess.run(list(command), cwd=folder, check=True, stdout=subprocess.PIPE)
        return float(json.loads(done.stdout)["seconds"])

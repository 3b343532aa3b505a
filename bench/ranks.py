"""Scaling over ranks of one thread each, for whole jobs with the launcher's start.

Each rank brings five units of work. One process is timed on one unit, and that time is scaled.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from report import Row, program, skipped

UNITS_PER_RANK = 5
TARGETS = {2: 1.8, 16: 14.4}
LOCAL = "--allow-run-as-root --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"


def orbits(folder: Path, units: int) -> str:
    """A unit is 256 systems of three planets, of which the closely packed stop early."""
    lines = [
        f"{system},1,1e-4,{(1.15 + system % 256 / 1280) ** planet},{(system % 256 + 130 * planet) % 360}"
        for system in range(256 * units)
        for planet in range(3)
    ]
    (folder / "in.csv").write_text("\n".join(["system,star_mass,m,a,M_deg", *lines]))
    return "orbits run in.csv --frame jacobi --orbits 35000 --hill-radii 1 --snapshots 10 -o {}.h5"


def recon(folder: Path, units: int) -> str:
    """A unit is two radial slices of 256² with 8 coils, whose maps are estimated."""
    simulate = ["simulate", "--shots", "100", "--noise", "0.01", "-q", "-o", "one.cfl", "-t", "t.cfl"]
    subprocess.run([program("lanewise"), *simulate], cwd=folder, check=True)
    shape = (folder / "one.hdr").read_text().splitlines()[1].split()[:4]
    (folder / "k.hdr").write_text(f"# Dimensions\n{' '.join(shape)}{' 1' * 9} {2 * units}\n")
    (folder / "k.cfl").write_bytes((folder / "one.cfl").read_bytes() * (2 * units))
    return "recon k.cfl -t t.cfl --reg wavelet --iterations 130 -o {}.cfl"


def seconds(folder: Path, command: str, launcher: str = "", copies: int = 1) -> float:
    words = [*launcher.split(), str(program("lanewise"))]
    options = ["--device", "cpu", "--threads", "1", "-q"]
    start = time.perf_counter()
    jobs = [
        subprocess.Popen([*words, *command.format(f"out{copy}").split(), *options], cwd=folder)
        for copy in range(copies)
    ]
    for job in jobs:
        if job.wait() != 0:
            raise subprocess.CalledProcessError(job.returncode, job.args)
    return time.perf_counter() - start


def measure(device: str, threads: int) -> Iterator[Row]:
    del threads
    if device != "cpu" or not shutil.which("mpirun"):
        yield skipped("ranks", "it is for CPUs, under Open MPI")
        return
    for prepare in (orbits, recon):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            alone = seconds(folder, prepare(folder, 1))
            for ranks, target in TARGETS.items():
                work = f"{prepare.__name__}, {ranks} ranks"
                if ranks > len(os.sched_getaffinity(0)):
                    yield skipped(work, "there are too few CPUs")
                    continue
                # Cores that share caches, power or a physical core cannot reach their number.
                limit = ranks * alone / seconds(folder, prepare(folder, 1), copies=ranks)
                units = ranks * UNITS_PER_RANK
                launcher = f"mpirun {LOCAL} --host localhost:{ranks} -n {ranks}"
                shared = seconds(folder, prepare(folder, units), launcher)
                note = f"separate processes reach {limit:.2f}x"
                yield Row(work, shared, "one process", units * alone, target, note=note)

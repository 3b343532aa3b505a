"""Scanner files: reading them, and the whole way from one to its images, beside BART and Python's readers."""

from __future__ import annotations

import importlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from reconstruction import command_seconds
from report import ROOT, Row, median_seconds

import lanewise as lw

sys.path.append(str(ROOT / "tests/cli"))
twix_files = importlib.import_module("twix_files")

SIZE, COILS, SLICES = 256, 16, 8


def write_scan(folder: Path) -> None:
    """Slices with twice-oversampled readouts, every other line, and 24 at the centre."""
    scan = lw.mri.simulate((2 * SIZE, SIZE), "cartesian", coils=COILS, noise=1e-3)
    lines = [line for line in range(SIZE) if line % 2 == 0 or abs(line - SIZE // 2 + 0.5) < 12]
    readouts = [
        twix_files.readout(
            scan.kspace[..., line], centre=(SIZE, SIZE // 2), position=(0, 0, 6 * index), Lin=line, Sli=index
        )
        for line in lines
        for index in range(SLICES)
    ]
    twix_files.write_twix(
        twix_files.measurement(readouts, twix_files.protocol(SIZE, SIZE)), path=folder / "scan.dat"
    )


def reading(path: Path, threads: int) -> Iterator[Row]:
    work = f"read a twix file of {path.stat().st_size / 1e6:.0f} MB to k-space"
    with importlib.import_module("threadpoolctl").threadpool_limits(threads, "openmp"):
        ours = median_seconds(lambda: [frame.kspace for frame in lw.io.read_dataset(path).frames])
    try:
        twixtools = importlib.import_module("twixtools")
    except ImportError:
        yield Row(work, ours, note="twixtools is not installed")
        return

    def read() -> None:
        kspace = np.zeros((SLICES, SIZE, COILS, 2 * SIZE), np.complex64)
        for block in twixtools.read_twix(
            str(path), parse_prot=False, parse_pmu=False, parse_geometry=False, verbose=False
        )[-1]["mdb"]:
            kspace[block.cSlc, block.cLin] = block.data

    yield Row(work, ours, "twixtools", median_seconds(read), 2)


def whole_way(folder: Path, device: str, threads: int) -> Iterator[Row]:
    work = f"twix to images, {SLICES} slices x {COILS} coils, process"
    ours = command_seconds(
        folder, threads, f"lanewise recon scan.dat -o x.nii --iterations 30 --device {device}"
    )
    if not shutil.which("bart"):
        yield Row(work, ours, note="BART is not installed")
        return
    # BART's time for one slice stands for each of them.
    command_seconds(folder, threads, "lanewise convert scan.dat k.cfl", "bart slice 13 0 k one")
    solving = command_seconds(folder, threads, "bart ecalib -m1 one m", "bart pics -l2 -r0.01 -i30 one m y")
    yield Row(work, ours, "BART", SLICES * solving, 2, note="BART's reading is left out")


def measure(device: str, threads: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scan(folder)
        if device == "cpu":
            yield from reading(folder / "scan.dat", threads)
        yield from whole_way(folder, device, threads)

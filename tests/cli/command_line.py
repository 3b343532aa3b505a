"""Runs the program, and reads and writes its files without its help."""

import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LANEWISE_CLI", ROOT / "build/dev/bin/lanewise")).resolve()


def run(*arguments, status=0, **options):
    result = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    return result


def refusal(*arguments, status=1, **options):
    """The message of a command that must fail, and leave the folder as it was."""
    before = folder_contents()
    result = run(*arguments, status=status, **options)
    assert folder_contents() == before
    assert result.stdout == ""
    return result.stderr


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def table(text):
    rows = (line.split("  ", 1) for line in text.splitlines())
    return {row[0]: row[1].strip() for row in rows if len(row) == 2}


def write_cfl(name, array):
    Path(f"{name}.hdr").write_text("# Dimensions\n" + " ".join(map(str, array.shape)) + "\n")
    Path(f"{name}.cfl").write_bytes(array.astype(np.complex64).tobytes(order="F"))


def read_cfl(name):
    shape = [int(word) for word in Path(f"{name}.hdr").read_text().splitlines()[1].split()]
    while len(shape) > 1 and shape[-1] == 1:
        shape.pop()
    return np.fromfile(f"{name}.cfl", np.complex64).reshape(shape, order="F")


def read_png(name):
    with Image.open(name) as picture:
        assert picture.mode == "L"
        return np.asarray(picture)


def noise(*shape, seed=0):
    random = np.random.default_rng(seed)
    return (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(np.complex64)


def centred_fft(image, rank=2):
    axes = tuple(range(-rank, 0))
    return np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(image, axes), axes=axes, norm="ortho"), axes)


def direct_sum(images, trajectory):
    """(coil, *shape) and (*samples, d) to (coil, *samples)."""
    shape = np.array(images.shape[1:])
    positions = (np.indices(shape).reshape(len(shape), -1).T - shape // 2) / shape
    waves = np.exp(-2j * np.pi * trajectory @ positions.T) / np.sqrt(shape.prod())
    return np.moveaxis(waves @ images.reshape(len(images), -1).T, -1, 0)


def relative_error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def magnitude_error(found, expected):
    found, expected = np.abs(found).astype(float), np.abs(expected).astype(float)
    return relative_error(found * np.vdot(found, expected) / np.vdot(found, found), expected)

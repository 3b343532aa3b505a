"""Calibration: ESPIRiT beside `bart ecalib`, and the steps that mix coils beside NumPy."""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from report import Row, median_seconds, program, skipped

import lanewise as lw

Array = Any
CALIBRATION_SIZE = 24


def loop_maps(shape: tuple[int, ...], coils: int) -> Array:
    """The fields of small loops round the object, which are as hard to compress as a real array's."""
    place = np.stack(np.meshgrid(*(np.arange(n) / n - 0.5 for n in shape), indexing="ij"), -1)
    height = 1 - (2 * np.arange(coils) + 1) / coils if len(shape) == 3 else np.arange(coils) % 2 * 0.6 - 0.3
    turn = np.arange(coils) * np.pi * (3 - 5**0.5)
    ring = np.sqrt(1 - height**2)
    maps = []
    for axis in np.stack([ring * np.cos(turn), ring * np.sin(turn), height], -1):
        away = np.pad(place, [(0, 0)] * len(shape) + [(0, 3 - len(shape))]) - 0.62 * axis
        square = (away**2).sum(-1, keepdims=True) + 0.03
        field = (3 * away * (away @ axis)[..., None] / square - axis) / square**1.5
        maps.append(field[..., 0] + 1j * field[..., 1])
    return np.array(maps, np.complex64)


def centre_of_scan(shape: tuple[int, ...], coils: int) -> tuple[Array, tuple[slice, ...]]:
    """The calibration block of a noisy Cartesian scan, and where it lies in k-space of `shape`."""
    small = (2 * CALIBRATION_SIZE,) * len(shape)
    axes = tuple(range(1, len(shape) + 1))
    images = loop_maps(small, coils) * lw.mri.simulate(small, "cartesian", coils=1).image
    kspace = scipy.fft.fftshift(scipy.fft.fftn(scipy.fft.ifftshift(images, axes), axes=axes), axes)
    kspace += (
        1e-3
        * np.abs(kspace).max()
        * (np.random.default_rng(0).normal(size=(*kspace.shape, 2)) @ [1, 1j])
        / len(shape)
    )

    def block(lengths: tuple[int, ...]) -> tuple[slice, ...]:
        return slice(None), *(
            slice((n - CALIBRATION_SIZE) // 2, (n + CALIBRATION_SIZE) // 2) for n in lengths
        )

    return kspace[block(small)], block(shape)


def cartesian_scan(xp: Any, shape: tuple[int, ...], coils: int) -> Array:
    centre, place = centre_of_scan(shape, coils)
    kspace = xp.zeros((coils, *shape), "complex64")
    kspace[place] = xp.asarray(centre)
    return kspace

"""Includes point one way: a folder uses its own layer, and those before it."""

import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2] / "src"
LAYERS = [
    {"core"},
    {"lanes", "ranks", "warp"},
    {"fft", "linalg", "roots", "sort", "wavefront"},
    {"convolve", "nufft"},
    {"nudft"},
    {"mri", "orbits", "simulate"},
    {"io"},
]


@pytest.mark.skipif(not SOURCES.is_dir(), reason="the sources are absent")
def test_no_folder_includes_one_beside_or_above_it():
    rank = {folder: index for index, layer in enumerate(LAYERS) for folder in layer}
    assert {path.name for path in SOURCES.iterdir() if path.is_dir()} == rank.keys()
    wrong = []
    for path in (path for path in SOURCES.glob("*/**/*") if path.is_file()):
        folder = path.relative_to(SOURCES).parts[0]
        for used in re.findall(r'#include "(\w+)/', path.read_text()):
            if used != folder and rank.get(used, -1) >= rank[folder]:
                wrong.append(f"{path.relative_to(SOURCES)} includes {used}/")
    assert wrong == []

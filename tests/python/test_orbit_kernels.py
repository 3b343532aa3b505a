"""Reads the PTX and the resource report of the GPU kernels that the library holds."""

import re
import subprocess
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

PLANETS = range(1, 10)
KERNEL = r"RunBurst\w*?\d+(Splitting|Hermite)Id\w*?5FixedILi(\d)ELb0E"
# Each pair takes a reciprocal square root for its force; Hermite's takes another for its adaptive step.
ROOTS_PER_PAIR = {"Splitting": 1, "Hermite": 2}


def dump(option):
    try:
        tool = next(file.locate() for file in files("nvidia-cuda-cuobjdump") if file.name == "cuobjdump")
    except PackageNotFoundError:
        pytest.skip("cuobjdump is not installed")
    assert lw.__version__  # the import has loaded the library
    library = re.search(r"/.*/liblanewise\.so", Path("/proc/self/maps").read_text()).group()
    result = subprocess.run([tool, option, library], capture_output=True, text=True, check=False)
    if "does not contain device code" in result.stderr:
        pytest.skip("this build has no CUDA")
    assert result.returncode == 0, result.stderr
    return result.stdout


def plain_kernels(parts):
    named = ((re.search(KERNEL, part.split("\n", 1)[0]), part) for part in parts)
    return {(match[1], int(match[2])): part for match, part in named if match}


def test_pair_loops_are_unrolled_for_two_to_ten_bodies():
    kernels = plain_kernels(re.split(r"\.entry |\.func ", dump("--dump-ptx")))
    for family, per_pair in ROOTS_PER_PAIR.items():
        roots = [kernels[family, planets].count("rsqrt.approx") for planets in PLANETS]
        # The planet added to n others brings n pairs.
        assert list(np.diff(roots[1:], 2)) == [per_pair] * 6, family
        # An array with a run-time index would need local memory before any register was spilled.
        assert not any(".local" in kernels[family, planets] for planets in PLANETS), family


def test_kernels_for_up_to_four_bodies_use_no_local_memory():
    kernels = plain_kernels(dump("--dump-resource-usage").split("Function "))
    for family in ROOTS_PER_PAIR:
        for planets in (1, 2, 3):
            assert re.search(r"STACK:0 .*LOCAL:0 ", kernels[family, planets]), (family, planets)

"""A GPU that has run out of memory is usable again once there is some."""

import contextlib
import ctypes
import subprocess
import sys

import numpy as np
import pytest
from features import FEATURES, assert_near

import lanewise as lw


@contextlib.contextmanager
def all_memory_taken_but(spared):
    driver = ctypes.CDLL("libcuda.so.1")

    def take(size):
        address = ctypes.c_uint64()
        return address if driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0 else None

    lw.release_cached_memory()
    spare = take(spared) if spared else None
    taken = [block for power in range(36, 15, -1) for block in iter(lambda p=power: take(1 << p), None)]
    assert taken
    if spare:
        driver.cuMemFree_v2(spare)
    try:
        yield
    finally:
        for block in taken:
            driver.cuMemFree_v2(block)


def run_out_and_recover():
    expected = {name: make("cpu")() for name, make in FEATURES.items()}
    lw.sort(np.ones(3), device="cuda")  # starts CUDA
    # The second leaves room for the arrays, so that it is a launch that fails.
    for spared in (0, 64 << 20):
        with all_memory_taken_but(spared):
            with pytest.raises(MemoryError):
                lw.sort(np.zeros(20_000_000), device="cuda")
            for name, make in FEATURES.items():
                print(f"{name}, with {spared} bytes free", flush=True)
                # cuFFT does not always say that memory is what it lacks.
                with contextlib.suppress(MemoryError, lw.DeviceError):
                    assert_near(make("cuda")(), expected[name])
            assert_near(FEATURES["reconstruct"]("auto")(), expected["reconstruct"])
    for name, make in FEATURES.items():
        print(f"{name}, afterwards", flush=True)
        assert_near(make("cuda")(), expected[name])


@pytest.mark.skipif(len(lw.devices()) < 2, reason="no GPU")
def test_every_feature_works_after_memory_has_run_out():
    # In a new process, no kernel has its code or its stack on the GPU yet.
    subprocess.run([sys.executable, __file__], check=True)


if __name__ == "__main__":
    run_out_and_recover()

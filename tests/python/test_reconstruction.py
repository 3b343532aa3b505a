import inspect
import os
import signal
import threading
import time

import numpy as np
import pytest
from direct_sums import fourier_matrix, relative_error, sense_matrix

import lanewise as lw


@pytest.fixture(scope="module")
def small():
    return lw.mri.simulate((15, 12), coils=3)


@pytest.fixture(scope="module")
def scan():
    return lw.mri.simulate((96, 96))


def test_leading_parameters_keep_their_order():
    names = list(inspect.signature(lw.mri.reconstruct).parameters)
    assert names[:8] == ["kspace", "traj", "shape", "maps", "reg", "lam", "iterations", "traj_units"]


@pytest.mark.parametrize("precondition", [True, False])
def test_it_solves_the_normal_equations(small, precondition):
    r = lw.mri.reconstruct(
        small.kspace, small.traj, maps=small.maps, lam=0.5, iterations=60, precondition=precondition
    )
    matrix = sense_matrix(small.traj, small.maps)
    normal = matrix.conj().T @ matrix + 0.5 * np.eye(matrix.shape[1])
    assert relative_error(r.image, np.linalg.solve(normal, matrix.conj().T @ small.kspace.ravel())) < 5e-3
    assert (r.image.shape, r.image.dtype, r.lam, r.iterations) == ((15, 12), np.complex64, 0.5, 60)
    assert r.maps is small.maps


@pytest.mark.parametrize("sampling", ["radial", "spiral", "cartesian"])
def test_raw_data_alone_gives_the_phantom(sampling):
    scan = lw.mri.simulate((96, 96), sampling)
    r = lw.mri.reconstruct(scan.kspace, scan.traj)
    assert r.maps.shape == (8, 96, 96)
    assert relative_error(abs(r.image), scan.image) < 0.2


def test_gridding_needs_no_maps(scan):
    r = lw.mri.reconstruct(scan.kspace, scan.traj, method="gridding")
    assert r.maps is None
    assert relative_error(abs(r.image), scan.image) < 0.3


def test_estimated_maps_match_the_true_ones_up_to_phase(scan):
    agreement = abs((lw.mri.estimate_maps(scan.kspace, scan.traj) * scan.maps.conj()).sum(0))
    assert agreement[scan.image.real > 0.1].mean() > 0.99


def test_simulated_kspace_follows_the_transforms_convention():
    scan = lw.mri.simulate((63, 50), coils=2, shots=3)
    central = np.linalg.norm(scan.traj, axis=-1) < 3
    expected = (scan.maps * scan.image).reshape(2, -1) @ fourier_matrix(scan.traj[central], (63, 50)).T
    assert relative_error(scan.kspace[:, central], expected) < 1e-2


def test_a_tolerance_that_is_missed_warns(small):
    with pytest.warns(RuntimeWarning, match="did not reach"):
        r = lw.mri.reconstruct(small.kspace, small.traj, maps=small.maps, tol=1e-6, iterations=2)
    assert not r.converged


def test_progress_is_reported_and_can_cancel(small):
    reports = []
    lw.mri.reconstruct(small.kspace, small.traj, maps=small.maps, progress=lambda *r: reports.append(r))
    assert reports
    assert all(stage and 0 <= done <= total for stage, done, total in reports)
    with pytest.raises(ZeroDivisionError):
        lw.mri.reconstruct(small.kspace, small.traj, maps=small.maps, progress=lambda *_: 1 / 0)


def test_another_thread_can_run_and_interrupt_with_ctrl_c():
    scan = lw.mri.simulate((64, 64, 64), shots=200)  # too ill-conditioned to converge early
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            lw.mri.reconstruct(
                scan.kspace, scan.traj, maps=scan.maps, lam=0, iterations=50_000, device="cpu", threads=1
            )
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reg": "l0"}, "regulariser is 'l0'"),
        ({"iterations": 2.5}, "iterations is 2.5"),
        ({"lam": "small"}, "lam is 'small'"),
        ({"method": "fast"}, "method is 'fast'"),
        ({"device": "tpu"}, "device is 'tpu'"),
        ({"traj_units": "inches"}, "inches"),
        ({"maps": np.ones((2, 15, 12))}, "maps"),
    ],
)
def test_bad_options_are_named(small, options, message):
    with pytest.raises(ValueError, match=message):
        lw.mri.reconstruct(small.kspace, small.traj, **options)

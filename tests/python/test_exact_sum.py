import signal
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

DEVICES = [info.device for info in lw.devices()][:2]
BOUNDS = {np.complex64: 1e-6, np.complex128: 1e-13}


def noise(*shape, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape)


def grid(shape):
    return (np.moveaxis(np.indices(shape), 0, -1) - np.array(shape) // 2) / shape


def error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def expect_matrix(op, a):
    x, y = noise(2, *op.image_shape), noise(2, *op.sample_shape)
    forward = x.reshape(2, -1) @ a.T
    for dtype, bound in BOUNDS.items():
        for method, value, expected in [
            (op.forward, x, forward.reshape(y.shape)),
            (op.adjoint, y, (y.reshape(2, -1) @ a.conj()).reshape(x.shape)),
            (op.normal, x, (forward @ a.conj()).reshape(x.shape)),
        ]:
            found = method(value.astype(dtype))
            assert found.dtype == dtype
            assert error(found, expected) < bound


@pytest.mark.parametrize("device", DEVICES)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(shape=st.lists(st.integers(2, 14), min_size=1, max_size=3), samples=st.integers(20, 90))
def test_it_is_the_sum_in_the_precision_of_its_data(device, shape, samples):
    traj = uniform(samples, len(shape)) * shape
    a = np.exp(-2j * np.pi * traj @ grid(shape).reshape(-1, len(shape)).T) / np.sqrt(np.prod(shape))
    expect_matrix(lw.Nudft(traj, shape, device=device), a)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("units", "per_cycle"), [("fov", 1), ("1/m", 1), ("radians", 2 * np.pi)])
def test_basis_positions_and_off_resonance(device, units, per_cycle):
    traj, positions, basis = uniform(3, 20, 2) * 30, uniform(50, 2, seed=1), noise(3, 20, seed=2)
    field_map, times = 900 * uniform(50, seed=3), np.linspace(0, 0.02, 20)
    angles = 2 * np.pi * traj @ positions.T + times[:, None] * field_map
    a = (basis[..., None] * np.exp(-1j * angles)).reshape(60, 50) / np.sqrt(50)
    op = lw.Nudft(
        traj * per_cycle, (50,), basis, positions, field_map, times, traj_units=units, device=device
    )
    expect_matrix(op, a)


def test_the_kernel_has_the_power_of_the_basis():
    shape = 5, 6
    traj, basis = uniform(40, 2) * shape, noise(40)
    op = lw.Nudft(traj, shape, basis)
    expected = np.exp(2j * np.pi * (2 * grid((10, 12))) @ traj.T) @ np.abs(basis) ** 2 / 30
    assert error(op.toeplitz_kernel(), expected) < 1e-13
    assert op.toeplitz_kernel(np.complex64).dtype == np.complex64


def test_other_dtypes_strides_and_empty_batches():
    op = lw.Nudft((uniform(9, 2) * 4).astype(np.float32), (4, 4))
    x = np.arange(32).reshape(4, 8)[:, ::-2]
    assert np.array_equal(op.forward(x), op.forward(x.astype(np.complex128)))
    assert op.forward(x.astype(np.float16)).dtype == np.complex64
    assert op.adjoint(np.zeros((0, 9))).shape == (0, 4, 4)
    assert np.isnan(op.adjoint(np.full(9, np.nan))).all()


@pytest.mark.parametrize("package", ["torch", "cupy", "jax.numpy"])
def test_other_libraries_get_their_own_arrays_back(package):
    module = pytest.importorskip(package)
    traj, times = (uniform(30, 2) * 8).astype(np.float32), uniform(30).astype(np.float32)
    x = noise(8, 8).astype(np.complex64)
    op = lw.Nudft(module.asarray(traj), (8, 8), field_map=3.0, times=module.asarray(times))
    found = op.forward(module.asarray(x))
    assert type(found) is type(module.asarray(x))
    expected = lw.Nudft(traj, (8, 8), device="cpu").forward(x) * np.exp(-3j * times)
    assert error(np.array(found.tolist()), expected) < 1e-6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"times": np.zeros(9)}, "only times was given"),
        ({"times": np.zeros(9), "field_map": np.zeros((4, 4), complex)}, "field_map is complex"),
        ({"basis": np.ones(8)}, "basis has shape 8"),
        ({"basis": np.full(9, np.nan)}, "basis is not finite"),
        ({"positions": np.zeros((4, 4, 3))}, "positions has shape"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        lw.Nudft(uniform(9, 2), (4, 4), **arguments)


def test_a_signal_stops_a_long_sum():
    def interrupt(*_):
        raise KeyboardInterrupt

    op = lw.Nudft(uniform(3_000_000, 3), (128, 128, 128), device="cpu", threads=1)
    y = np.ones(op.sample_shape, np.complex64)
    previous, start = signal.signal(signal.SIGALRM, interrupt), time.monotonic()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            op.adjoint(y)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 30, "the signal was seen only once the sum had ended"


@pytest.mark.parametrize("device", DEVICES)
def test_an_exact_reconstruction_solves_the_true_equations(device):
    shape = 9, 12
    traj, maps = (uniform(400, 2) * shape).astype(np.float32), noise(2, *shape).astype(np.complex64)
    kspace = noise(2, 400, seed=1).astype(np.complex64)
    fourier = np.exp(-2j * np.pi * traj @ grid(shape).reshape(-1, 2).T) / np.sqrt(108)
    a = np.concatenate([fourier * coil.ravel() for coil in maps])
    expected = np.linalg.solve(a.conj().T @ a + 5 * np.eye(108), a.conj().T @ kspace.ravel()).reshape(shape)
    fast, exact = (
        lw.mri.reconstruct(kspace, traj, maps=maps, lam=5, iterations=60, exact=exact, device=device).image
        for exact in (False, True)
    )
    assert error(exact, expected) < 2e-6 < error(fast, expected)

    fast, exact = (
        lw.mri.reconstruct(kspace, traj, maps=maps, method="gridding", exact=exact, device=device).image
        for exact in (False, True)
    )
    assert 0 < error(fast, exact) < 1e-4

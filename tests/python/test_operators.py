from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from direct_sums import fourier_matrix, random_complex, random_trajectory, relative_error, sense_matrix
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

SHAPE = (12, 9)
TRAJ = random_trajectory((7, 30), SHAPE)
MATRIX = fourier_matrix(TRAJ, SHAPE)

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
shapes = st.lists(st.integers(4, 13), min_size=2, max_size=3).map(tuple)
seeds = st.integers(0, 2**16)


@pytest.fixture(scope="module")
def op():
    return lw.Nufft(TRAJ, SHAPE)


@seeded
@given(shapes, st.sampled_from([(), (1,), (3,), (2, 2)]), st.sampled_from([1e-2, 1e-3, 1e-4, 1e-5]), seeds)
def test_nufft_matches_the_direct_sum(shape, batch, tol, seed):
    traj = random_trajectory((5, 40), shape, seed)
    matrix = fourier_matrix(traj, shape)
    x, y = random_complex(batch + shape, seed), random_complex((*batch, 5, 40), seed)
    op = lw.Nufft(traj, shape, tol)
    forward, adjoint, normal = op.forward(x), op.adjoint(y), op.normal(x)

    assert (forward.shape, adjoint.shape, normal.shape) == (y.shape, x.shape, x.shape)
    expected = x.reshape(-1, matrix.shape[1]) @ matrix.T
    assert relative_error(forward, expected) < tol
    assert relative_error(adjoint, y.reshape(-1, 200) @ matrix.conj()) < tol
    assert relative_error(normal, expected @ matrix.conj()) < 2 * tol


@seeded
@given(shapes, st.integers(1, 5), seeds)
def test_sense_matches_the_direct_sum(shape, coils, seed):
    traj, maps = random_trajectory((150,), shape, seed), random_complex((coils, *shape), seed)
    matrix = sense_matrix(traj, maps)
    x, y = random_complex(shape, seed + 1), random_complex((coils, 150), seed)
    op = lw.mri.Sense(traj, maps)

    assert (op.image_shape, op.sample_shape) == (shape, (coils, 150))
    assert relative_error(op.forward(x), matrix @ x.ravel()) < 1e-4
    assert relative_error(op.adjoint(y), matrix.conj().T @ y.ravel()) < 1e-4
    assert relative_error(op.normal(x), matrix.conj().T @ (matrix @ x.ravel())) < 2e-4


@seeded
@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, 2, -1, -3])] * 3), st.booleans())
def test_strides_do_not_change_the_result(op, order, steps, writeable):
    x = random_complex((2, *SHAPE))
    room = np.zeros([x.shape[axis] * abs(steps[axis]) for axis in order], np.complex64)
    strided = room.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    strided[...] = x
    strided.flags.writeable = writeable
    assert relative_error(op.forward(strided), op.forward(x)) < 1e-6


def packed_field(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", "c8")])
    records["value"] = x
    return records["value"]


@pytest.mark.parametrize(
    "remake",
    [
        pytest.param(lambda x: x.astype(np.complex128), id="double"),
        pytest.param(lambda x: x.astype(">c8"), id="big-endian"),
        pytest.param(lambda x: x.real, id="real"),
        pytest.param(lambda x: (10 * x.real).astype(np.int16), id="integer"),
        pytest.param(lambda x: np.broadcast_to(x[0], x.shape), id="broadcast"),
        pytest.param(lambda x: x.tolist(), id="list"),
        pytest.param(packed_field, id="unaligned"),
    ],
)
def test_other_arrays_are_converted(op, remake):
    x = remake(random_complex(SHAPE))
    result = op.forward(x)
    assert result.dtype == (np.complex64 if np.asarray(x).dtype.char in "fF" else np.complex128)
    assert result.flags.writeable
    assert relative_error(result, MATRIX @ np.ravel(x)) < 1e-4


@pytest.mark.parametrize(
    ("units", "scale", "fov"),
    [("pixel", 1 / np.array(SHAPE), None), ("radians", 2 * np.pi / np.array(SHAPE), None), ("1/m", 4, 0.25)],
)
def test_trajectory_units(units, scale, fov):
    x = random_complex(SHAPE)
    op = lw.Nufft(TRAJ * scale, SHAPE, traj_units=units, fov=fov)
    assert relative_error(op.forward(x), MATRIX @ x.ravel()) < 1e-4


def test_a_complex_trajectory_is_taken_only_if_it_is_real(op):
    x = random_complex(SHAPE)
    assert relative_error(lw.Nufft(TRAJ + 0j, SHAPE).forward(x), op.forward(x)) < 1e-6
    with pytest.raises(ValueError, match="traj has an imaginary part"):
        lw.Nufft(TRAJ[..., 0] + 1j * TRAJ[..., 1], SHAPE)


@pytest.mark.parametrize(("dtype", "tol", "bound"), [("complex128", 1e-12, 1e-12), ("complex64", 1e-9, 1e-7)])
def test_tolerances_past_single_precision_are_met(dtype, tol, bound):
    x = random_complex(SHAPE).astype(dtype)
    result = lw.Nufft(TRAJ, SHAPE, tol).forward(x)
    assert result.dtype == dtype
    assert relative_error(result, MATRIX @ x.ravel()) < bound


def test_a_long_line_keeps_the_digits_of_its_trajectory():
    length = 200_000
    traj = (np.random.default_rng(1).random((20, 1)) - 0.5) * length
    x = random_complex((length,)).astype(np.complex64)
    expected = np.exp(-2j * np.pi * traj * (np.arange(length) - length // 2) / length) @ x / np.sqrt(length)
    assert relative_error(lw.Nufft(traj, (length,)).forward(x), expected) < 1e-4


def test_a_plan_does_not_borrow_its_trajectory():
    traj, x = TRAJ.copy(), random_complex(SHAPE)
    op = lw.Nufft(traj, SHAPE)
    traj[...] = 0
    assert relative_error(op.normal(x), MATRIX.conj().T @ (MATRIX @ x.ravel())) < 2e-4


def test_density_compensation_adds_up_to_the_sampled_area():
    weights = lw.Nufft(lw.mri.simulate((64, 64), coils=1).traj, (64, 64)).density_compensation()
    assert (weights.dtype, weights.shape) == (np.float32, (101, 128))
    assert weights.sum() == pytest.approx(np.pi * 32**2, rel=0.15)


def test_threads_share_a_plan():
    op = lw.Nufft(TRAJ, SHAPE)
    images = random_complex((16, *SHAPE))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(op.normal, images))
    assert relative_error(results, images.reshape(16, -1) @ MATRIX.T @ MATRIX.conj()) < 2e-4


def test_bad_arguments_are_named(op):
    with pytest.raises(ValueError, match=r"x has shape \(9, 12\); expected it to end in \(12, 9\)"):
        op.forward(np.zeros((9, 12)))
    with pytest.raises(ValueError, match="y has dtype <U1"):
        op.adjoint(np.full((7, 30), "a"))
    with pytest.raises(ValueError, match="shape is 12"):
        lw.Nufft(TRAJ, 12)
    with pytest.raises(ValueError, match="threads is -1"):
        lw.Nufft(TRAJ, SHAPE, threads=-1)
    with pytest.raises(ValueError, match="traj"):
        lw.Nufft(np.full((5, 2), np.nan), SHAPE)

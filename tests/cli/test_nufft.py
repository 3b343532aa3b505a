import shlex

import numpy as np
import pytest
from command_line import direct_sum, noise, read_cfl, refusal, relative_error, run, table, write_cfl

SHAPE = 10, 13


def make_trajectory(shape=SHAPE, samples=(6, 30)):
    trajectory = np.random.default_rng(2).uniform(-0.5, 0.5, (*samples, len(shape))) * shape
    np.save("t", trajectory)
    return trajectory


def matrix(trajectory, shape):
    """(*samples, voxel)"""
    return np.moveaxis(direct_sum(np.eye(np.prod(shape)).reshape(-1, *shape), trajectory), 0, -1)


def nufft(line):
    return table(run("nufft", *shlex.split(line)).stderr)


@pytest.mark.parametrize("shape", [(37,), SHAPE, (8, 9, 7)])
@pytest.mark.parametrize(
    ("options", "dtype", "bound"),
    [
        ("", np.complex64, 1e-4),
        ("--tol 1e-11", np.complex128, 1e-11),
        ("--exact", np.complex64, 1e-6),
        ("--exact", np.complex128, 1e-13),
    ],
)
def test_every_operation_matches_the_sum(shape, options, dtype, bound):
    a = matrix(make_trajectory(shape), shape).reshape(180, -1)
    x, y = noise(2, 3, *shape).astype(dtype), noise(2, 6, 30).astype(dtype)
    np.save("x", x)
    np.save("y", y)
    forward = x.reshape(6, -1) @ a.T
    for operation, expected in [
        ("forward x.npy", forward.reshape(2, 3, 6, 30)),
        ("normal x.npy", (forward @ a.conj()).reshape(x.shape)),
        (
            f"adjoint y.npy --size {'x'.join(map(str, shape))}",
            (y.reshape(2, -1) @ a.conj()).reshape(2, *shape),
        ),
    ]:
        nufft(f"{operation} -t t.npy -o out.npy {options}")
        assert np.load("out.npy").dtype == dtype
        assert relative_error(np.load("out.npy"), expected) < bound


def test_cfl_files_keep_barts_layout_and_their_frames():
    trajectory = make_trajectory()
    write_cfl("t", np.concatenate([trajectory.T, np.zeros((1, 30, 6))]))
    x = noise(*SHAPE, 1, 3, 1, 2)
    write_cfl("x", x)
    a = matrix(trajectory, SHAPE)
    nufft("forward x.cfl -t t.cfl -o y.cfl --exact")
    y = np.einsum("srn,ncf->rscf", a, x.reshape(-1, 3, 2))
    assert relative_error(read_cfl("y"), y.reshape(1, 30, 6, 3, 1, 2)) < 1e-5
    assert nufft("adjoint y.cfl -t t.cfl --size 10x13 -o back.cfl")["batch"] == "6"
    assert relative_error(read_cfl("back"), np.einsum("srn,rscf->ncf", a.conj(), y).reshape(x.shape)) < 1e-4


def test_one_image_goes_between_formats():
    trajectory = make_trajectory()
    np.save("x", noise(*SHAPE))
    nufft("forward x.npy -t t.npy -o y.cfl -o y.npy")
    assert relative_error(np.load("y.npy"), direct_sum(noise(1, *SHAPE), trajectory)[0]) < 1e-4
    assert np.array_equal(read_cfl("y"), np.load("y.npy").T[None])


@pytest.mark.parametrize(
    ("options", "per_cycle"),
    [("pixel", 1 / np.array(SHAPE)), ("radians", 2 * np.pi / np.array(SHAPE)), ("1/m --fov 0.2x0.5", [5, 2])],
)
def test_units_and_a_chosen_precision(options, per_cycle):
    trajectory = make_trajectory()
    np.save("t", trajectory * per_cycle)
    np.save("x", noise(1, *SHAPE))
    nufft(f"forward x.npy -t t.npy -o y.npy --tol 1e-9 --precision double --traj-units {options}")
    assert relative_error(np.load("y.npy"), direct_sum(noise(1, *SHAPE), trajectory)) < 1e-9


def test_density_is_the_area_around_each_sample_at_the_inferred_size():
    half_steps = np.arange(-16, 16) / 2
    np.save("t", np.stack(np.meshgrid(half_steps, half_steps, indexing="ij"), -1))
    assert nufft("density -t t.npy -o w.npy")["image"] == "16 x 16"
    assert np.load("w.npy").shape == (32, 32)
    assert np.allclose(np.load("w.npy")[8:-8, 8:-8], 0.25, rtol=0.02)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("inverse x.npy -t t.npy", 2, "expected forward, adjoint"),
        ("forward -t t.npy", 2, "INPUT is required"),
        ("forward x.npy", 2, "--trajectory is required"),
        ("density x.npy -t t.npy", 2, "no INPUT"),
        ("forward x.npy -t t.npy --exact --tol 1e-3", 2, "no --tol"),
        ("forward x.npy -t t.npy --precision half", 2, "double"),
        ("forward x.npy -t t.npy --tol 1e-9", 1, "single precision"),
        ("forward x.npy -t t.npy --size 12", 1, "holds images of 10 x 13"),
        ("adjoint x.npy -t t.npy", 1, "does not match the 6 x 30 samples"),
        ("forward x.npy -t small.npy", 1, "--traj-units"),
        ("forward x.npy -t nan.npy --exact", 1, "not finite"),
    ],
)
def test_bad_input_is_refused(line, status, cause):
    trajectory = make_trajectory()
    np.save("small", trajectory / SHAPE)
    np.save("nan", trajectory * np.nan)
    np.save("x", noise(*SHAPE))
    assert cause in refusal("nufft", *shlex.split(line), "-o", "out.npy", status=status)

"""Plans, matrices and results go to another process and work there, as under Dask."""

import copy
import dataclasses
import functools
import multiprocessing
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from direct_sums import random_complex, random_trajectory

import lanewise as lw

SHAPE = (12, 9)
TRAJ = random_trajectory((7, 30), SHAPE)
IMAGE = random_complex(SHAPE)
SPARSE = scipy.sparse.diags([-1.0, 4.0, -1.0], [-1, 0, 1], (12, 12), format="csr")
PATIENCE = 120


@pytest.fixture(scope="module", params=["spawn", "fork"])
def elsewhere(request):
    """Calls a function in another process, which starts after this one has run threads."""
    lw.mri.simulate((64, 64), threads=2, device="cpu")
    if request.param == "fork" and len(lw.devices()) > 1:
        pytest.skip("CUDA does not survive fork")
    with multiprocessing.get_context(request.param).Pool(1) as pool:
        yield lambda function, *arguments: pool.apply_async(function, arguments).get(PATIENCE)


def assert_same(found, expected):
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, lw.orbits.Ensemble):
        for name in ("mass", "pos", "vel", "time"):
            assert_same(getattr(found, name), getattr(expected, name))
    else:
        np.testing.assert_equal(found, expected)


# Each differs from the defaults in every argument that changes its result.
PLANS = {
    "Nufft": lambda: lw.Nufft(TRAJ * 5, SHAPE, 1e-9, traj_units="1/m", fov=(0.2, 0.1), device="cpu").forward,
    "Nudft": lambda: (
        lw.Nudft(
            TRAJ * 5,
            SHAPE,
            basis=random_complex((30,)),
            positions=random_trajectory(SHAPE, (1, 1)) / 5,
            field_map=100 * IMAGE.real,
            times=np.linspace(0, 0.01, 30),
            traj_units="1/m",
            device="cpu",
        ).forward
    ),
    "Sense": lambda: (
        lw.mri.Sense(
            TRAJ / 12, random_complex((3, *SHAPE)), 1e-2, traj_units="pixel", device="cpu", threads=2
        ).normal
    ),
    "Plan": lambda: lw.fft.Plan(SHAPE, "complex128", axes=[0], norm="ortho", workers=2).inverse,
    "Convolver": lambda: lw.fft.Convolver(random_complex((3, 1)), "same", 0, device="cpu"),
    "dense": lambda: lw.linalg.Matrix(SPARSE.toarray()).__matmul__,
    "sparse": lambda: lw.linalg.Matrix(SPARSE).__matmul__,
    "operator": lambda: lw.linalg.Matrix(scipy.sparse.linalg.aslinearoperator(SPARSE)).__matmul__,
}


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_that_has_been_used_gives_the_same_elsewhere(elsewhere, name):
    method = PLANS[name]()
    expected = method(IMAGE)
    assert_same(elsewhere(method, IMAGE), expected)
    assert_same(copy.deepcopy(method)(IMAGE), expected)


@pytest.mark.parametrize("kind", [lw.Nufft, lw.Nudft])
def test_a_pickle_holds_the_trajectory_as_it_was_given(kind):
    traj = TRAJ.copy()
    plan = kind(traj, SHAPE, device="cpu")
    traj *= 0.5
    assert_same(pickle.loads(pickle.dumps(plan)).forward(IMAGE), plan.forward(IMAGE))


def test_a_copy_sends_its_gradient_to_the_copy_of_a_learned_trajectory():
    torch = pytest.importorskip("torch")
    traj = torch.tensor(TRAJ, requires_grad=True)
    other_traj, other = copy.deepcopy((traj, lw.Nufft(traj, SHAPE)))
    other.forward(torch.tensor(IMAGE)).abs().sum().backward()
    assert traj.grad is None
    assert other_traj.grad.abs().max() > 0


@pytest.mark.parametrize("b", [np.ones(12), np.eye(12, 3)], ids=["one", "several"])
def test_a_solution_comes_back(elsewhere, b):
    found, expected = elsewhere(lw.linalg.cg, SPARSE, b), lw.linalg.cg(SPARSE, b)
    for name in ("x", "converged", "status", "iterations", "residual", "row", "message", "history"):
        assert_same(getattr(found, name), getattr(expected, name))


def test_a_matrix_from_a_file_is_solved_elsewhere(elsewhere, tmp_path):
    (tmp_path / "A.mtx").write_text(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 3\n"
    )
    matrix = lw.linalg.read_matrix(tmp_path / "A.mtx")
    np.testing.assert_allclose(matrix @ np.array([1.0, 2.0]), [4, 7])
    solution = elsewhere(lw.linalg.cg, matrix, np.array([4.0, 7.0]))
    assert solution.status is lw.linalg.Status.converged
    np.testing.assert_allclose(solution.x, [1, 2])
    assert_same(elsewhere(operator.methodcaller("toarray"), matrix), np.array([[2.0, 1], [1, 3]]))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lw.mri.simulate, [(32, 32)]),
        (lw.mri.compress, [random_complex((4, 50))]),
        (lw.find_root, ["x^2 - 2", 0, [2.0, 3.0]]),
        (lw.find_all_roots, ["sin(x)", 1, 10]),
        (lw.alignment, ["HEAGAWGHEE", "PAWHEAE"]),
        (lw.dtw_path, [[0.0, 1, 2], [0.0, 2]]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_result_comes_back(elsewhere, function, arguments):
    assert_same(elsewhere(function, *arguments), function(*arguments))


def test_a_dataset_is_reconstructed_by_a_process_in_another_folder(elsewhere, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scan = lw.mri.simulate((32, 32))
    np.savez("scan.npz", kspace=scan.kspace, traj=scan.traj / 32)
    dataset = lw.io.read_dataset("scan.npz:kspace", "scan.npz:traj", shape=(32, 32), traj_units="pixel")
    reconstruct = functools.partial(lw.mri.reconstruct, device="cpu")
    found, expected = elsewhere(reconstruct, dataset), reconstruct(dataset)
    assert_same(found.image, expected.image)
    assert_same(found.layout.settings, expected.layout.settings)
    assert_same(elsewhere(copy.copy, dataset.frames[0]), dataset.frames[0])


def test_an_ensemble_is_integrated_elsewhere(elsewhere):
    ensemble = lw.orbits.Ensemble.from_elements(
        mass=[1, 1e-3, 1e-3],
        a=[[1, 1.3], [1, 2]],
        e=0.05,
        M=[0, 90],
        inc=90,
        frame="jacobi",
        angles="deg",
        G=2,
    )
    integrate = functools.partial(lw.orbits.integrate, until=50, hill_radii=1, transits=True, device="cpu")
    found, expected = elsewhere(integrate, ensemble), integrate(ensemble)
    assert found.ensemble.G == 2
    assert len(expected.transits) > 0
    assert_same(found, expected)


def test_an_error_comes_back_as_what_it_is(elsewhere, tmp_path):
    with pytest.raises(lw.FileError, match=r"absent\.npy"):
        elsewhere(lw.io.read_array, tmp_path / "absent.npy")
    with pytest.raises(IndexError, match="ax"):
        elsewhere(lw.fft.fft, IMAGE, None, 5)

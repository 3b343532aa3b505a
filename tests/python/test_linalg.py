import csv
import gzip
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from test_array_libraries import device, kind, need_gpu  # noqa: F401

import lanewise as lw
from lanewise.linalg import ConvergenceWarning, Status

DATA = Path(os.environ.get("LANEWISE_DATA", Path(__file__).resolve().parents[3] / "shared/data")) / "matrices"
TABLE = DATA / "reference.csv"
ABSENT = pytest.param(None, marks=pytest.mark.skip(f"{TABLE} is absent; set LANEWISE_DATA"))
REFERENCE = list(csv.DictReader(TABLE.read_text().splitlines())) if TABLE.exists() else [ABSENT]


def positive_definite(*shape, dtype=float, seed=0):
    random = np.random.default_rng(seed)
    size = (*shape, shape[-1])
    root = random.normal(size=size) + (1j * random.normal(size=size) if dtype is complex else 0)
    return root @ root.conj().swapaxes(-1, -2) + 12 * shape[-1] * np.eye(shape[-1])


def quietly(solve, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = solve(*arguments, **options)
    assert [warning.category for warning in caught] == ([] if result.converged else [ConvergenceWarning])
    return result


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: row and row["name"])
def test_the_reference_matrices(row):
    path = DATA / f"{row['name']}.mtx"
    A, expected = lw.linalg.read_matrix(path), scipy.sparse.csr_array(scipy.io.mmread(path))
    np.testing.assert_array_equal(A.toarray(), expected.toarray())
    assert A.nnz == int(row["nonzeros"])
    b = A @ np.ones(A.shape[1])

    def check(result, count, slack):
        assert result.converged
        assert result.iterations == pytest.approx(int(count), rel=slack, abs=1)
        assert np.linalg.norm(b - expected @ result.x) <= 1.001e-8 * np.linalg.norm(b)

    jacobi = quietly(lw.linalg.jacobi, A, b, maxiter=60_000)
    if row["jacobi_iters"].isdigit():
        check(jacobi, row["jacobi_iters"], 1e-4)
    else:
        statuses = {"": Status.zero_diagonal, "diverges": Status.diverged, ">200000": Status.iteration_limit}
        assert jacobi.status is statuses[row["jacobi_iters"]]
        assert jacobi.iterations < 500 or jacobi.status is Status.iteration_limit
    if row["cg_iters"]:
        check(lw.linalg.cg(A, b), row["pcg_iters"], 0.05)
        check(lw.linalg.cg(A, b, precondition=False), row["cg_iters"], 0.25)
    elif abs(expected - expected.T).max() > 0:
        assert quietly(lw.linalg.cg, A, b).status is Status.not_symmetric


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 1500), st.integers(1, 1500), st.integers(0, 40), st.integers(0, 3000), st.booleans())
def test_products_agree_with_scipy(rows, columns, diagonals, scattered, tidy):
    random = np.random.default_rng(rows)
    i = np.tile(np.arange(rows), diagonals)
    j = i + np.repeat(random.integers(-40, 40, diagonals), rows)
    i = np.r_[i, random.integers(0, rows, scattered) // random.choice([1, 100])]
    j = np.r_[j, random.integers(0, columns, scattered)]
    kept = np.flatnonzero((j >= 0) & (j < columns))
    kept = kept[np.argsort(i[kept], kind="stable")]
    values = random.integers(-3, 4, kept.size) if rows % 2 else np.ones(kept.size)
    A = scipy.sparse.csr_array(
        (values, j[kept], np.searchsorted(i[kept], np.arange(rows + 1))), (rows, columns)
    )
    if tidy:
        A.sum_duplicates()
    x = random.integers(-9, 9, (columns, 2)).astype(float)
    for place in [info.device for info in lw.devices()]:
        np.testing.assert_array_equal(lw.linalg.Matrix(A, device=place) @ x, A @ x)


@pytest.mark.parametrize("offset", [-32769, -32768, 32767, 32768])
def test_columns_at_the_reach_of_16_bits(offset, device):  # noqa: F811
    n, row = 80_000, 40 * 1024
    A = scipy.sparse.csr_array(([2.0, 3.0], ([row, row + 5], [row + offset, row])), (n, n))
    x = np.arange(float(n))
    np.testing.assert_array_equal(lw.linalg.Matrix(A, device=device) @ x, A @ x)


@pytest.mark.parametrize("solve", [lw.linalg.cg, lw.linalg.jacobi])
@pytest.mark.parametrize(
    ("shape", "k"), [((70,), ()), ((70,), (3,)), ((9,), (20,)), ((2, 3, 9), ()), ((4, 9), (2,))]
)
def test_shapes_strides_and_guesses(solve, shape, k, device):  # noqa: F811
    A = positive_definite(*shape, dtype=complex).swapaxes(-1, -2)
    x = np.random.default_rng(1).normal(size=(*shape, *k))
    b = (A @ x if k else (A @ x[..., None])[..., 0]).copy(order="F")
    result = solve(A, b, device=device)
    np.testing.assert_allclose(result.x, x, atol=1e-6)
    assert np.shape(result.iterations) == (*shape[:-1], *k)
    assert np.all(result.converged)
    assert np.all(solve(A, b, x, device=device).iterations == 0)
    np.testing.assert_allclose(solve(A, b, 5 * x + 1, device=device).x, x, atol=1e-6)
    assert not solve(A, 0 * b, x, device=device).x.any()


@pytest.mark.parametrize(
    ("matrix", "vector", "expected"),
    [("f", "f", "f"), ("f", "d", "d"), ("i", "f", "d"), ("f", "F", "F"), ("F", "d", "D")],
)
def test_the_precision_follows_the_data(matrix, vector, expected):
    result = lw.linalg.cg(
        scipy.sparse.coo_array(np.array([[4, 1], [1, 3]], matrix)), np.array([6, 7], vector)
    )
    assert result.x.dtype == expected
    np.testing.assert_allclose(result.x, [1, 2], rtol=1e-5)


def test_a_drifting_residual_is_no_success():
    A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(2000, 2000), dtype=np.float32)
    b = np.random.default_rng(0).random(2000, np.float32)
    result = quietly(lw.linalg.cg, A, b)
    assert result.status is Status.stagnated
    assert result.history.min() < 2e-5 < result.residual
    assert result.residual == pytest.approx(
        np.linalg.norm(b - A @ result.x.astype(float)) / np.linalg.norm(b), 0.5
    )


def test_operators(device):  # noqa: F811
    A, x = positive_definite(50), np.arange(50.0)
    b = A @ x

    def overwrites_its_argument(v):
        v[:] = A @ v
        return v

    for form in (scipy.sparse.linalg.aslinearoperator(A), overwrites_its_argument):
        np.testing.assert_allclose(lw.linalg.cg(form, b, device=device).x, x, atol=1e-5)
        sweeps = lw.linalg.jacobi(form, b, diagonal=A.diagonal(), device=device)
        np.testing.assert_allclose(sweeps.x, lw.linalg.jacobi(A, b).x, atol=1e-12)
    assert lw.linalg.cg(A, b, precondition=lambda r: np.linalg.solve(A, r), device=device).iterations == 1
    with pytest.raises(ValueError, match="preconditioner is not positive definite"):
        lw.linalg.cg(A, b, precondition=lambda r: -r, device=device)
    A[7, 20] += 1
    assert quietly(lw.linalg.cg, lambda v: A @ v, b, device=device).row in (7, 20)
    assert quietly(lw.linalg.cg, lambda v: v * np.nan, b, device=device).status is Status.not_finite
    with pytest.raises(ZeroDivisionError):
        lw.linalg.cg(lambda v: 1 / 0, b, device=device)


def test_other_libraries(kind, device):  # noqa: F811
    A = positive_definite(3, 20).astype(np.float32)
    b = kind.make(A.sum(-1))
    matrices = kind.make(A)
    for matrix, vector in [
        (matrices, b),
        (scipy.sparse.csr_array(A[0]), b[0]),
        (lambda v: (matrices[0] * v).sum(1), b[0]),
    ]:
        result = lw.linalg.cg(matrix, vector, device=device)
        np.testing.assert_allclose(kind.check(result.x, vector), 1, atol=1e-3)


@pytest.mark.parametrize("name", ["cupyx.scipy.sparse", "torch"])
def test_sparse_matrices_on_a_gpu(name):
    need_gpu()
    module, A = pytest.importorskip(name), scipy.sparse.csr_matrix(positive_definite(40))
    matrix = module.tensor(A.toarray()).cuda().to_sparse() if name == "torch" else module.csc_matrix(A)
    np.testing.assert_allclose(lw.linalg.cg(matrix, A @ np.ones(40)).x, 1, atol=1e-6)


def test_a_batch_names_its_first_failure():
    A = positive_definite(5, 6)
    A[3, 4, 4] = 0
    with pytest.warns(ConvergenceWarning, match=r"1 of 5 systems failed; in system \[3\], row 4 has a zero"):
        result = lw.linalg.cg(A, np.ones((5, 6)))
    assert list(pickle.loads(pickle.dumps(result)).status) == [0, 0, 0, Status.zero_diagonal, 0]


def test_progress_can_cancel():
    def interrupt(stage, done, total):
        if done > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lw.linalg.jacobi(np.ones((2, 2)), [1, 0], maxiter=10**30, progress=interrupt)


def damaged(**changes):
    A = scipy.sparse.csr_array(np.eye(3))
    for name, value in changes.items():
        getattr(A, name)[1] = value
    return A


@pytest.mark.parametrize(
    ("A", "b", "options", "cause"),
    [
        (np.ones((3, 2)), np.ones(3), {}, "expected a square one"),
        (np.ones(3), np.ones(3), {}, "expected two axes"),
        (np.eye(3), np.ones(4), {}, "b has shape 4"),
        (np.eye(3), "abc", {}, "b has dtype"),
        (np.eye(3), np.ones(3), {"x0": np.ones(2)}, "x0 has shape 2"),
        (np.eye(3), np.ones(3), {"x0": [0, np.inf, 0]}, r"x0\[1\] is inf"),
        (np.eye(3), [[1, 1], [1, 1], [np.nan, 1]], {}, r"b\[2, 0\] is nan"),
        (np.eye(3), np.ones(3), {"rtol": -1}, "tolerance is -1"),
        (np.eye(3), np.ones(3), {"maxiter": 2.5}, "maxiter is 2.5"),
        (np.eye(3), np.ones(3), {"weight": 0}, "weight is 0"),
        (damaged(indices=3), np.ones(3), {}, "row 1 of the matrix has column 3"),
        (damaged(indptr=9), np.ones(3), {}, "row 0 of the matrix ends at entry 9"),
        (lambda v: v, np.ones(3), {}, "needs the operator's diagonal"),
        (lambda v: v[1:], np.ones(3), {"diagonal": np.ones(3)}, r"returned shape \(2,\)"),
        (lambda v: 1j * v, np.ones(3), {"diagonal": np.ones(3)}, "make b complex"),
    ],
)
def test_bad_input_is_named(A, b, options, cause):
    with pytest.raises(ValueError, match=cause):
        lw.linalg.jacobi(A, b, **options)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("dtype", [int, float, complex])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_every_matrix_market_variant(tmp_path, sparse, dtype, symmetry):
    real, imaginary = np.random.default_rng(2).integers(-2, 3, (2, 6, 6))
    A = (real + 1j * imaginary if dtype is complex else real).astype(dtype)
    A = {"general": A[:4], "symmetric": A + A.T, "skew-symmetric": A - A.T, "hermitian": A + A.T.conj()}[
        symmetry
    ]
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.coo_array(A) if sparse else A, symmetry=symmetry)
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress((tmp_path / "a.mtx").read_bytes()))
    for name in ("a.mtx", "a.mtx.gz"):
        np.testing.assert_array_equal(lw.linalg.read_matrix(tmp_path / name) @ np.eye(6), A)


HEADER = "%%MatrixMarket matrix coordinate real "


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.MTX",
            "\ufeff"
            + HEADER.upper()
            + "SYMMETRIC\r\n%\r\n\r\n 2\t2 4\r\n2 2 1D0\r\n1 2 +1\r\n1 1 4\r\n% c\r\n2 2 2.",
        ),
        ("a.csv", "4,1\n1,3\n"),
        ("a.csv", "Stiffness\n\nu;v\n4,0;1\n1;3\n"),
        ("a.csv", ",0,1\n0,4.0,1.0\n1,1.0,3.0\n"),
        ("a.csv", "node,u,v,remarks\nu,4,1,fixed\nv,1,3,\n"),
        ("a.csv", "index0,index1,value\n0,0,4\n0,1,1\n1,0,1\n1,1,3\n"),
        ("a.txt", "4.0e+00 1.0e+00\n1.0e+00 3.0e+00\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    np.testing.assert_array_equal(lw.linalg.read_matrix(tmp_path / name).toarray(), [[4, 1], [1, 3]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1: found nothing more; expected a header"),
        (HEADER + "upper\n", "line 1: found 'upper'"),
        (HEADER + "general\n2 2 2\n1 1 1\n", "found 1 entries; expected 2"),
        (HEADER + "general\n2 2 1\n1 1 1\n2 2 1\n", "line 4: found '2'; expected no more than 1"),
        (HEADER + "general\n2 2 1\n0 1 1\n", "line 3: found '0'; expected a row from 1 to 2"),
        (HEADER + "general\n2 2 1\n1 1 nan\n", "line 3: found 'nan'"),
        (HEADER + "general\n2 2 1\n1 1 1 2\n", "line 3: found '2'; expected the line to end"),
        (HEADER + "general\n2 2 99999999999\n", "line 2: announces 99999999999 entries"),
        (HEADER + "symmetric\n2 3 0\n", "needs it square"),
        (HEADER + "symmetric\n2 2 2\n1 2 1\n2 1 1\n", r"lists both \(2, 1\) and \(1, 2\)"),
        (HEADER + "skew-symmetric\n2 2 1\n1 1 1\n", "line 3: found a diagonal entry"),
    ],
)
def test_damaged_files_are_named(tmp_path, text, cause):
    (tmp_path / "a.mtx").write_text(text)
    with pytest.raises(lw.FileError, match=cause):
        lw.linalg.read_matrix(tmp_path / "a.mtx")


def test_small_products_follow_the_vector():
    A = np.arange(12, dtype="float32").reshape(3, 4)
    matrix = lw.linalg.Matrix(A)
    for dtype in ("float32", "float32", "complex128", "complex128", "float32", "int64"):
        x = np.arange(8).astype(dtype)[::-2]
        np.testing.assert_array_equal(matrix @ x, A @ x, strict=True)
    with pytest.raises(ValueError, match="shape"):
        matrix @ np.ones(3)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("b", [[1.0, 0, 0], [[1.0, 2], [0, 0], [0, 0]]])
def test_a_row_in_larger_units_is_no_divergence(form, b):
    A = np.array([[4.0, 1, 1], [1, 4, 1], [1, 1, 4]])
    scaled = form(A * [[1], [1e12], [1]])
    r = lw.linalg.jacobi(scaled, b, step_tol=1e-12)
    assert np.all(r.converged)
    np.testing.assert_allclose(r.x, np.linalg.solve(A, b), rtol=1e-9)


def test_a_matrix_from_a_file_can_be_wrapped_and_given_to_scipy(tmp_path):
    A, b = positive_definite(5), np.arange(5.0)
    np.save(tmp_path / "dense.npy", A)
    scipy.io.mmwrite(tmp_path / "sparse.mtx", scipy.sparse.coo_array(A))
    for name in "dense.npy", "sparse.mtx":
        stored = lw.linalg.read_matrix(tmp_path / name)
        np.testing.assert_allclose(
            A @ lw.linalg.jacobi(lw.linalg.Matrix(stored), b, weight=0.3).x, b, atol=1e-6
        )
        np.testing.assert_allclose(A @ scipy.sparse.linalg.cg(stored, b, rtol=1e-10)[0], b, atol=1e-6)


def test_masked_elements_are_refused():
    with pytest.raises(ValueError, match="b has masked elements"):
        lw.linalg.cg(np.eye(2), np.ma.masked_equal([1, 2], 2))


def test_a_batch_can_be_cancelled_within_a_system():
    calls = []

    def cancel(*progress):
        calls.append(progress)
        if len(calls) == 2:
            raise KeyboardInterrupt

    oscillating = np.ones((3, 2, 2))
    with pytest.raises(KeyboardInterrupt):
        lw.linalg.jacobi(oscillating, np.ones((3, 2)), maxiter=10**6, progress=cancel, device="cpu")
    assert calls == [("solving", 0, 3)] * 2

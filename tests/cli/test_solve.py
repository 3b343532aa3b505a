import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from command_line import refusal, run, table

A = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
X = np.random.default_rng(0).normal(size=(30, 2))


@pytest.fixture(autouse=True)
def _matrix(_in_empty_folder):
    scipy.io.mmwrite("a.mtx", A)


def test_without_b_the_solution_is_ones():
    result = run("solve", "a.mtx", "--plot", "h.svg", "--history", "h.csv")
    np.testing.assert_allclose(
        np.loadtxt(result.stdout.splitlines(), delimiter=",", skiprows=1)[:, 1], 1, 1e-7
    )
    summary, history = table(result.stderr), np.loadtxt("h.csv", delimiter=",", skiprows=1)
    assert (summary["status"], int(summary["iterations"])) == ("converged", len(history))
    assert float(summary["residual"]) == pytest.approx(history[-1, 2], rel=0.01, abs=0)
    assert "relative residual" in Path("h.svg").read_text()


@pytest.mark.parametrize("method", ["cg", "jacobi"])
@pytest.mark.parametrize("name", ["x.mtx", "x.csv", "x.npy"])
def test_what_is_written_reads_back_as_a_start(method, name):
    np.save("b.npy", A @ X * (1 + 2j))
    run("solve", "a.mtx", "b.npy", "--method", method, "-o", name, "-o", "y.mtx")
    np.testing.assert_allclose(scipy.io.mmread("y.mtx"), X * (1 + 2j), atol=1e-6)
    assert table(run("solve", "a.mtx", "b.npy", "--x0", name).stderr)["iterations"] == "0"


@pytest.mark.parametrize("shape", [(30, 1), (1, 30)])
def test_tables_and_a_vector_either_way_round(shape):
    np.savetxt("a.csv", A.toarray(), delimiter=",", fmt="%d")
    np.savetxt("b.csv", (A @ X[:, 0]).reshape(shape), delimiter=";")
    run("solve", "a.csv", "b.csv", "-o", "x.npy")
    np.testing.assert_allclose(np.load("x.npy"), X[:, 0], atol=1e-6)


def test_a_batch_keeps_its_precision():
    np.save("a.npy", np.stack([A.toarray(), 2 * A.toarray()]).astype(np.float32))
    np.save("b.npy", (A @ X).T.astype(np.float32))
    run("solve", "a.npy", "b.npy", "-o", "x.npy")
    assert np.load("x.npy").dtype == np.float32
    np.testing.assert_allclose(np.load("x.npy"), X.T / [[1], [2]], atol=1e-3)


def test_the_last_iterate_is_written_only_if_it_is_on_its_way():
    assert "did not converge" in run("solve", "a.mtx", "--iterations", 2, "-o", "x.npy", status=1).stderr
    assert Path("x.npy").exists()
    assert "diverged" in refusal("solve", "a.mtx", "--method", "jacobi", "--weight", 2, "-o", "y.npy")
    np.save("z.npy", np.diag([1, 0, 1]))
    assert "row 2 has a zero on the diagonal" in refusal("solve", "z.npy", "-q", "-o", "y.npy")


def test_bad_input_and_usage():
    np.save("wide.npy", np.ones((2, 3)))
    Path("cut.mtx.gz").write_bytes(gzip.compress(Path("a.mtx").read_bytes())[:-6])
    assert "expected a square matrix" in refusal("solve", "wide.npy")
    assert "b has shape 2 x 3" in refusal("solve", "a.mtx", "wide.npy")
    assert "would overwrite" in refusal("solve", "a.mtx", "-o", "a.mtx")
    assert "cut.mtx.gz: unexpected end of file" in refusal("solve", "cut.mtx.gz")
    assert "--method jacobi" in refusal("solve", "a.mtx", "--weight", 0.5, status=2)
    assert "expected cg or jacobi" in refusal("solve", "a.mtx", "--method", "lu", status=2)
    assert ".npy, .mtx or .csv" in refusal("solve", "a.mtx", "-o", "x.png", status=2)

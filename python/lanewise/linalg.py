"""Linear systems, by conjugate gradients and Jacobi's method.

`A` is anything that `Matrix` takes, or a `Matrix`. `b` has shape (*batch, n), or (*batch, n, k) for k
right-hand sides. The work is complex if either is, and in double precision if either is or holds whole
numbers.
"""

from __future__ import annotations

import enum
import functools
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._call import Call, Progress, parse_device, require_numbers
from ._libraries import NUMPY, Array, library_of
from ._matrix import Matrix, StoredMatrix, accept, read_matrix

if TYPE_CHECKING:
    from ._core import SolveReport, _SolveOptions

__all__ = [
    "ConvergenceWarning",
    "Matrix",
    "Solution",
    "Status",
    "StoredMatrix",
    "cg",
    "jacobi",
    "read_matrix",
]


class Status(enum.IntEnum):
    """Why a solve stopped."""

    converged = 0
    iteration_limit = 1
    stagnated = 2
    diverged = 3
    not_symmetric = 4
    indefinite = 5
    zero_diagonal = 6
    not_finite = 7

    def __str__(self) -> str:
        return self.name


class ConvergenceWarning(RuntimeWarning):
    """A system was not solved to its tolerance."""


class _Details(NamedTuple):
    status: Any
    iterations: Any
    residual: Any
    row: Any
    message: str
    history: Any


class Solution:
    """For several systems, the fields from `converged` to `row` are NumPy arrays of shape (*batch, k).

    Attributes:
        x: Like `b`. Without convergence it is the last iterate.
    """

    def __init__(self, x: Array, report: SolveReport, shape: tuple[int, ...]) -> None:
        self.x = x
        self._report: SolveReport | None = report
        self._shape = shape

    # A batch's outcomes stay on its GPU until they are asked for.
    @functools.cached_property
    def _details(self) -> _Details:
        report = self._report
        assert report is not None
        fields = [NUMPY.adopt(values).reshape(self._shape) for values in report.fields()]
        histories = [NUMPY.adopt(report.history(system)) for system in range(report.kept_histories())]
        status, iterations, residual, row = fields
        if not self._shape:
            numbers = int(iterations), float(residual), int(row)
            return _Details(Status(int(status)), *numbers, report.explain(0), histories[0])
        message = f"all {status.size} systems converged"
        if not report.converged:
            failed = np.flatnonzero(status)
            place = ", ".join(str(index) for index in np.unravel_index(failed[0], self._shape))
            why = report.explain(int(failed[0]))
            message = f"{failed.size} of {status.size} systems failed; in system [{place}], {why}"
        return _Details(status, iterations, residual, row, message, histories)

    @property
    def converged(self) -> Any:
        """Whether the tolerance was met."""
        if self._shape and self._report is not None and self._report.converged:
            return np.ones(self._shape, bool)
        return self.status == Status.converged

    @property
    def status(self) -> Any:
        """A `Status`, or an array of their numbers."""
        return self._details.status

    @property
    def iterations(self) -> Any:
        """How many were run."""
        return self._details.iterations

    @property
    def residual(self) -> Any:
        """‖b − Ax‖ / ‖b‖, computed afresh from `x`."""
        return self._details.residual

    @property
    def row(self) -> Any:
        """The row at fault, or -1."""
        return self._details.row

    @property
    def message(self) -> str:
        """Why the solve stopped, or the first one that failed."""
        return self._details.message

    @property
    def history(self) -> Any:
        """The residual after each iteration. For several systems a list, which may end at 16."""
        return self._details.history

    def __repr__(self) -> str:
        return f"<Solution: {self.message}>"

    def __getstate__(self) -> dict[str, object]:
        return {"x": self.x, "_report": None, "_shape": self._shape, "_details": self._details}


def _as_limit(maxiter: int | None) -> int | None:
    require_numbers(int, maxiter=maxiter)
    return None if maxiter is None else min(maxiter, 2**62)


def _solve(
    A: Any,
    b: Array,
    x0: Array | None,
    diagonal: Array | None,
    preconditioner: Any,
    options: _SolveOptions,
    device: str,
    threads: int | None,
    progress: Progress | None,
) -> Solution:
    if isinstance(A, Matrix) and diagonal is not None:
        raise ValueError("diagonal is given, but A is a Matrix; give it to Matrix instead")
    matrix = A if isinstance(A, Matrix) else Matrix(A, diagonal=diagonal)
    b = accept(b, "b")
    library = library_of(b)
    guess = None if x0 is None else accept(x0, "x0")
    dtype = matrix._dtype_with(b)
    if guess is not None and library_of(guess).is_complex(guess) and dtype.startswith("float"):
        raise ValueError(f"x0 has dtype {guess.dtype}, but A and b are real")
    prepared = matrix._prepare(b, dtype, parse_device(device), threads)
    inverse = None
    if preconditioner is not None:
        inverse_matrix = preconditioner if isinstance(preconditioner, Matrix) else Matrix(preconditioner)
        if inverse_matrix.dtype.kind == "c" and dtype.startswith("float"):
            raise ValueError("precondition is complex, but A and b are real")
        inverse = inverse_matrix._prepare(b, dtype, prepared.native.device, threads)
    with Call(prepared.native.device, threads, progress) as call:
        source = call.borrow(library, b, dtype)
        start = None if guess is None else call.borrow(library_of(guess), guess, dtype)
        room, target = library.empty(tuple(b.shape), dtype, source[3])
        if inverse is not None:
            inverse.join(call)
        native_inverse = None if inverse is None else inverse.native
        report = prepared.native.solve(source, start, native_inverse, target, options, prepared.join(call))
    batch = 0 if matrix.shape is None else len(matrix.shape) - 2
    solution = Solution(library.finish(room), report, (*b.shape[:batch], *b.shape[batch + 1 :]))
    if not report.converged:
        warnings.warn(solution.message, ConvergenceWarning, stacklevel=3)
    return solution


def cg(
    A: Any,
    b: Array,
    x0: Array | None = None,
    rtol: float | None = None,
    maxiter: int | None = None,
    *,
    precondition: Any = True,
    diagonal: Array | None = None,
    check_symmetry: bool = True,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Solution:
    """Solves Ax = b for a symmetric or Hermitian, positive definite A. Failing to converge warns.

    Args:
        A: The matrix, batch of matrices or operator.
        b: The right-hand sides.
        x0: Where to start; by default zero.
        rtol: On ‖b − Ax‖ / ‖b‖. By default 1e-8, or 1e-5 in single precision.
        maxiter: By default 10n, and at least 1000.
        precondition: True divides by the diagonal where it is known, and False does not. A matrix or operator
            that is about A⁻¹ is used in its place.
        diagonal: An operator's.
        check_symmetry: Whether two products first make sure of it.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds an argument, if any.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
        progress: Called with (stage, done, total) between iterations. It cancels the solve by raising.
    """
    require_numbers(float, rtol=rtol)
    if isinstance(precondition, str):
        raise ValueError(f"precondition is {precondition!r}; expected True, False, a matrix or an operator")
    is_switch = precondition is None or isinstance(precondition, bool | np.bool_)
    options = (
        "cg",
        rtol,
        None,
        _as_limit(maxiter),
        1.0,
        is_switch and bool(precondition),
        bool(check_symmetry),
    )
    return _solve(A, b, x0, diagonal, None if is_switch else precondition, options, device, threads, progress)


def jacobi(
    A: Any,
    b: Array,
    x0: Array | None = None,
    rtol: float | None = None,
    step_tol: float | None = None,
    maxiter: int | None = None,
    *,
    weight: float = 1.0,
    diagonal: Array | None = None,
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Solution:
    """Solves Ax = b by sweeps of x ← x + weight · (b − Ax) / diagonal. Failing to converge warns.

    Args:
        rtol: On ‖b − Ax‖ / ‖b‖. By default 1e-8, or 1e-5 in single precision, or none with a `step_tol`.
        step_tol: Stops when a sweep's Σ|Δx| < n · step_tol. With `rtol` too, whichever comes first.
        maxiter: By default 100,000.
        weight: Below 1, it damps an iteration that would oscillate.

    The other arguments are those of `cg`.
    """
    require_numbers(float, rtol=rtol, step_tol=step_tol, weight=weight)
    options = ("jacobi", rtol, step_tol, _as_limit(maxiter), weight, True, False)
    return _solve(A, b, x0, diagonal, None, options, device, threads, progress)

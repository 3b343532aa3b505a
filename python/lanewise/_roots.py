"""Roots of functions of one variable."""

from __future__ import annotations

import contextlib
import enum
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core
from ._call import Call, Progress, parse_device, require_numbers
from ._libraries import CPU, NUMPY, Array, Dtype, Library, library_of

if TYPE_CHECKING:
    from ._core import View, _Roots, _RootSearch, _SignChanges, _Tolerances

Function: TypeAlias = str | Callable[..., Array]
_PIECES = 65_536
_ITERATIONS = 5000
_MOST_ITERATIONS = 1_000_000
_SINGLE_RANGE = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)


class RootStatus(enum.IntEnum):
    """How the search for one root ended."""

    converged = 0
    no_sign_change = 1
    not_a_number = 2
    pole = 3
    bad_bracket = 4
    max_iterations = 5

    def __str__(self) -> str:
        return self.name


_STATUSES = tuple(RootStatus)


@dataclass(frozen=True)
class Roots:
    """Arrays of the arguments' broadcast shape, or scalars for one problem given as numbers."""

    x: Array
    """NaN unless the status is `converged` or `max_iterations`."""
    converged: Array
    status: Array
    """A `RootStatus`, or an array of their numbers."""
    evaluations: Array
    utilisation: float
    """The share of the lanes' evaluations that were needed."""


@dataclass(frozen=True)
class AllRoots:
    """The sign changes in an interval, as ascending NumPy arrays."""

    x: Array
    poles: Array
    status: RootStatus
    """`converged` if there is a root, and otherwise why not."""
    saw_nan: bool
    """Whether f was NaN at any point, beside which a root cannot be seen."""
    evaluations: int


_parse = functools.lru_cache(256)(_core.Expression)


def _accept(value: Array, name: str) -> Array:
    """A real array. Python's own numbers stay as they are, and take the precision of the arrays."""
    if type(value) in (int, float):
        return float(value)
    library = library_of(value)
    array = library.accept(value, name)
    if library.is_complex(array):
        raise ValueError(f"{name} has dtype {array.dtype}; expected real numbers")
    return array


def _fits_single(number: float) -> bool:
    return number == 0 or not math.isfinite(number) or _SINGLE_RANGE[0] <= abs(number) <= _SINGLE_RANGE[1]


def _as_argument(value: Any) -> Any:
    """A list of numbers becomes an array, since `2 * value` would repeat it."""
    if isinstance(value, list | range) and len(value) > 0:
        with contextlib.suppress(ValueError, TypeError, RuntimeError):
            if (array := np.asarray(value)).dtype.kind in "biufc":
                return array
    return value


def _bind(
    f: Callable[..., Array], args: Sequence[Array], params: Mapping[str, Array]
) -> Callable[[Array], Array]:
    positional = [_as_argument(value) for value in args]
    named = {name: _as_argument(value) for name, value in params.items()}
    return lambda x: f(x, *positional, **named)


class _Operands:
    """The ends and parameters of a batch, and the kind of array that its results take."""

    def __init__(self, named: Sequence[tuple[str, Array]]) -> None:
        self.names = [name for name, _ in named]
        self.values = [_accept(value, name) for name, value in named]
        arrays = [(library_of(value), value) for value in self.values if type(value) is not float]
        double = not arrays or any(library.needs_double(array) for library, array in arrays)
        double = double or not all(_fits_single(value) for value in self.values if type(value) is float)
        self.dtype: Dtype = "float64" if double else "float32"
        self.search: type[_RootSearch] = getattr(_core, f"RootSearch_{self.dtype}")
        places = [(library, library.view(array)[3]) for library, array in arrays if library is not NUMPY]
        on_gpu = [entry for entry in places if entry[1] != CPU]
        self.library, self.place = (on_gpu or places or [(NUMPY, CPU)])[0]

    def borrow(self, call: Call, count: int | None = None) -> list[View]:
        arrays = [
            np.array(value, self.dtype) if type(value) is float else value for value in self.values[:count]
        ]
        return [call.borrow(library_of(array), array, self.dtype) for array in arrays]

    def shape(self) -> tuple[int, ...]:
        shapes = [tuple(getattr(value, "shape", ())) for value in self.values]
        try:
            return np.broadcast_shapes(*shapes)
        except ValueError:
            found = ", ".join(f"{name} {shape}" for name, shape in zip(self.names, shapes, strict=True))
            raise ValueError(f"the shapes are {found}; expected them to broadcast") from None


def _as_roots(library: Library, found: _Roots) -> Roots:
    x, status, evaluations = map(library.adopt, found[:3])
    if library is NUMPY and x.ndim == 0:
        code = status[()]
        return Roots(x[()], code == 0, _STATUSES[code], evaluations[()], found[3])
    return Roots(x, status == 0, status, evaluations, found[3])


def _values_of(f: Callable[[Array], Array], x: Array) -> Array:
    values = _accept(f(x), "the function's result")
    return np.asarray(values) if type(values) is float else values


def _broadcasts_to(shape: tuple[int, ...], wider: tuple[int, ...]) -> bool:
    lengths = zip(reversed(shape), reversed(wider), strict=False)
    return len(shape) <= len(wider) and all(length in (1, other) for length, other in lengths)


def _search(
    f: Callable[[Array], Array],
    operands: _Operands,
    shape: tuple[int, ...],
    tolerances: _Tolerances,
    new_call: Callable[[], Call],
) -> _Roots:
    library = operands.library
    with new_call() as call:
        a, b = operands.borrow(call, 2)
        search = operands.search(a, b, shape, tolerances, call.execution())
    running = first = True
    while running:
        with new_call() as call:
            room, points = library.empty(shape, operands.dtype, operands.place)
            call.order_with(library, operands.place)
            search.points(points, call.execution())
        values = _values_of(f, library.finish(room))
        found = tuple(values.shape)
        # A function may hold arrays of its own, against which x broadcasts.
        if first and found != shape and _broadcasts_to(shape, found):
            return _search(f, operands, found, tolerances, new_call)
        with new_call() as call:
            running = search.advance(
                call.borrow(library_of(values), values, operands.dtype), call.execution()
            )
        first = False
    with new_call() as call:
        return search.result(operands.place, call.execution())


def _multisect(
    f: Function,
    a: Array,
    b: Array,
    params: Mapping[str, Array],
    args: Sequence[Array],
    variable: str,
    pieces: int,
    every: bool,
    call: Call,
) -> AllRoots:
    require_numbers(int, pieces=pieces)
    if not 1 <= pieces <= 2**40:
        raise ValueError(f"pieces is {pieces}; expected 1 to {2**40}")
    named = [("a", a), ("b", b), *(params.items() if isinstance(f, str) else ())]
    numbers = []
    for name, value in named:
        array = _accept(value, name)
        if any(length != 1 for length in getattr(array, "shape", ())):
            raise ValueError(f"{name} has shape {tuple(array.shape)}; multisection expected one number")
        numbers.append(array if type(array) is float else float(array.reshape(())))

    def sample(function: Callable[[Array], Array], points: _core.Exporter) -> Array:
        x = NUMPY.adopt(points)
        values = _values_of(function, x)
        if values.shape != x.shape:
            raise ValueError(
                f"the function's values have shape {values.shape}; expected that of x, {x.shape}"
            )
        return np.ascontiguousarray(values, np.float64)

    found: _SignChanges
    with call:
        if isinstance(f, str):
            views = [call.borrow(NUMPY, np.array(number), "float64") for number in numbers[2:]]
            found = _core.multisect_expression(
                _parse(f, variable),
                numbers[0],
                numbers[1],
                list(params),
                views,
                pieces,
                every,
                call.execution(),
            )
        else:
            sampler = functools.partial(sample, _bind(f, args, params))
            found = _core.multisect_callable(sampler, numbers[0], numbers[1], pieces, every, call.execution())
    return AllRoots(NUMPY.adopt(found[0]), NUMPY.adopt(found[1]), RootStatus(found[2]), *found[3:])


def _check_function(f: object, params: Any, args: Any) -> tuple[dict[str, Array], Sequence[Array]]:
    if not isinstance(f, str) and not callable(f):
        raise ValueError(f"f is {f!r}; expected an expression or a function")
    args = args if isinstance(args, (tuple, list)) else (args,)
    if isinstance(f, str) and len(args) > 0:
        raise ValueError("args is for a function; give an expression's parameters by name, in params")
    if params is None:
        params = {}
    if not hasattr(params, "items") or not all(isinstance(name, str) for name, _ in params.items()):
        raise ValueError(f"params is a {type(params).__name__}; expected a mapping from names to values")
    return dict(params.items()), args


def find_root(
    f: Function,
    a: Array,
    b: Array,
    params: Mapping[str, Array] | None = None,
    xtol: float | None = 0.0,
    *,
    rtol: float | None = 0.0,
    ftol: float | None = 0.0,
    maxiter: int | None = _ITERATIONS,
    args: Sequence[Array] = (),
    method: str = "chandrupatla",
    variable: str = "x",
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Roots:
    """Solves f(x) = 0 between `a` and `b`, for every element of the arguments, which broadcast.

    A problem with no root gets a status and NaN, and does not raise. The work is in single precision if every
    array is, and every number is within its range. Results are of the arguments' library and on their device.

    Args:
        f: An expression, such as "x - e*sin(x) - M", or an elementwise function, which is called as
            `f(x, *args, **params)` with one x for every problem.
        a: One end of each bracket.
        b: The other, at which f has the other sign.
        params: The parameters, by name.
        xtol: A search ends at a bracket no wider than xtol + rtol·|x|; by default, at full precision.
        rtol: It counts as at least the precision's ε.
        ftol: A search also ends where |f| ≤ ftol.
        maxiter: The most evaluations for one problem, beyond the two ends.
        args: A function's further positional arguments.
        method: "chandrupatla", or for one problem "multisection", which finds the leftmost root to the last
            bit or its neighbour in double precision, whatever the signs at the ends.
        variable: The expression's unknown.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds an argument, if any.
        threads: CPU threads. By default OMP_NUM_THREADS, or else all that the process may use.
        progress: Called with (stage, done, total). It cancels the call by raising.
    """
    named, args = _check_function(f, params, args)
    require_numbers(float, xtol=xtol, rtol=rtol, ftol=ftol)
    require_numbers(int, maxiter=maxiter)
    maxiter = _ITERATIONS if maxiter is None else maxiter
    if not 0 <= maxiter <= _MOST_ITERATIONS:
        raise ValueError(f"maxiter is {maxiter}; expected 0 to {_MOST_ITERATIONS}")
    tolerances = float(xtol or 0), float(rtol or 0), float(ftol or 0), int(maxiter)
    where = parse_device(device)
    if method == "multisection":
        found = _multisect(f, a, b, named, args, variable, _PIECES, False, Call(where, threads, progress))
        converged = np.bool_(found.x.size > 0)
        x = found.x[0] if converged else np.float64("nan")
        return Roots(x, converged, found.status, np.int64(found.evaluations), 1.0)
    if method != "chandrupatla":
        raise ValueError(f"method is {method!r}; expected 'chandrupatla' or 'multisection'")

    if isinstance(f, str):
        is_plain = where in (None, CPU) and threads in (None, 1) and progress is None
        if is_plain and (few := _core.find_few_roots(_parse(f, variable), a, b, named, tolerances)):
            return _as_roots(NUMPY, few)
        operands = _Operands([("a", a), ("b", b), *named.items()])
        with Call(where, threads, progress) as call:
            first, second, *views = operands.borrow(call)
            solved = operands.search.solve(
                _parse(f, variable), first, second, list(named), views, tolerances, call.execution()
            )
        return _as_roots(operands.library, solved)

    # Of a function's arguments, those that are arrays say where x belongs, and in what precision.
    extra = [*((f"args[{i}]", value) for i, value in enumerate(args)), *named.items()]
    operands = _Operands([("a", a), ("b", b), *((n, v) for n, v in extra if hasattr(v, "dtype"))])
    working = operands.place if where is None else where
    solved = _search(
        _bind(f, args, named),
        operands,
        operands.shape(),
        tolerances,
        lambda: Call(working, threads, progress),
    )
    return _as_roots(operands.library, solved)


def find_all_roots(
    f: Function,
    a: float,
    b: float,
    params: Mapping[str, Array] | None = None,
    *,
    pieces: int = _PIECES,
    args: Sequence[Array] = (),
    variable: str = "x",
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> AllRoots:
    """Every sign change of f in [a, b], each to the last bit or its neighbour in double precision.

    The interval is cut into `pieces`, and two sign changes within one piece hide each other. A function is
    called with one-dimensional NumPy arrays. The other arguments are those of `find_root`.
    """
    named, args = _check_function(f, params, args)
    return _multisect(
        f, a, b, named, args, variable, pieces, True, Call(parse_device(device), threads, progress)
    )

"""The kinds of matrix that the solvers take."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._call import Call, parse_device
from ._libraries import CPU, NUMPY, Array, Dtype, Library, dtype_name, library_of

if TYPE_CHECKING:
    from ._core import Execution, View, _Matrix


def common_dtype(*arrays: Array | None) -> Dtype:
    """Complex if any array is, and in double precision if any is or holds whole numbers."""
    double = is_complex = False
    for array in arrays:
        if array is not None:
            library = library_of(array)
            double = double or library.needs_double(array)
            is_complex = is_complex or library.is_complex(array)
    if is_complex:
        return "complex128" if double else "complex64"
    return "float64" if double else "float32"


def accept(value: Array, name: str) -> Array:
    return library_of(value).accept(value, name)


def place_of(array: Array) -> int:
    return library_of(array).view(array)[3]


class _Rows(NamedTuple):
    starts: Array
    columns: Array


def _as_sparse(value: Any) -> tuple[Array, _Rows] | None:
    if hasattr(value, "tocsr"):  # SciPy and CuPy
        value = value.tocsr()
    elif "sparse" in str(getattr(value, "layout", "")):  # PyTorch
        value = value.detach().to_sparse_csr()
        return value.values(), _Rows(value.crow_indices(), value.col_indices())
    if hasattr(value, "indptr") and hasattr(value, "indices") and hasattr(value, "data"):
        return value.data, _Rows(value.indptr, value.indices)
    return None


def _as_function(value: Any) -> Callable[[Array], Array] | None:
    function: Callable[[Array], Array] | None = getattr(value, "matvec", value if callable(value) else None)
    is_array = hasattr(value, "__array__") or library_of(value) is not NUMPY
    if function is None and not is_array and hasattr(value, "__matmul__"):
        return functools.partial(operator.matmul, value)
    return function


def _borrow_indices(call: Call, value: Array, name: str) -> tuple[View, bool]:
    library = library_of(value)
    kind = dtype_name(value.dtype)
    if kind not in ("int32", "int64"):
        raise ValueError(f"the matrix's {name} has dtype {value.dtype}; expected int32 or int64")
    view = library.view(value)
    call.order_with(library, view[3])
    return view, kind == "int64"


class _Relay:
    """Calls the user's function on arrays of its own, which it may keep or change."""

    def __init__(self, function: Callable[[Array], Array], like: Array, dtype: Dtype, size: int) -> None:
        self._function = function
        self._library: Library = library_of(like)
        self._place = place_of(like)
        self._dtype = dtype
        self._shape = (size,)
        self.stream = 0

    def __call__(self, x_address: int, y_address: int, device: int) -> None:
        library = self._library
        room, view = library.empty(self._shape, self._dtype, self._place)
        self._copy(library, (x_address, self._shape, (1,), device), view)
        y = accept(self._function(library.finish(room)), "the operator's result")
        library = library_of(y)
        if tuple(y.shape) not in (self._shape, (*self._shape, 1)):
            raise ValueError(f"the operator returned shape {tuple(y.shape)}; expected {self._shape}")
        if library.is_complex(y) and self._dtype.startswith("float"):
            raise ValueError(f"the operator returned {y.dtype}, but b is real; make b complex")
        y = library.convert(y.reshape(self._shape), self._dtype)
        self._copy(library, library.view(y), (y_address, self._shape, (1,), device), into_library=False)

    def _copy(self, library: Library, source: View, target: View, into_library: bool = True) -> None:
        place = (target if into_library else source)[3]
        in_order = place == CPU or (library.orders_by_stream and library.stream(place) == self.stream)
        if not in_order:
            _core.synchronize(place, library.stream(place))
        _core.queue_copy(source, target, np.dtype(self._dtype).itemsize, (None, 0, self.stream, None))
        if not in_order:
            _core.synchronize(place, self.stream)


class Prepared(NamedTuple):
    native: _Matrix
    borrowed: Call
    """It keeps alive the array that a dense matrix reads in place."""
    relay: _Relay | None

    def join(self, call: Call) -> Execution:
        """Puts an operator's work on the call's stream."""
        execution = call.execution()
        if self.relay is not None:
            self.relay.stream = execution[2]
        return execution


class Matrix:
    """A matrix that keeps its repacked copy, for many solves and products. It multiplies with `@`.

    Args:
        A: A dense array of shape (*batch, rows, columns); a SciPy, CuPy or PyTorch sparse matrix, or JAX's
            BCSR; or an operator, which has `matvec` or `@`, or is a function of one vector. Leave its arrays
            unchanged while this is in use.
        diagonal: An operator's, for Jacobi's method and the Jacobi preconditioner. By default `A.diagonal()`.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" takes the GPU that holds an argument, if any.

    Attributes:
        shape: None for a function, whose size is that of the vectors that it meets.
    """

    __array_ufunc__ = None

    def __init__(self, A: Any, *, diagonal: Array | None = None, device: str = "auto") -> None:
        self._device: int | None = parse_device(device)
        self._prepared: tuple[object, Prepared] | None = None
        self._rows: _Rows | None = None
        self._function: Callable[[Array], Array] | None = None
        # The entries, or an operator's diagonal.
        self._values: Array | None = None
        # An empty array of an operator's dtype.
        self._sample: Array | None = None
        if isinstance(A, Matrix):
            self._values, self._rows = A._values, A._rows
            self._function, self._sample = A._function, A._sample
            self._device = A._device if self._device is None else self._device
            if diagonal is not None:
                self._values = accept(diagonal, "diagonal")
        elif sparse := _as_sparse(A):
            self._values, self._rows = accept(sparse[0], "A"), sparse[1]
        elif function := _as_function(A):
            self._function = function
            if diagonal is None and callable(getattr(A, "diagonal", None)):
                diagonal = A.diagonal()
            self._values = None if diagonal is None else accept(diagonal, "diagonal")
            if getattr(A, "dtype", None) is not None:
                with contextlib.suppress(TypeError):
                    self._sample = np.empty(0, A.dtype)
        else:
            A = self._values = accept(A, "A")
        if diagonal is not None and self._function is None:
            raise ValueError("diagonal is given, but A is no operator and has its own")
        shape = getattr(A, "shape", None)
        self.shape = None if shape is None else tuple(map(operator.index, shape))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest in which it works."""
        return np.dtype(self._dtype_with())

    def __repr__(self) -> str:
        kind = "operator" if self._function else "sparse" if self._rows else "dense"
        return f"<Matrix: {kind}, shape {self.shape}, {self.dtype}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_prepared": None}

    def __matmul__(self, x: Array) -> Array:
        """The product with a vector or with columns, of the library and on the device of `x`."""
        kept = self._prepared
        if kept is not None and (product := kept[1].native.multiply_small(x)) is not None:
            return product
        x = accept(x, "x")
        library, dtype = library_of(x), self._dtype_with(x)
        shape = list(x.shape)
        if self.shape is not None and 2 <= len(self.shape) <= len(shape) + 1:
            shape[len(self.shape) - 2] = self.shape[-2]
        prepared = self._prepare(x, dtype, None, None)
        with Call(prepared.native.device, None) as call:
            source = call.borrow(library, x, dtype)
            room, target = library.empty(tuple(shape), dtype, source[3])
            prepared.native.multiply(source, target, prepared.join(call))
        return library.finish(room)

    def matvec(self, x: Array) -> Array:
        """`self @ x`, under the name that SciPy's solvers call."""
        return self @ x

    def _dtype_with(self, *arrays: Array | None) -> Dtype:
        return common_dtype(self._values, self._sample, *arrays)

    def _prepare(self, like: Array, dtype: Dtype, device: int | None, threads: int | None) -> Prepared:
        """For vectors such as `like`."""
        device = self._device if device is None else device
        if device is None and place_of(like) != CPU:
            device = place_of(like)
        kept = self._prepared
        if kept is not None and kept[0] == (dtype, device):
            return kept[1]
        make: type[_Matrix] = getattr(_core, f"Matrix_{dtype}")
        relay = None
        with Call(device, threads) as call:
            values = (
                None if self._values is None else call.borrow(library_of(self._values), self._values, dtype)
            )
            if self._function is not None:
                size = self._operator_size(like)
                relay = _Relay(self._function, like, dtype, size)
                native = make.operator(size, relay, values, call.execution())
            elif self._rows is not None:
                starts = _borrow_indices(call, self._rows.starts, "indptr")
                columns = _borrow_indices(call, self._rows.columns, "indices")
                native = make.sparse(self.shape, starts, columns, values, call.execution())
            else:
                native = make(values, call.execution())
        prepared = Prepared(native, call if self._rows is None else Call(None, None), relay)
        if relay is None:
            self._prepared = (dtype, device), prepared
        return prepared

    def _operator_size(self, like: Array) -> int:
        if self.shape is None:
            return int(like.shape[0]) if like.ndim else 1
        if len(self.shape) != 2 or self.shape[0] != self.shape[1]:
            raise ValueError(f"the operator has shape {self.shape}; expected a square one")
        return self.shape[0]


class _Csr(NamedTuple):
    shape: tuple[int, ...]
    data: Array
    indices: Array
    indptr: Array


class StoredMatrix(Matrix):
    """A matrix from a file. It has `data`, and if it is sparse SciPy's `indices` and `indptr`."""

    shape: tuple[int, ...]

    def __init__(self, file: _core.MatrixFile, device: str) -> None:
        precision = 1 if file.is_double else 0
        dtype = (
            ("complex64", "complex128")[precision] if file.is_complex else ("float32", "float64")[precision]
        )
        self.data = NUMPY.adopt(getattr(file, f"values_{dtype}")())
        self.indices = NUMPY.adopt(file.columns()) if file.is_sparse else None
        self.indptr = NUMPY.adopt(file.row_starts()) if file.is_sparse else None
        self.nnz = int(self.data.size)
        sparse = _Csr(tuple(file.shape), self.data, self.indices, self.indptr)
        super().__init__(sparse if file.is_sparse else self.data, device=device)

    def toarray(self) -> Array:
        """Every element, as a new NumPy array."""
        if self.indptr is None:
            return self.data.copy()
        dense = np.zeros(self.shape, self.data.dtype)
        dense[np.repeat(np.arange(self.shape[0]), np.diff(self.indptr)), self.indices] = self.data
        return dense


def read_matrix(
    path: str | os.PathLike[str], *, decimal: str | None = None, device: str = "auto"
) -> StoredMatrix:
    """Reads Matrix Market (.mtx or .mtx.gz, with its symmetry expanded), .npy, or a table of numbers.

    Args:
        path: The file.
        decimal: A table's decimal mark, "." or ",". By default it is told from the numbers.
        device: As for `Matrix`.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal is {decimal!r}; expected '.' or ','")
    return StoredMatrix(_core.MatrixFile(path, decimal, Call(CPU, None).execution()), device)

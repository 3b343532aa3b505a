import csv
import math
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = Path(os.environ.get("LANEWISE_DATA", ROOT.parent / "shared/data")) / "roots/roots.csv"
KEPLER = "x - e*sin(x) - M"
E = np.linspace(0, 0.95, 40)[:, None]
M = np.linspace(0.1, 6, 31)


def kepler(x, e, M):
    return x - e * np.sin(x) - M


def value_of(text, **params):
    """The root of x - (text)."""
    return lw.find_root(f"x - ({text})", -1e9, 1e9, params).x


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_reference_problems_take_no_more_evaluations_than_scipys(device):
    if not REFERENCE.is_file():
        pytest.skip(f"{REFERENCE} is absent; set LANEWISE_DATA")
    if device == "cuda" and len(lw.devices()) < 2:
        pytest.skip("no GPU")
    rows = list(csv.DictReader(REFERENCE.read_text().splitlines()))
    assert len(rows) == 199
    ours = 0
    for row in rows:
        text, a, b, root = row["expression"], float(row["a"]), float(row["b"]), float(row["root"])
        found = lw.find_root(text, a, b, xtol=1e-12, device=device)
        assert found.converged, row["name"]
        underflows = text == "x*exp(-1/x^2)" and math.exp(-1 / found.x**2) < 1e-320
        assert underflows or abs(found.x - root) <= 1e-12 + 1e-15 * abs(root), row["name"]
        ours += found.evaluations
        assert lw.find_root(text, a, b, device=device).converged, row["name"]
        assert lw.find_root(text, a, b, method="multisection", device=device).converged, row["name"]
    assert ours <= 1.05 * sum(int(row["evals_find_root"]) for row in rows)


@pytest.mark.parametrize("f", [KEPLER, kepler])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_everything_broadcasts(f, dtype):
    params = {"e": E.astype(dtype), "M": M.astype(dtype)[::-1]}
    found = lw.find_root(f, 0, np.array([7, 8], dtype)[:, None, None], params)
    assert (
        found.x.shape == found.converged.shape == found.status.shape == found.evaluations.shape == (2, 40, 31)
    )
    assert found.x.dtype == dtype
    assert found.converged.all()
    assert np.abs(kepler(found.x.astype(float), **params)).max() < 40 * np.finfo(dtype).eps
    assert found.evaluations.mean() / found.evaluations.max() <= found.utilisation + 1e-12 <= 1


def test_a_function_may_hold_its_own_arrays_or_take_them_in_order():
    expected = lw.find_root(KEPLER, 0, 7, {"e": E, "M": M}).x
    np.testing.assert_allclose(lw.find_root(lambda x: kepler(x, E, M), 0, 7).x, expected, 1e-14)
    np.testing.assert_allclose(lw.find_root(kepler, 0, 7, args=(E, M)).x, expected, 1e-14)
    np.testing.assert_allclose(lw.find_root(kepler, 0, 7, {"e": E.tolist(), "M": M}).x, expected, 1e-14)


@pytest.mark.parametrize("f", ["x^2 - 0.5", lambda x: x * x - 0.5])
@pytest.mark.parametrize("method", ["chandrupatla", "multisection"])
def test_one_problem_gives_scalars_to_the_last_bit(f, method):
    found = lw.find_root(f, 0, 1, method=method)
    assert isinstance(found.x, float)
    assert abs(found.x - math.sqrt(0.5)) <= math.ulp(0.7)
    assert found.status is lw.RootStatus.converged


def test_each_problem_has_its_own_status():
    a, b = np.array([[3, 4], [0.1, 0.2], [-1, 1], [1, 2], [1, np.inf]]).T
    with np.errstate(all="ignore"):
        for f in "tan(x) + 0*sqrt(x)", lambda x: np.tan(x) + 0 * np.sqrt(x):
            found = lw.find_root(f, a, b)
            names = [lw.RootStatus(code).name for code in found.status]
            assert names == ["converged", "no_sign_change", "not_a_number", "pole", "bad_bracket"]
            np.testing.assert_allclose(found.x, [np.pi] + [np.nan] * 4, 1e-15)
    assert lw.find_root(math.sin, 3, 4, maxiter=1).status is lw.RootStatus.max_iterations


@pytest.mark.parametrize("f", ["x - k", lambda x, k: x - k])
def test_no_problems_give_empty_results(f):
    assert lw.find_root(f, 0, 1, {"k": np.ones((0, 3))}).x.shape == (0, 3)


@pytest.mark.parametrize("f", ["tan(k*x)", lambda x, k: np.tan(k * x)])
def test_all_roots_are_listed_apart_from_poles(f):
    found = lw.find_all_roots(f, 0, 5, {"k": 2})
    np.testing.assert_allclose(found.x, np.arange(4) * np.pi / 2, 3e-16)
    np.testing.assert_allclose(found.poles, (np.arange(3) + 0.5) * np.pi / 2, 3e-16)
    assert lw.find_all_roots("x^2 + 1", -1, 1).x.shape == (0,)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(-1e300, 1e300), st.floats(-1e308, 1e308), st.floats(-1e308, 1e308), st.booleans())
def test_a_monotonic_function_has_its_root_found_in_any_bracket(root, a, b, decreases):
    found = lw.find_root("s*atan(x - r)", a, b, {"r": root, "s": -1 if decreases else 1})
    assert found.converged == (min(a, b) <= root <= max(a, b))
    assert not found.converged or abs(found.x - root) <= 1e-15 * abs(root) + 1e-307


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4),
        ("-k**2", -9),
        ("2^k^2", 512),
        ("k^-2", 1 / 9),
        ("(-k)^3 + k^0 + k^.5", -26 + 3**0.5),
        ("12/k/2 - k - -1", 0),
        ("+1.5e+1 *\n\tk", 45),
        ("min(5, k, 4) * max(-k, abs(-pi))", 3 * math.pi),
        ("sec(k) + arccot(k) + ln(k) + pow(k, k)", 1 / math.cos(3) + math.atan(1 / 3) + math.log(3) + 27),
        ("(" * 199 + "k" + ")" * 199, 3),
        ("+".join(["k"] * 9000), 27000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_grammar(text, expected):
    assert value_of(text, **({"k": 3} if "k" in text else {})) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "column", "reason"),
    [
        ("", 1, "found the end"),
        ("x +* 2", 4, "found '*'"),
        ("2x - 1", 2, "found 'x'; expected an operator"),
        ("sin(x - 1", 10, "to close the '(' in column 4"),
        ("x - 1)", 6, "no bracket is open"),
        ("x - sine(x)", 5, "'sine' is not a function"),
        ("sin x", 5, "'(' after the function sin"),
        ("sin(x, 1)", 6, "one argument"),
        ("max(x)", 6, "second argument"),
        ("x = 1", 3, "a - (b)"),
        ("x - 1e999", 5, "range"),
        ("x − 1", 3, "ASCII"),
        ("x\0", 2, "ASCII"),
        ("x; } __global__", 2, "found ';'"),
    ],
)
def test_a_malformed_expression_gets_a_caret(text, column, reason):
    with pytest.raises(ValueError, match=f"column {column} ") as refusal:
        lw.find_root(text, 0, 1)
    message, shown, caret = str(refusal.value).split("\n")
    assert reason in message
    assert shown.startswith("  " + text[: column - 1])
    assert caret == " " * (column + 1) + "^"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": "(" * 5000 + "x"}, "more than 200 deep"),
        ({"f": "x" + "+1" * 10_000}, "at most 20000"),
        ({"f": "+".join(f"p{i}" for i in range(101))}, "more than 100 parameters"),
        ({"f": "e^x"}, "'e' has no value; Euler"),
        ({"f": "t - 1"}, "the unknown is x"),
        ({"f": 3}, "f is 3"),
        ({"f": lambda x: x.sum(), "a": [0, 0]}, "shape"),
        ({"f": lambda x: x + 1j}, "expected real"),
        ({"params": {"pi": 3}}, "'pi' has a value"),
        ({"params": [1]}, "params is a list"),
        ({"a": [0, 0], "b": [1, 1, 1]}, "b has shape 3"),
        ({"a": "0"}, "a has dtype"),
        ({"xtol": -1}, "xtol is -1"),
        ({"rtol": math.nan}, "rtol is nan"),
        ({"maxiter": 2**40}, "maxiter is"),
        ({"method": "newton"}, "method is 'newton'"),
        ({"method": "multisection", "a": [0, 0]}, "one number"),
        ({"method": "multisection", "b": math.inf}, "finite"),
        ({"variable": "sin"}, "variable is 'sin'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lw.find_root(**{"f": "x - 0.5", "a": 0, "b": 1, **arguments})


@pytest.mark.parametrize("method", ["chandrupatla", "multisection"])
def test_a_functions_own_error_reaches_the_caller(method):
    with pytest.raises(ZeroDivisionError):
        lw.find_root(lambda x: 1 / 0, 0, 1, method=method)


def test_a_long_batch_answers_ctrl_c():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    slow = "+".join(f"atan(x/{i} - 1)" for i in range(1, 300))
    ends = np.full(10**6, 1e300)
    start = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            lw.find_root(slow, 0, ends, device="cpu")
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert time.monotonic() - start < 10


def test_a_function_meets_lists_as_arrays():
    np.testing.assert_allclose(lw.find_root(lambda x, c: x - 2 * c, 0, 9, {"c": [1, 2]}).x, [2, 4])
    np.testing.assert_allclose(lw.find_root(lambda x, c: x - c**2, 0, 9, args=([1, 2],)).x, [1, 4])
    np.testing.assert_allclose(lw.find_root(lambda x, c: x - c, 0, 9, args=np.array([1, 2])).x, [1, 2])
    assert lw.find_root(lambda x, c: np.polyval(c, x), 0, 9, {"c": [1, 0, -4]}).x == pytest.approx(2)


def test_a_number_beyond_single_precision_widens_the_search():
    c = np.float32([3, 4])
    assert lw.find_root("x - c", -1e30, 1e30, {"c": c}).x.dtype == np.float32
    np.testing.assert_allclose(lw.find_root("x - c", -1e308, 1e308, {"c": c}).x, c)
    np.testing.assert_allclose(lw.find_root("k * (x - c)", 0, 9, {"c": c, "k": 1e-50}).x, c)


def test_none_is_the_default_and_a_status_prints_as_its_name():
    r = lw.find_root("x^2 - 2", 0, 2, xtol=None, rtol=None, maxiter=None)
    assert r.x == pytest.approx(math.sqrt(2), rel=1e-15)
    assert f"{r.status}" == "converged"


def test_values_of_another_shape_are_named():
    with pytest.raises(ValueError, match="the function's values have shape 3"):
        lw.find_root(lambda x: np.ones(3), [0, 1], 2)

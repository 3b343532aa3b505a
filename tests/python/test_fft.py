import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st

import lanewise as lw

NAMES = [name for name in lw.fft.__all__ if name.rstrip("2n").endswith("fft")]
DEVICES = [info.device for info in lw.devices()[:2]]
on_every_device = pytest.mark.parametrize("device", DEVICES)


def takes_real(name):
    return name.startswith(("rfft", "ihfft"))


def noise(shape, dtype=np.complex128):
    real, imag = np.random.default_rng(0).normal(scale=9, size=(2, *shape))
    kind = np.dtype(dtype).kind
    return (real + 1j * imag if kind == "c" else abs(real) if kind == "u" else real).astype(dtype)


def assert_matches(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm(found - expected) <= 8 * np.finfo(expected.dtype).eps * np.linalg.norm(expected)


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_scipys(name):
    def described(module):
        return [
            (p.name, p.default, p.kind) for p in inspect.signature(getattr(module, name)).parameters.values()
        ]

    assert described(lw.fft) == [*described(scipy.fft), ("device", None, inspect.Parameter.KEYWORD_ONLY)]


@on_every_device
@settings(max_examples=300, derandomize=True, deadline=None)
@given(data=st.data())
def test_any_call_agrees_with_scipy(device, data):
    name = data.draw(st.sampled_from(NAMES))
    shape = data.draw(st.lists(st.sampled_from([2, 3, 4, 5, 8, 9, 17, 1]), min_size=2, max_size=5))
    dtypes = ["f4", "f8"] if takes_real(name) else ["c8", "c16", "f4", "f8"]
    x = noise(shape, data.draw(st.sampled_from(dtypes)))
    x = x.transpose(data.draw(st.permutations(range(x.ndim))))[:: data.draw(st.sampled_from([1, -1, 2]))]
    count = {"t": 1, "2": 2}.get(name[-1]) or data.draw(st.integers(1, x.ndim))
    axes = data.draw(st.permutations(range(-x.ndim, 0)))[:count]
    lengths = [data.draw(st.sampled_from([x.shape[axis], 1, 6, 7])) for axis in axes]
    arguments = (lengths[0], axes[0]) if name[-1] == "t" else (lengths, axes)
    norm = data.draw(st.sampled_from([None, "backward", "ortho", "forward"]))
    before = x.copy()
    expected = getattr(scipy.fft, name)(x, *arguments, norm)
    assert_matches(getattr(lw.fft, name)(x, *arguments, norm, device=device), expected)
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfftn", "hfft", "ihfft2"])
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f2", ">f4", ">f8", "O"])
def test_dtypes_are_scipys(name, dtype):
    x = noise((3, 10), dtype)
    assert_matches(getattr(lw.fft, name)(x), getattr(scipy.fft, name)(x))


def test_awkward_memory():
    record = np.zeros(12, [("pad", "u1"), ("x", "c8"), ("rest", "u1", 7)])
    half_steps = np.zeros(12, [("x", "c8"), ("pad", "f4")])
    for x in (record["x"], half_steps["x"]):
        x[:] = noise((12,))
        assert_matches(lw.fft.fft(x), scipy.fft.fft(x.copy()))
    repeated = np.broadcast_to(noise((5,)), (4, 5))
    assert_matches(lw.fft.fft2(repeated, overwrite_x=True), scipy.fft.fft2(repeated))
    assert_matches(lw.fft.fft([1, 2j, 3]), scipy.fft.fft([1, 2j, 3]))


@on_every_device
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(), (0,), (1,), (1, 1), (0, 4), (4, 0), (0, 3, 4)])
def test_empty_and_tiny_arrays_behave_as_in_scipy(device, name, shape):
    x = noise(shape, "f8")
    for arguments in [(), (4,) if name[-1] == "t" else ((4, 4),)]:
        try:
            expected = getattr(scipy.fft, name)(x, *arguments)
        except (ValueError, IndexError) as error:
            with pytest.raises(type(error)):
                getattr(lw.fft, name)(x, *arguments, device=device)
        else:
            found = getattr(lw.fft, name)(x, *arguments, device=device)
            assert found.shape == expected.shape
            np.testing.assert_allclose(found, expected, atol=1e-13)


@on_every_device
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("length", [16, 17, 1009])
def test_a_non_finite_value_spoils_its_own_line_alone(device, name, value, length):
    if (name, length) == ("rfft", 1009) and device != "cpu":
        pytest.skip("cuFFT transforms real lines of this length in pairs")
    x = noise((19, length), "f4")
    x[4, 3] = value
    found, expected = getattr(lw.fft, name)(x, device=device), getattr(scipy.fft, name)(x)
    assert not np.isfinite(found[4]).all()
    assert_matches(np.delete(found, 4, 0), np.delete(expected, 4, 0))


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("fft", {"n": 0}, ValueError, r"invalid number of data points \(0\)"),
        ("fft", {"n": 2.0}, TypeError, "float"),
        ("fft", {"axis": 2}, IndexError, "axis 2 of an array with 2"),
        ("fft", {"norm": "unitary"}, ValueError, "Invalid norm value 'unitary'"),
        ("fft", {"workers": 0}, ValueError, "workers must not be zero"),
        ("fft", {"device": "gpu"}, ValueError, "gpu"),
        ("fft", {"device": "cuda:99"}, lw.DeviceError, "cuda:99 is not available"),
        ("fft", {"n": 2**40}, (MemoryError, ValueError), "memory|points"),
        ("fftn", {"axes": (0, -2)}, ValueError, "unique"),
        ("fftn", {"s": (2.5, 3)}, ValueError, "shape must be a scalar or iterable of integers"),
        ("fftn", {"s": (2,), "axes": (0, 1)}, ValueError, "same length"),
        ("rfft", {}, TypeError, "x must be a real sequence"),
    ],
)
def test_bad_arguments(name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(lw.fft, name)(noise((3, 4)), **arguments)


def test_long_double_is_not_rounded_silently():
    with pytest.raises(ValueError, match="expected single or double precision"):
        lw.fft.fft(np.ones(4, np.longdouble))


@pytest.mark.parametrize("real", [False, True])
def test_next_fast_len_is_scipys(real):
    for target in [*range(300), 1021, 65537, 10**9 + 7, 2**50 + 1]:
        assert lw.fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)
    with pytest.raises(ValueError, match="target is -1"):
        lw.fft.next_fast_len(-1, real)


@on_every_device
@pytest.mark.parametrize("dtype", ["c8", "c16", "f4", "f8"])
def test_a_plan_serves_many_calls(device, dtype):
    x = noise((3, 50, 33), dtype)
    plan = lw.fft.Plan(x.shape, dtype, axes=(2, 1), norm="ortho", device=device)
    expected = (scipy.fft.fftn if x.dtype.kind == "c" else scipy.fft.rfftn)(x, axes=(2, 1), norm="ortho")
    assert (plan.shape, plan.spectrum_shape, plan.device) == (x.shape, expected.shape, device)
    assert_matches(plan.forward(x), expected)
    assert_matches(plan.inverse(expected.tolist()), x)
    out = np.zeros_like(expected, order="F")
    assert plan.forward(x, out=out) is out
    assert_matches(out, expected)
    with pytest.raises(ValueError, match=r"x has shape \(3, 50, 32\); expected \(3, 50, 33\)"):
        plan.forward(x[..., 1:])
    with pytest.raises(ValueError, match="expected a writable"):
        plan.forward(x, out=out.real)
    with pytest.raises(ValueError, match="the output has shape"):
        plan.forward(x, out=out[1:])


def test_in_place():
    x = noise((4, 30))
    expected = scipy.fft.fft(x)
    assert lw.fft.fft(x, overwrite_x=True) is x
    assert_matches(x, expected)
    assert_matches(lw.fft.Plan(x.shape, x.dtype, -1).inverse(x, out=x), noise((4, 30)))


@on_every_device
def test_threads_share_the_plans_while_they_come_and_go(device):
    def check(turn):
        x = noise((3, 2000 + turn // 4))
        assert_matches(lw.fft.fft(x, device=device), scipy.fft.fft(x))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(160)))


@pytest.mark.skipif(len(DEVICES) < 2, reason="no GPU")
@pytest.mark.parametrize("length", [2**14, 2**15, 2**16, 2**17])
def test_long_lines_on_a_gpu(length):
    x = noise((67, length), "c8")
    exact = x.astype("c16")
    assert_matches(lw.fft.fft(x, device="cuda"), scipy.fft.fft(exact).astype("c8"))
    assert_matches(lw.fft.ifft(x.T, axis=0, device="cuda"), scipy.fft.ifft(exact).astype("c8").T)
    assert_matches(lw.fft.ifft(x, device="cuda"), scipy.fft.ifft(exact).astype("c8"))


@on_every_device
@pytest.mark.parametrize("name", ["ifft", "rfft", "irfft"])
@pytest.mark.parametrize("shape", [(3, 1031, 256), (3, 1031, 257), (3, 96, 10)])
def test_a_middle_axis(device, name, shape):
    x = noise(shape, "f4" if takes_real(name) else "c8")
    assert_matches(getattr(lw.fft, name)(x, axis=1, device=device), getattr(scipy.fft, name)(x, axis=1))


@pytest.mark.parametrize("length", [3, 8, 20])
def test_short_rows_do_not_depend_on_the_threads(length):
    x = np.random.default_rng(0).normal(size=(12_345, 2 * length)).astype("float32").view("complex64")
    alone = lw.fft.fft(x, workers=1)
    np.testing.assert_allclose(alone, np.fft.fft(x), atol=1e-5)
    np.testing.assert_array_equal(lw.fft.fft(x.copy(), workers=3, overwrite_x=True), alone)

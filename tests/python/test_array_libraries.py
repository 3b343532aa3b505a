"""PyTorch, CuPy and JAX arrays. Each test skips where its library or a GPU is absent."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from direct_sums import fourier_matrix, random_complex, random_trajectory, relative_error

import lanewise as lw

# JAX would otherwise take most of the GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SHAPE = (12, 9)
TRAJ = random_trajectory((7, 30), SHAPE)
MATRIX = fourier_matrix(TRAJ, SHAPE)
IMAGE = random_complex(SHAPE)
SAMPLES = MATRIX @ IMAGE.ravel()


def need_gpu():
    if len(lw.devices()) < 2:
        pytest.skip("no GPU")


class Kind(NamedTuple):
    make: Callable
    to_numpy: Callable
    place: Callable

    def check(self, result, like):
        assert type(result) is type(like)
        assert self.place(result) == self.place(like)
        return self.to_numpy(result)


@pytest.fixture(params=["torch-cpu", "torch-cuda", "cupy-cuda", "jax-cpu", "jax-cuda"])
def kind(request):
    name, device = request.param.split("-")
    if device == "cuda":
        need_gpu()
    module = pytest.importorskip(name)
    if name == "torch":
        return Kind(lambda a: module.tensor(a, device=device), lambda a: a.cpu().numpy(), lambda a: a.device)
    if name == "cupy":
        return Kind(module.asarray, module.asnumpy, lambda a: a.device.id)
    try:
        target = module.devices(device)[0]
    except RuntimeError:
        pytest.skip(f"JAX has no {device} back end")
    return Kind(lambda a: module.device_put(a, target), np.asarray, lambda a: a.devices())


@pytest.fixture(params=["auto", "cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    need_gpu()
    return pytest.importorskip("cupy")


def test_operators_return_the_callers_kind(kind, device):
    op = lw.Nufft(kind.make(TRAJ), SHAPE, device=device)
    x = kind.make(IMAGE)
    y = op.forward(x)
    assert relative_error(kind.check(y, x), SAMPLES) < 1e-4
    assert relative_error(kind.check(op.adjoint(y), x), MATRIX.conj().T @ SAMPLES) < 2e-4
    assert relative_error(kind.check(op.normal(x), x), MATRIX.conj().T @ SAMPLES) < 2e-4
    weights = lw.Nufft(TRAJ, SHAPE).density_compensation()
    assert relative_error(kind.check(op.density_compensation(), x), weights) < 1e-3


def test_reconstruction_returns_the_callers_kind(kind, device):
    scan = lw.mri.simulate((48, 48), coils=4)
    expected = lw.mri.reconstruct(scan.kspace, scan.traj, iterations=8, device="cpu")
    kspace = kind.make(scan.kspace)
    r = lw.mri.reconstruct(kspace, kind.make(scan.traj), iterations=8, device=device)
    assert relative_error(abs(kind.check(r.image, kspace)), abs(expected.image)) < 2e-2
    assert kind.check(r.maps, kspace).shape == (4, 48, 48)


def test_ffts_return_the_callers_kind(kind, device):
    image = IMAGE.astype(np.complex64)
    x = kind.make(image)
    for result, expected in [
        (lw.fft.fft2(x.T, device=device), np.fft.fft2(image.T)),
        (lw.fft.ifft(x.real, 20, axis=0, device=device), np.fft.ifft(image.real, 20, axis=0)),
        (lw.fft.rfft(x.imag[1:], device=device), np.fft.rfft(image.imag[1:])),
        (lw.fft.hfft(x, device=device), np.fft.hfft(image)),
        (lw.fft.ihfft(x.real, device=device), np.fft.ihfft(image.real)),
        (lw.fft.Plan(SHAPE, x.dtype, device=device).inverse(x), np.fft.ifft2(image)),
    ]:
        found = kind.check(result, x)
        assert found.dtype in (np.complex64, np.float32)
        assert relative_error(found, expected) < 1e-6


def test_convolutions_return_the_callers_kind(kind, device):
    image, kernel = IMAGE.astype(np.complex64), np.float32([[1, -2, 3]])
    x = kind.make(image)
    expected = [np.convolve(row, kernel[0]) for row in image]
    for h in (kernel, kind.make(kernel)):
        assert relative_error(kind.check(lw.fft.convolve(x, h, device=device), x), expected) < 1e-6


def test_ffts_keep_double_precision_where_the_library_has_it(kind):
    for values in (np.arange(10), np.arange(10) / 3):
        x = kind.make(values)
        found = kind.check(lw.fft.fft(x), x)
        assert found.itemsize == 2 * kind.to_numpy(x).itemsize
        assert relative_error(found, np.fft.fft(values)) < 4 * np.finfo(found.dtype).eps


@pytest.mark.parametrize("length", [1009, 2**15])
def test_ffts_are_queued_on_the_callers_stream(cupy, length):
    values = random_complex((5, length)).astype(np.complex64)
    plan = lw.fft.Plan(values.shape, axes=-1, device="cuda")
    with cupy.cuda.Stream(non_blocking=True):
        source = cupy.asarray(values)
        plan.inverse(source)
        x = delayed_copy(cupy, source)
        shifted = cupy.empty(x.size + 1, x.dtype)[1:].reshape(x.shape)
        plan.forward(plan.inverse(x, out=shifted), out=shifted)
        assert relative_error(shifted.get(), values) < 1e-6


def test_kinds_can_be_mixed(kind):
    x = kind.make(IMAGE)
    assert relative_error(kind.check(lw.Nufft(TRAJ, SHAPE).forward(x), x), SAMPLES) < 1e-4
    from_numpy = lw.Nufft(kind.make(TRAJ), SHAPE).forward(IMAGE)
    assert isinstance(from_numpy, np.ndarray)
    assert relative_error(from_numpy, SAMPLES) < 1e-4


def test_views_and_other_dtypes(kind):
    op = lw.Nufft(kind.make(TRAJ.astype(np.complex64)), SHAPE)
    transposed = kind.make(IMAGE.T.repeat(2, axis=0))[1::2].T
    assert relative_error(kind.to_numpy(op.forward(transposed)), SAMPLES) < 1e-4
    real = kind.make(IMAGE).real
    assert relative_error(kind.to_numpy(op.forward(real)), MATRIX @ IMAGE.real.ravel()) < 1e-4
    with pytest.raises(ValueError, match="imaginary part"):
        lw.Nufft(kind.make((TRAJ + 1j).astype(np.complex64)), SHAPE)


def test_torch_lazy_bits_and_gradients(torch):
    op = lw.Nufft(TRAJ, SHAPE)
    conjugated = torch.tensor(IMAGE.conj()).conj()
    assert conjugated.is_conj()
    assert relative_error(op.forward(conjugated).numpy(), SAMPLES) < 1e-4

    negated = torch.tensor((-1j * TRAJ).astype(np.complex64)).conj().imag
    assert negated.is_neg()
    assert relative_error(lw.Nufft(negated, SHAPE).forward(IMAGE), SAMPLES) < 1e-4

    result = op.forward(torch.nn.Parameter(torch.tensor(IMAGE)))
    assert result.requires_grad
    assert relative_error(result.detach().numpy(), SAMPLES) < 1e-4


def test_cupy_negative_strides(cupy):
    flipped = cupy.asarray(IMAGE[::-1, ::-1].copy())[::-1, ::-1]
    assert relative_error(lw.Nufft(cupy.asarray(TRAJ), SHAPE).forward(flipped).get(), SAMPLES) < 1e-4


def test_jax_tracers_are_refused():
    jax = pytest.importorskip("jax")
    with pytest.raises(ValueError, match="pure_callback"):
        jax.jit(lw.Nufft(TRAJ, SHAPE).forward)(IMAGE)


def test_work_is_queued_on_torchs_stream(torch):
    need_gpu()
    op = lw.Nufft(TRAJ, SHAPE, device="cuda")
    source = torch.tensor(IMAGE, device="cuda")
    x = torch.zeros_like(source)
    with torch.cuda.stream(torch.cuda.Stream()):
        op.forward(x)  # loading kernels and first allocations wait for the whole device
        torch.cuda.synchronize()
        torch.cuda._sleep(500_000_000)
        x.copy_(source)
        result = op.forward(x).cpu()
    assert relative_error(result.numpy(), SAMPLES) < 1e-4


def delayed_copy(cupy, source):
    """An array that holds zeros until the current stream has idled for a while."""
    code = 'extern "C" __global__ void idle() { for (auto t = clock64(); clock64() - t < 500000000;) {} }'
    target = cupy.zeros_like(source)
    cupy.cuda.Device().synchronize()
    cupy.RawKernel(code, "idle")((1,), (1,), ())
    cupy.copyto(target, source)
    return target


def test_work_is_queued_on_cupys_stream(cupy, device):
    op = lw.Nufft(cupy.asarray(TRAJ), SHAPE, device=device)
    with cupy.cuda.Stream(non_blocking=True):
        source = cupy.asarray(IMAGE)
        op.forward(source * 0)
        result = op.forward(delayed_copy(cupy, source)).get()
    assert relative_error(result, SAMPLES) < 1e-4


def test_inputs_on_different_streams_are_waited_for(cupy, torch):
    scan = lw.mri.simulate((32, 32), coils=4)
    options = {"iterations": 5, "device": "cuda"}
    expected = lw.mri.reconstruct(scan.kspace, scan.traj, maps=scan.maps, **options).image
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        kspace = torch.tensor(scan.kspace, device="cuda")
        maps = delayed_copy(cupy, cupy.asarray(scan.maps))
        image = lw.mri.reconstruct(kspace, scan.traj, maps=maps, **options).image.cpu()
    assert relative_error(image.numpy(), expected) < 1e-3


@pytest.mark.parametrize("f", ["x^3 - k", lambda x, k: x**3 - k], ids=["expression", "function"])
def test_roots_come_back_as_the_callers_arrays(kind, device, f):
    cubes = np.linspace(-1, 8, 700, dtype=np.float32).reshape(7, 100)
    k = kind.make(cubes).T
    found = lw.find_root(f, 0, 3, {"k": k}, device=device)
    np.testing.assert_allclose(kind.check(found.x, k), np.where(cubes < 0, np.nan, np.cbrt(cubes)).T, 1e-6)
    np.testing.assert_array_equal(kind.check(found.converged, k), cubes.T >= 0)
    assert kind.check(found.evaluations, k).min() == 2


def test_sorts_return_the_callers_kind(kind, device):
    keys = np.random.default_rng(0).integers(-9, 9, (40, 33)).astype("float32")
    labels = np.arange(keys.size, dtype="int32").reshape(keys.shape)
    order = np.argsort(keys, 0, kind="stable")
    x = kind.make(keys)
    np.testing.assert_array_equal(kind.check(lw.sort(x.T, device=device), x), np.sort(keys.T), strict=True)
    np.testing.assert_array_equal(kind.check(lw.argsort(x, 0, device=device), x), order)
    np.testing.assert_array_equal(kind.check(lw.median(x, 1, device=device), x), np.median(keys, 1))
    assert kind.check(lw.median(kind.make(labels), device=device), x) == np.median(labels)
    values = lw.sort_pairs(x, kind.make(labels.astype("int16")), 0, device=device)[1]
    np.testing.assert_array_equal(
        kind.check(values, x), np.take_along_axis(labels, order, 0).astype("int16"), strict=True
    )
    in_segments = lw.sort(x.reshape(-1), offsets=kind.make(np.arange(0, 1321, 33)), device=device)
    np.testing.assert_array_equal(kind.check(in_segments, x), np.sort(keys).ravel())


def test_orbits(kind, device):
    example = lw.orbits.example()
    expected = lw.orbits.integrate(example, 100.0, megno=True, snapshot_times=[50.0], device=device)
    jax = sys.modules.get("jax")
    if jax:
        jax.config.update("jax_enable_x64", True)
    try:
        mass, pos, vel = (kind.make(np.array(array)) for array in (example.mass, example.pos, example.vel))
        systems = lw.orbits.Ensemble(mass, pos, vel, example.G)
        until = kind.make(np.array([100.0]))
        result = lw.orbits.integrate(systems, until, megno=True, snapshot_times=[50.0], device=device)
        np.testing.assert_array_equal(kind.check(result.ensemble.pos, pos), expected.ensemble.pos)
        np.testing.assert_array_equal(kind.check(result.megno, pos), expected.megno)
        np.testing.assert_array_equal(kind.check(result.snapshots.ensemble.vel, pos), expected.snapshots.vel)
        assert len(systems[result.trusted]) == 1
        np.testing.assert_allclose(kind.check(systems.elements("jacobi", "deg")["period"], pos), [[10, 20.8]])
    finally:
        if jax:
            jax.config.update("jax_enable_x64", False)

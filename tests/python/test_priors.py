import itertools
import math

import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage
from direct_sums import centred_fft, random_complex, random_trajectory, relative_error, sense_matrix

import lanewise as lw

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def unit_maps(coils, shape):
    maps = random_complex((coils, *shape), 1)
    return maps / np.linalg.norm(maps, axis=0)


def blocks(shape):
    return (np.indices(shape).sum(0) // 5 % 2 + 0.5j).astype(np.complex64)


def differences(shape):
    """(axis, pixel, pixel), wrapping round."""
    eye = np.eye(math.prod(shape)).reshape(*shape, -1)
    return np.stack([(np.roll(eye, -1, axis) - eye).reshape(eye.shape[-1], -1) for axis in range(len(shape))])


def minimise_variation(matrix, data, operator, weight):
    """By exact ADMM. `operator` is (component, place, pixel), and each place has a 2-norm."""
    flat = operator.reshape(-1, matrix.shape[1])
    inverse = np.linalg.inv(matrix.conj().T @ matrix + 0.5 * flat.T @ flat)
    start, gain = inverse @ matrix.conj().T @ data.ravel(), 0.5 * inverse @ flat.T
    flat, z, u = flat.astype(complex), np.zeros(operator.shape[:2]), 0
    for _ in range(400):
        x = start + gain @ (z - u).ravel()
        v = (flat @ x).reshape(z.shape) + u
        z = v * np.maximum(1 - 2 * weight / np.maximum(np.linalg.norm(v, axis=0), 1e-30), 0)
        u = v - z
    return x


@pytest.mark.parametrize("shape", [(5, 19), (3, 4, 7), (37,)])
def test_total_variation_finds_the_minimum(reconstruct, shape):
    traj, maps = random_trajectory((70,), shape), unit_maps(2, shape)
    matrix = sense_matrix(traj, maps)
    data = (matrix @ blocks(shape).ravel()).reshape(2, -1) + 0.1 * random_complex((2, 70), 3)
    found = reconstruct(data, traj, maps=maps, reg="tv", lam=0.05, iterations=200)
    expected = minimise_variation(matrix, data, differences(shape), 0.05 * found.image_level)
    assert relative_error(found.image, expected) < 2e-3
    assert (found.lam, found.iterations) == (0.05, 200)


def test_total_variation_along_time_finds_the_minimum(reconstruct):
    frames, shape = 5, (4, 5)
    traj, maps = random_trajectory((frames, 12), shape), unit_maps(2, shape)
    matrix = scipy.linalg.block_diag(*(sense_matrix(points, maps) for points in traj))
    data = (matrix @ blocks((frames, *shape)).ravel()).reshape(frames, 2, -1)
    found = reconstruct(data, traj, maps=maps, lam=0, time_reg="tv", time_lam=0.05, iterations=300)
    operator = np.kron(np.diff(np.eye(frames), axis=0), np.eye(20))[None]
    assert found.image.shape == (frames, *shape)
    assert (
        relative_error(found.image, minimise_variation(matrix, data, operator, 0.05 * found.image_level))
        < 2e-3
    )


def spun_thresholding(image, threshold, axes):
    """Soft thresholding of two levels of Haar wavelets, averaged over every shift of their grid."""

    def shrink(values, threshold, levels):
        bands = [values]
        for axis in axes:
            pairs = [np.moveaxis(band, axis, 0) for band in bands]
            bands = [np.moveaxis(p[::2] + sign * p[1::2], 0, axis) / 2 for p in pairs for sign in (1, -1)]
        bands[1:] = [band * np.maximum(1 - threshold / abs(band), 0) for band in bands[1:]]
        if levels > 1:
            bands[0] = shrink(bands[0], 0.35 * threshold, levels - 1)
        for axis in reversed(axes):
            pairs = [np.stack([a + b, a - b], axis + 1) for a, b in zip(bands[::2], bands[1::2], strict=True)]
            bands = [p.reshape(*p.shape[:axis], -1, *p.shape[axis + 2 :]) for p in pairs]
        return bands[0]

    shifts = np.array(list(itertools.product(range(4), repeat=len(axes))))
    return np.mean([np.roll(shrink(np.roll(image, s, axes), threshold, 2), -s, axes) for s in shifts], 0)


@pytest.mark.parametrize("shape", [(8, 20), (4, 8, 12)])
def test_wavelets_denoise_as_cycle_spinning_does(reconstruct, shape):
    """With A = I and λ equal to the threshold's share of the level, the minimum is one thresholding."""
    axes = tuple(range(len(shape)))
    noisy = blocks(shape) + 0.2 * random_complex(shape)
    found = reconstruct(centred_fft(noisy, axes), shape=shape, reg="wavelet", lam=0.1, iterations=60)
    level = np.sum(abs(noisy) ** 2) / np.sum(abs(noisy))
    assert found.image_level == pytest.approx(level, 1e-4)
    assert relative_error(found.image, spun_thresholding(noisy, 0.1 * level, axes)) < 1e-4


def test_wavelets_along_time_denoise_and_leave_the_ends_apart(reconstruct):
    clean = np.repeat([1.0, 3.0], 8)[:, None, None, None] * np.ones((1, 6, 7))
    noisy = clean + 0.2 * random_complex(clean.shape)
    found = reconstruct(centred_fft(noisy), lam=0, time_reg="wavelet", time_lam=0.1).image
    assert relative_error(found, clean) < 0.7 * relative_error(noisy, clean)
    assert found[[0, -1]].mean((1, 2)) == pytest.approx([1, 3], abs=0.06)


@pytest.mark.parametrize("shape", [(6, 17), (3, 5, 6)])
def test_the_anatomical_prior_solves_its_equations(reconstruct, shape):
    traj, maps = random_trajectory((60,), shape), 3 * unit_maps(2, shape)
    data, reference = random_complex((2, 60), 4), 1e6 * (blocks(shape) + 0.02 * random_complex(shape, 5))
    found = reconstruct(data, traj, maps=maps, reg="anatomical", reference=reference, lam=20, tol=1e-5)
    steps = differences(shape) @ abs(reference).ravel() / (0.02 * abs(reference).max())
    weighted = (differences(shape) / np.hypot(1, steps[..., None])).reshape(-1, math.prod(shape))
    matrix = sense_matrix(traj, maps)
    normal = matrix.conj().T @ matrix + 20 * weighted.T @ weighted
    assert relative_error(found.image, np.linalg.solve(normal, matrix.conj().T @ data.ravel())) < 1e-3


@pytest.fixture(scope="module")
def sparse():
    return lw.mri.simulate((64, 64), coils=4, shots=24, noise=0.04)


@pytest.mark.parametrize("reg", ["wavelet", "tv", "anatomical"])
def test_defaults_beat_l2_whatever_the_scale(reconstruct, sparse, reg):
    options = {"reg": reg, "reference": sparse.image if reg == "anatomical" else None}
    found = reconstruct(sparse.kspace, sparse.traj, maps=sparse.maps, **options)
    plain = reconstruct(sparse.kspace, sparse.traj, maps=sparse.maps)
    assert relative_error(found.image, sparse.image) < 0.7 * relative_error(plain.image, sparse.image)
    for factor, gain in [(1e-12j, 1), (1e12, 1e5)]:
        scaled = reconstruct(sparse.kspace * factor, sparse.traj, maps=sparse.maps * gain, **options)
        assert relative_error(scaled.image * (gain / factor), found.image) < 2e-3


@pytest.mark.parametrize("reg", ["l2", "wavelet", "tv"])
def test_the_default_lambda_grows_with_the_noise(reconstruct, reg):
    scans = [lw.mri.simulate((64, 64), shots=40, noise=noise) for noise in (0.02, 0.2)]
    quiet, loud = (reconstruct(s.kspace, s.traj, maps=s.maps, reg=reg, iterations=1) for s in scans)
    assert loud.lam > 2 * quiet.lam
    assert loud.noise_level == pytest.approx(0.2, rel=0.15)


@pytest.mark.parametrize(("step", "centre", "noise"), [(3, 0, 0.01), (4, 0, 0.003), (3, 8, 0.002)])
def test_the_default_lambda_unfolds_an_accelerated_scan_as_well_as_any(reconstruct, step, centre, noise):
    scan = lw.mri.simulate((64, 64), "cartesian")
    line = np.arange(64) - 32
    full = centred_fft(scan.maps * scan.image) + noise * random_complex(scan.maps.shape)
    kspace = full * ((line % step == 0) | (np.abs(line) < centre))
    maps = scan.maps * scipy.ndimage.binary_fill_holes(np.abs(scan.image) > 0)
    default, *tuned = (
        relative_error(reconstruct(kspace, maps=maps, lam=lam).image, scan.image)
        for lam in (None, 1e-4, 1e-3, 1e-2)
    )
    assert default < 1.1 * min(tuned)


def test_noise_does_not_dim_a_fully_sampled_image(reconstruct):
    image = 1 + random_complex((32, 32))
    assert relative_error(reconstruct(centred_fft(image), noise_level=1).image, image) < 0.005


@pytest.mark.parametrize("reg", ["l2", "tv"])
def test_auto_makes_the_misfit_equal_the_noise(reconstruct, sparse, reg):
    sense = lw.mri.Sense(sparse.traj, sparse.maps)
    data = sense.forward(sparse.image) + 0.05 * random_complex(sparse.kspace.shape) / math.sqrt(2)
    found = reconstruct(data, sparse.traj, maps=sparse.maps, reg=reg, lam="auto", noise_level=0.05)
    assert np.linalg.norm(sense.forward(found.image) - data) == pytest.approx(
        0.05 * math.sqrt(data.size), 0.01
    )
    again = reconstruct(data, sparse.traj, maps=sparse.maps, reg=reg, lam=found.lam)
    assert relative_error(again.image, found.image) < 2e-3


@pytest.mark.parametrize("reg", ["wavelet", "tv"])
def test_extremes_stay_finite(reconstruct, sparse, reg):
    assert not reconstruct(0 * sparse.kspace, sparse.traj, maps=sparse.maps, reg=reg).image.any()
    for lam in (0, 1e-12, 1e3, 1e20):
        image = reconstruct(
            sparse.kspace, sparse.traj, maps=sparse.maps, reg=reg, lam=lam, iterations=12
        ).image
        assert 0 < np.linalg.norm(image) < 2 * np.linalg.norm(sparse.image)


def test_pixels_that_no_coil_sees_stay_zero(reconstruct, sparse):
    seen = np.add.outer(*2 * [np.arange(-32, 32) ** 2]) < 32**2
    for reg in ("wavelet", "tv"):
        assert (
            not reconstruct(sparse.kspace, sparse.traj, maps=sparse.maps * seen, reg=reg).image[~seen].any()
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reg": "anatomical"}, "needs a reference"),
        ({"reference": np.ones((64, 64))}, "goes with the anatomical"),
        ({"reg": "anatomical", "reference": np.ones((64, 32))}, "reference has shape 64 x 32"),
        ({"reg": "anatomical", "reference": np.zeros((64, 64))}, "zero everywhere"),
        ({"reg": "tv", "method": "gridding"}, "gridding takes no prior"),
        ({"lam": "best"}, "a number or 'auto'"),
        ({"lam": "auto", "noise_level": 100}, "less noise than signal"),
        ({"lam": "auto", "noise_level": 0}, "needs the level of the noise"),
        ({"time_lam": 0.1}, "no prior along time"),
        ({"time_reg": "l2"}, "none, tv or wavelet"),
    ],
)
def test_it_names_what_is_wrong(sparse, options, message):
    with pytest.raises(ValueError, match=message):
        lw.mri.reconstruct(sparse.kspace, sparse.traj, maps=sparse.maps, **options)

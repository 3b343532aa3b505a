"""Frames, bases, sets of maps, field maps and the steps before a solve, against dense matrices."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.ndimage
from direct_sums import (
    centred_fft,
    grid_trajectory,
    random_complex,
    random_trajectory,
    relative_error,
    ridge,
    sense_matrix,
)

import lanewise as lw

SHAPE = (6, 9)
PIXELS = 54
SOLVE = {"lam": 0.5, "tol": 1e-5}


def frame_matrices(kind, frames, maps):
    """A trajectory, each frame's matrix, and data."""
    if kind == "cartesian":
        masks = np.random.default_rng(0).random((frames, 1, *SHAPE)) < 0.5
        whole = sense_matrix(grid_trajectory(SHAPE), maps)
        rows = np.broadcast_to(masks, (frames, *maps.shape)).reshape(frames, -1, 1)
        return None, rows * whole, masks * random_complex((frames, *maps.shape), 2)
    traj = random_trajectory((frames, 4, 10) if kind == "own" else (frames, 10), SHAPE)
    matrices = [sense_matrix(points, maps) for points in (traj if kind == "own" else [traj] * frames)]
    return traj, matrices, random_complex((frames, len(maps), *traj.shape[-3:-1]), 2)


@pytest.mark.parametrize("kind", ["own", "shared", "cartesian"])
def test_frames_have_their_own_samples(reconstruct, kind):
    maps = random_complex((3, *SHAPE), 1)
    traj, matrices, data = frame_matrices(kind, 3, maps)
    found = reconstruct(data, traj, maps=maps, frames=True, **SOLVE)
    assert found.image.shape == (3, *SHAPE)
    assert relative_error(found.image, ridge(scipy.linalg.block_diag(*matrices), data, 0.5)) < 1e-3
    gridded = reconstruct(data, traj, SHAPE, frames=True, method="gridding").image
    last = reconstruct(data[2], traj[2] if kind == "own" else traj, SHAPE, method="gridding").image
    assert relative_error(gridded[2], last) < 1e-4


@pytest.mark.parametrize(("kind", "frames"), [("own", 3), ("own", 11), ("shared", 5), ("cartesian", 11)])
@pytest.mark.parametrize("part", [np.real, np.asarray])
def test_a_basis_spans_the_frames(reconstruct, kind, frames, part):
    maps, basis = random_complex((2, *SHAPE), 1), part(random_complex((frames, 3), 3))
    traj, matrices, data = frame_matrices(kind, frames, maps)
    found = reconstruct(data, traj, maps=maps, basis=basis, **SOLVE)
    span = np.kron(np.linalg.qr(basis)[0], np.eye(PIXELS))
    assert (
        relative_error(found.image, span @ ridge(scipy.linalg.block_diag(*matrices) @ span, data, 0.5)) < 1e-3
    )
    assert relative_error(np.tensordot(basis, found.components, 1), found.image) < 1e-4


def test_coils_do_not_pass_for_frames():
    with pytest.raises(ValueError, match="an axis for the coils"):
        lw.mri.reconstruct(
            random_complex((4, 3, 20)), random_trajectory((3, 20), SHAPE), SHAPE, time_reg="tv"
        )


def test_each_set_of_maps_has_its_own_image(reconstruct):
    maps, traj = random_complex((2, 3, *SHAPE), 1), random_trajectory((80,), SHAPE)
    data = random_complex((3, 80), 2)
    found = reconstruct(data, traj, maps=maps, **SOLVE)
    expected = ridge(np.hstack([sense_matrix(traj, one) for one in maps]), data, 0.5).reshape(2, *SHAPE)
    assert relative_error(found.components, expected) < 1e-3
    assert (
        relative_error(found.image, np.linalg.norm(expected, axis=0) * np.exp(1j * np.angle(expected[0])))
        < 3e-3
    )


def test_two_sets_unfold_an_object_larger_than_the_field_of_view(reconstruct):
    scan = lw.mri.simulate((96, 64), "cartesian")
    images = (scan.maps * scan.image).reshape(8, 96, 64)
    folded = images[:, 16:80].copy()
    folded[:, :16] += images[:, 80:]
    folded[:, -16:] += images[:, :16]
    lines = (np.arange(64) % 2 == 0) | (abs(np.arange(64) - 32) <= 12)
    one, two = (reconstruct(centred_fft(folded) * lines[:, None], sets=sets) for sets in (1, 2))
    errors = [relative_error(abs(found.image), np.linalg.norm(folded, axis=0)) for found in (one, two)]
    assert two.maps.shape == (2, 8, 64, 64)
    assert errors[1] < min(0.05, errors[0] / 3)


def off_resonant(traj, maps, field, times):
    turns = np.outer(np.broadcast_to(times, traj.shape[:-1]), field)
    return sense_matrix(traj, maps) * np.tile(np.exp(-2j * np.pi * turns), (len(maps), 1))


@pytest.mark.parametrize("cartesian", [False, True])
@pytest.mark.parametrize("spread", [0, 60, 400])
def test_time_segments_match_the_exact_sum(reconstruct, cartesian, spread):
    maps = random_complex((2, *SHAPE), 1)
    traj = grid_trajectory(SHAPE) if cartesian else random_trajectory((3, 50), SHAPE)
    field = 500 + spread * np.random.default_rng(0).uniform(-1, 1, SHAPE)
    times = np.linspace(0.004, 0.014, traj.shape[1])
    data = random_complex((2, *traj.shape[:-1]), 2)
    found = reconstruct(
        data,
        None if cartesian else traj,
        maps=maps,
        field_map_hz=field,
        smooth_field_map=False,
        times=times,
        **SOLVE,
    )
    assert relative_error(found.image, ridge(off_resonant(traj, maps, field, times), data, 0.5)) < 1e-3
    assert found.segments <= {0: 1, 60: 9, 400: 26}[spread]


@pytest.fixture(scope="module")
def blurred():
    scan = lw.mri.simulate((40, 40), "spiral", coils=2, shots=4)
    field = 80 * np.add.outer(np.linspace(-1, 1, 40) ** 2, np.linspace(-1, 1, 40))
    times = 0.002 + 1e-5 * np.arange(scan.traj.shape[1])
    exact = lw.Nudft(scan.traj, (40, 40), field_map=2 * np.pi * field, times=times)
    return (
        scan,
        exact.forward(scan.maps * scan.image),
        {"field_map_hz": field, "dwell_time": 1e-5, "start_time": 0.002},
    )


def test_a_field_map_takes_the_blur_out_of_a_spiral(reconstruct, blurred):
    scan, data, field = blurred
    options = {"maps": scan.maps, "reg": "tv", "lam": "auto", "noise_level": 0.003}
    assert relative_error(reconstruct(data, scan.traj, **field, **options).image, scan.image) < 0.05
    assert relative_error(abs(reconstruct(data, scan.traj, maps=scan.maps).image), abs(scan.image)) > 0.2


@pytest.mark.parametrize("masked", [False, True])
def test_a_measured_field_map_is_smoothed(reconstruct, blurred, masked):
    scan, data, field = blurred
    noise = np.random.default_rng(0).standard_normal((40, 40))
    inside = scipy.ndimage.binary_fill_holes(abs(scan.image) > 0.05)
    measured = np.where(inside, field["field_map_hz"] + 8 * noise, 0 if masked else 80 * noise)
    options = {**field, "maps": scan.maps, "field_map_hz": measured}
    smooth, rough = (reconstruct(data, scan.traj, smooth_field_map=s, **options).image for s in (True, False))
    ideal = abs(reconstruct(data, scan.traj, maps=scan.maps, **field).image)
    assert relative_error(abs(smooth), ideal) < min(0.1, relative_error(abs(rough), ideal))


def test_a_field_map_brings_out_the_grid_of_a_scanned_phantom():
    folder = Path(__file__).resolve().parents[3] / "shared/data/mri/spiral_phantom_b0"
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    data, k = scipy.io.loadmat(folder / "acrph_noncart_ksp.mat")["dat"], np.load(folder / "ktraj_noncart.npy")
    scan = {"traj": np.stack([k.real, k.imag], -1), "traj_units": "1/m", "fov": 0.384, "shape": (192, 192)}
    field = {"field_map_hz": np.load(folder / "acrph_df.npy"), "dwell_time": 1e-5, "start_time": 4.6e-3}
    plain, corrected = (abs(lw.mri.reconstruct(data, **scan, **options).image) for options in ({}, field))

    def contrast(image):
        """How dark the grid's lines are, where the field is furthest off."""
        profile = image[68:122, 92:122].mean(1)
        return 1 - np.min(profile / scipy.ndimage.uniform_filter1d(profile, 7))

    assert contrast(corrected) > 3 * contrast(plain)
    assert corrected.max() < 1.3 * plain.max()


def test_gridding_with_a_field_map_is_the_exact_adjoint(reconstruct, blurred):
    scan, data, field = blurred
    times = 0.002 + 1e-5 * np.arange(scan.traj.shape[1])
    exact = lw.Nudft(scan.traj, (40, 40), field_map=2 * np.pi * field["field_map_hz"], times=times)
    coil_images = exact.adjoint(data * lw.Nufft(scan.traj, (40, 40)).density_compensation())
    found = reconstruct(data, scan.traj, (40, 40), method="gridding", **field)
    assert relative_error(found.image, np.linalg.norm(coil_images, axis=0)) < 5e-4


def test_a_readout_may_lie_along_the_first_axis(blurred):
    scan, data, field = blurred
    options = {"maps": scan.maps, "method": "gridding", **field}
    turned = lw.mri.reconstruct(data.swapaxes(1, 2), scan.traj.swapaxes(0, 1), **options)
    assert relative_error(turned.image, lw.mri.reconstruct(data, scan.traj, **options).image) < 1e-4


def test_a_noise_scan_whitens_and_leaves_the_shading(reconstruct):
    scan = lw.mri.simulate((48, 48), "cartesian")
    mixing = (np.eye(8) + 0.2 * random_complex((8, 8))) * np.geomspace(0.003, 0.1, 8)[:, None]
    data = scan.kspace + np.tensordot(mixing, random_complex(scan.kspace.shape, 1), 1)
    noise = mixing @ random_complex((8, 4000), 2)
    clean = abs(reconstruct(scan.kspace, lam=0).image)
    inside = abs(scan.image) > 0.1
    white, plain = reconstruct(data, lam=0, noise=noise), reconstruct(data, lam=0)
    assert relative_error(abs(white.image[inside]), clean[inside]) < 0.6 * relative_error(
        abs(plain.image[inside]), clean[inside]
    )
    assert white.noise_level == pytest.approx(np.sqrt(np.mean(abs(noise) ** 2)), 1e-3)
    assert relative_error(reconstruct(data, maps=white.maps, lam=0, noise=noise).image, white.image) < 1e-2


def test_many_coils_are_compressed_at_no_visible_cost(reconstruct):
    scan = lw.mri.simulate((48, 48), coils=32, shots=30, noise=0.005)
    found, whole = (reconstruct(scan.kspace, scan.traj, virtual_coils=n) for n in (None, 0))
    assert found.virtual_coils < whole.virtual_coils == 32
    assert found.maps.shape == scan.maps.shape
    errors = [relative_error(abs(r.image), abs(scan.image)) for r in (found, whole)]
    assert errors[0] < 1.05 * errors[1]


def test_gradient_delays_are_corrected(reconstruct):
    scan = lw.mri.simulate((64, 64), shots=101)
    late = scan.traj + 0.7 * (scan.traj[:, 1:2] - scan.traj[:, :1])
    data = lw.mri.Sense(late, scan.maps).forward(scan.image)
    found = reconstruct(data, scan.traj, maps=scan.maps, correct_delays=True)
    assert found.delays == pytest.approx((0.7, 0.7, 0), abs=0.05)
    assert relative_error(found.image, reconstruct(data, late, maps=scan.maps).image) < 0.03


@pytest.mark.parametrize("sampling", ["radial", "cartesian"])
def test_frames_pool_their_samples_for_the_maps(reconstruct, sampling):
    scan = lw.mri.simulate((48, 48), sampling, **({"shots": 80} if sampling == "radial" else {}))
    if sampling == "radial":
        data, traj = (
            np.stack([a[..., f::8, :] for f in range(8)]) for a in (scan.kspace, scan.traj.transpose(2, 0, 1))
        )
        traj = traj.transpose(0, 2, 3, 1)
    else:
        data, traj = np.stack([scan.kspace * (np.arange(48) % 8 == f)[:, None] for f in range(8)]), None
    found = reconstruct(data, traj, time_reg="tv")
    whole = reconstruct(scan.kspace, scan.traj)
    assert relative_error(found.maps, whole.maps) < 0.05
    assert relative_error(abs(found.image[3]), abs(whole.image)) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field_map_hz": np.ones(SHAPE)}, "needs the time of each sample"),
        ({"field_map_hz": np.ones((9, 6)), "dwell_time": 1e-5}, "field map has shape 9 x 6"),
        ({"field_map_hz": np.full(SHAPE, np.nan), "dwell_time": 1e-5}, "field map is not finite"),
        ({"field_map_hz": np.ones(SHAPE), "times": np.ones(7)}, "times have shape 7"),
        ({"field_map_hz": 300 * np.eye(*SHAPE), "times": np.arange(10.0)}, "Check the units"),
        ({"segments": 4}, "no field map"),
        ({"basis": np.ones((5, 2))}, "basis has shape 5 x 2"),
        ({"basis": np.ones((3, 2))}, "column 1 of the basis"),
        ({"basis": np.eye(3), "time_reg": "tv"}, "one or the other"),
        ({"noise": np.ones((5, 100))}, "noise scan has shape 5 x 100"),
        ({"virtual_coils": 3}, "3 virtual coils"),
        ({"correct_delays": True}, "spokes"),
    ],
)
def test_it_names_what_is_wrong(options, message):
    maps = random_complex((2, *SHAPE), 1)
    traj, _, data = frame_matrices("own", 3, maps)
    with pytest.raises(ValueError, match=message):
        lw.mri.reconstruct(data, traj, maps=maps, frames=True, **options)

from types import SimpleNamespace

import nibabel
import numpy as np
import pytest
from command_line import (
    centred_fft,
    direct_sum,
    magnitude_error,
    noise,
    read_cfl,
    refusal,
    relative_error,
    run,
    table,
    write_cfl,
)

EXACT = "--lambda", 0, "--tol", 1e-5, "--iterations", 200
SHAPE = 10, 13


def as_bart_trajectory(trajectory):
    return np.concatenate([trajectory.T, np.zeros_like(trajectory.T[:1])])


def as_bart_images(images):
    return images.transpose(1, 2, 0)[:, :, None]


def make_scan(shots=20, samples=30):
    """Writes one random scan in both formats."""
    image, maps = noise(*SHAPE), noise(3, *SHAPE, seed=1)
    trajectory = np.random.default_rng(2).uniform(-0.5, 0.5, (shots, samples, 2)) * SHAPE
    kspace = direct_sum(maps * image, trajectory)
    for name, sigpy, bart in [
        ("k", kspace, kspace.T[None]),
        ("t", trajectory, as_bart_trajectory(trajectory)),
        ("m", maps, as_bart_images(maps)),
    ]:
        np.save(name, sigpy)
        write_cfl(name, bart)
    return SimpleNamespace(image=image, maps=maps, trajectory=trajectory, kspace=kspace)


@pytest.mark.parametrize("maps", ["m.cfl", "m.npy"])
@pytest.mark.parametrize("trajectory", ["t.cfl", "t.npy"])
@pytest.mark.parametrize("kspace", ["k.cfl", "k.npy"])
def test_any_mix_of_formats_gives_the_image(kspace, trajectory, maps):
    scan = make_scan()
    run("recon", kspace, "-t", trajectory, "--maps", maps, "-o", "x.npy", "-o", "x.cfl", *EXACT)
    assert relative_error(np.load("x.npy"), scan.image) < 2e-3
    np.testing.assert_array_equal(read_cfl("x"), np.load("x.npy"))


def test_as_many_shots_as_samples_are_ambiguous_only_between_formats():
    scan = make_scan(24, 24)
    for extension in ["cfl", "npy"]:
        run("recon", f"k.{extension}", "-t", f"t.{extension}", "--maps", "m.npy", "-o", "x.npy", *EXACT)
        assert relative_error(np.load("x.npy"), scan.image) < 2e-3
    assert "more than one way" in refusal("recon", "k.cfl", "-t", "t.npy", "-o", "x.npy")


@pytest.mark.parametrize(
    ("units", "scale", "options"),
    [("pixel", 1 / np.array(SHAPE), []), ("1/m", np.array([5, 4]), ["--fov", "0.2x0.25"])],
)
def test_trajectory_units(units, scale, options):
    scan = make_scan()
    np.save("t.npy", scan.trajectory * scale)
    run(
        "recon",
        "k.npy",
        "-t",
        "t.npy",
        "--maps",
        "m.npy",
        "--traj-units",
        units,
        *options,
        "-o",
        "x.npy",
        *EXACT,
    )
    assert relative_error(np.load("x.npy"), scan.image) < 2e-3


def test_size_and_field_of_view_give_the_voxel_size():
    make_scan()
    run("recon", "k.cfl", "-t", "t.cfl", "--size", 16, "--fov", 0.32, "--method", "gridding", "-o", "x.nii")
    image = nibabel.load("x.nii")
    assert image.shape == (16, 16, 1)
    assert image.header.get_zooms()[:2] == (20, 20)


@pytest.mark.parametrize("dimension", [4, 10, 13])
def test_frames_of_one_coil_are_stacked_and_not_taken_for_coils(dimension):
    images = noise(3, *SHAPE)
    write_cfl("k", centred_fft(images).transpose(1, 2, 0).reshape(*SHAPE, *[1] * (dimension - 2), 3))
    np.save("m.npy", np.ones(SHAPE))
    run("recon", "k.cfl", "--maps", "m.npy", "-o", "x.npy", "-o", "x.cfl", *EXACT)
    assert relative_error(np.load("x.npy"), images) < 1e-4
    assert read_cfl("x").shape == read_cfl("k").shape
    np.testing.assert_array_equal(read_cfl("x").squeeze(), np.load("x.npy").transpose(1, 2, 0))


def test_each_frame_may_have_its_own_trajectory():
    scan = make_scan()
    paths = [scan.trajectory, -scan.trajectory]
    frames = [direct_sum(scan.maps * scan.image, path).T[None] for path in paths]
    write_cfl("k", np.stack(frames, -1)[:, :, :, :, None, :])
    write_cfl("t", np.stack([as_bart_trajectory(path) for path in paths], -1)[:, :, :, None, None, :])
    run("recon", "k", "-t", "t", "--maps", "m", "-o", "x.npy", *EXACT)
    assert relative_error(np.load("x.npy"), np.stack([scan.image] * 2)) < 2e-3


def test_cartesian_cfl_keeps_its_dimensions():
    scan = make_scan()
    write_cfl("k", centred_fft(scan.maps * scan.image).transpose(1, 2, 0)[None])
    write_cfl("m", scan.maps.transpose(1, 2, 0)[None])
    run("recon", "k", "--maps", "m", "-o", "x", *EXACT)
    assert relative_error(read_cfl("x"), scan.image[None]) < 1e-3


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("k", lambda k: k[0], "1 x samples x shots x coils"),
        ("k", lambda k: k[:, 1:], "580 samples"),
        ("k", lambda k: np.where(k == k.flat[7], np.nan, k), "finite"),
        ("t", lambda t: t / 13, "--traj-units"),
        ("t", lambda t: t * 1j, "imaginary"),
        ("t", lambda t: t.T, "3 x samples x shots"),
        ("m", lambda m: m[..., :2], "2 coils; expected 3"),
    ],
)
def test_bad_input_is_named_and_leaves_no_output(name, spoil, cause):
    make_scan()
    write_cfl(name, spoil(read_cfl(name)))
    assert cause in refusal("recon", "k", "-t", "t", "--maps", "m", "-o", "x.cfl", "-o", "x.png")


def test_an_absent_device_and_a_job_too_large_are_refused():
    make_scan()
    assert "cuda:63" in refusal("recon", "k", "-t", "t", "-o", "x.png", "--device", "cuda:63")
    write_cfl("t", noise(3, 30, 20).real * 500)
    assert "memory" in refusal("recon", "k", "-t", "t", "-o", "x.png", "--size", 4096)


def test_iterations_alone_are_exact_and_a_missed_tolerance_exits_1():
    make_scan()
    arguments = "recon", "k", "-t", "t", "--maps", "m", "-o", "x.npy", "--iterations", 2, "--lambda", 0.25
    summary = table(run(*arguments, "--device", "cpu", "--threads", 1).stderr)
    assert "1 thread" in summary["device"]
    assert (summary["data"], summary["image"]) == ("3 coils x 600 samples", "10 x 13")
    assert (summary["lambda"], summary["iterations"]) == ("0.25", "2")
    assert 0 < float(summary["residual"]) < 1
    assert "not reached" in run(*arguments, "--tol", 1e-6, status=1).stderr


@pytest.mark.parametrize("extension", ["cfl", "npy"])
@pytest.mark.parametrize(
    ("sampling", "size"),
    [("radial", "64x48"), ("spiral", "64"), ("cartesian", "64x48"), ("radial", "32x32x32")],
)
def test_a_simulated_scan_reconstructs_with_defaults(sampling, size, extension):
    kspace, truth = f"k.{extension}", f"truth.{extension}"
    trajectory = [] if sampling == "cartesian" else ["-t", f"t.{extension}"]
    run("simulate", "-o", kspace, *trajectory, "--image", truth, "--sampling", sampling, "--size", size)
    result = run("recon", kspace, *trajectory, "--size", size, "-o", "x.npy", "--reference", truth)
    error = magnitude_error(np.load("x.npy"), np.load(truth) if extension == "npy" else read_cfl("truth"))
    assert error < 0.25  # the skull is thinner than a voxel at these sizes
    assert float(result.stdout.split()[-1]) == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize("extension", ["cfl", "npy"])
def test_saved_maps_give_the_same_image_again(extension):
    run("simulate", "-o", "k", "-t", "t", "--size", "48x40", "--coils", 4)
    scan = "k", "-t", "t", "--size", "48x40"
    run("recon", *scan, "-o", "x.npy", "--save-maps", f"saved.{extension}")
    run("maps", *scan, "-o", f"alone.{extension}")
    for maps in ["saved", "alone"]:
        run("recon", *scan, "--maps", f"{maps}.{extension}", "-o", "again.npy")
        assert relative_error(np.load("again.npy"), np.load("x.npy")) < 1e-3


def test_the_exact_sum_leaves_only_rounding():
    scan = make_scan()
    arguments = "recon", "k.npy", "-t", "t.npy", "--maps", "m.npy", "--lambda", 0, "--iterations", 100
    run(*arguments, "-o", "fast.npy")
    run(*arguments, "-o", "exact.npy", "--exact")
    errors = [relative_error(np.load(name), scan.image) for name in ("exact.npy", "fast.npy")]
    assert errors[0] < 3e-6 < errors[1]

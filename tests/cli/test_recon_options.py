"""What `recon` hands the solver from its flags and its files."""

import os
import subprocess
from pathlib import Path

import ismrmrd_files
import numpy as np
import pytest
import scipy.io
import twix_files
from command_line import (
    PROGRAM,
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
from phantoms import coil_maps, oversampled, phantom

IMAGE, MAPS = phantom(24, 20), coil_maps(4, 24, 20)
KSPACE = centred_fft(MAPS * IMAGE)
PLAIN = "--lambda", 0, "--iterations", 60


def spokes(count, turn=0):
    angles = np.pi * (np.arange(count) + turn) / count
    return np.linspace(-0.5, 0.5, 48, endpoint=False)[:, None] * (
        np.stack([np.cos(angles), np.sin(angles)], -1)[:, None] * (24, 20)
    )


def recon(*arguments):
    summary = table(run("recon", *arguments, "-o", "x.npy").stderr)
    return np.load("x.npy"), summary


@pytest.mark.parametrize("coils_last", [True, False])
def test_matlab_variables_reconstruct_like_numpy_arrays(coils_last):
    def stored(array):
        return np.moveaxis(array, 0, -1) if coils_last else array

    scipy.io.savemat("a.mat", {"KSpace": stored(KSPACE), "sens": stored(MAPS), "mask": np.ones((24, 20))})
    assert relative_error(recon("a.mat", "--maps", "a.mat", *PLAIN)[0], IMAGE) < 1e-4

    path = np.random.default_rng(0).uniform(-0.5, 0.5, (40, 40, 2)) * (24, 20)
    per_metre = path / (0.24, 0.2) @ (1, 1j)
    scipy.io.savemat("b.mat", {"kdata": stored(direct_sum(MAPS * IMAGE, path)), "ktraj": per_metre})
    image, _ = recon("b.mat", "--maps", "a.mat:sens", "--traj-units", "1/m", "--fov", "0.24x0.2", *PLAIN)
    assert relative_error(image, IMAGE) < 5e-3
    Path("link.npy").symlink_to("a.mat")
    assert "is an input" in refusal("recon", "a.mat:KSpace", "-o", "link.npy")


@pytest.mark.parametrize("prior", ["wavelet", "tv", "anatomical"])
def test_priors_remove_noise(prior):
    np.savez("a.npz", kspace=KSPACE + 0.2 * noise(*KSPACE.shape), maps=MAPS, image=IMAGE)
    anatomy = ["--anatomy", "a.npz:image"] if prior == "anatomical" else []
    plain, _ = recon("a.npz", "--maps", "a.npz", *PLAIN)
    options = "--reg", prior, "--lambda", "auto", "--noise-level", 0.2 * np.sqrt(2), *anatomy
    image, summary = recon("a.npz", "--maps", "a.npz", *options)
    assert summary["regulariser"] == prior
    assert relative_error(image, IMAGE) < 0.95 * relative_error(plain, IMAGE)


def test_a_noise_scan_whitens_the_coils_and_gives_the_level():
    levels = np.array([0.01, 0.01, 0.01, 0.4])[:, None]
    noisy = KSPACE + levels[..., None] * noise(*KSPACE.shape)
    # Taken four times as fast, the noise scan's samples are twice as noisy.
    samples = 2 * levels * noise(4, 2000, seed=1)
    records = [ismrmrd_files.record(samples, flags=["NOISE_MEASUREMENT"], sample_time_us=2)]
    ismrmrd_files.write_scan(records + ismrmrd_files.lines(noisy, sample_time_us=8), (24, 20))
    np.savez("a.npz", maps=MAPS, kspace=noisy, samples=samples.T)
    white, summary = recon("scan.h5", "--maps", "a.npz", *PLAIN)
    coloured, _ = recon("scan.h5", "--maps", "a.npz", "--no-whiten", *PLAIN)
    assert relative_error(white, IMAGE) < 0.25 * relative_error(coloured, IMAGE)
    assert float(summary["noise level"]) == pytest.approx(np.sqrt(2 * np.mean(levels**2)), rel=0.05)
    for source in ("a.npz:samples", "scan.h5"):
        assert relative_error(recon("a.npz", "--maps", "a.npz", "--noise", source, *PLAIN)[0], white) < 1e-4


def test_a_separate_noise_scan_allows_for_dwell_times_and_averages():
    records = [ismrmrd_files.record(noise(4, 2000), flags=["NOISE_MEASUREMENT"], sample_time_us=2)]
    ismrmrd_files.write_scan(records, (24, 20))
    Path("scan.h5").rename("noise.h5")
    ismrmrd_files.write_scan(2 * ismrmrd_files.lines(KSPACE, sample_time_us=8), (24, 20))
    _, summary = recon("scan.h5", "--noise", "noise.h5")
    assert float(summary["noise level"]) == pytest.approx(np.sqrt(2 * (2 / 8) / 2), rel=0.05)


def test_noise_that_cannot_whiten_is_refused():
    np.savez("a.npz", kspace=KSPACE, short=noise(4, 6), blank=np.zeros((4, 600)))
    assert "at least 16" in refusal("recon", "a.npz", "--noise", "a.npz:short", "-o", "x.npy")
    assert "zero everywhere" in refusal("recon", "a.npz", "--noise", "a.npz:blank", "-o", "x.npy")


def test_a_rough_field_map_can_be_taken_as_it_is():
    field, times = 20 * noise(24, 20).real, 2e-4 * np.arange(20)
    lines = [centred_fft(MAPS * IMAGE * np.exp(-2j * np.pi * field * t))[..., i] for i, t in enumerate(times)]
    np.savez("a.npz", kspace=np.stack(lines, -1), maps=MAPS, field=field)
    common = "a.npz", "--maps", "a.npz", "--field-map", "a.npz:field", "--dwell", 2e-4, *PLAIN
    exact, summary = recon(*common, "--no-smooth-field-map")
    assert relative_error(exact, IMAGE) < 0.01 < relative_error(recon(*common)[0], IMAGE)
    assert "not smoothed" in summary["field map"]


def test_a_field_map_takes_its_times_from_a_header_a_flag_or_a_file():
    field, path, times = 150 * np.abs(MAPS[0]), spokes(40), 1e-4 * np.arange(48)
    turned = [
        direct_sum(MAPS * IMAGE * np.exp(-2j * np.pi * field * t), path[:, i]) for i, t in enumerate(times)
    ]
    kspace = np.stack(turned, -1)
    np.savez(
        "a.npz",
        kspace=kspace,
        traj=path,
        maps=MAPS,
        field=field,
        times=times,
        sharp=direct_sum(MAPS * IMAGE, path),
    )
    records = [
        ismrmrd_files.record(kspace[:, shot], shot, trajectory=path[shot], sample_time_us=100)
        for shot in range(40)
    ]
    ismrmrd_files.write_scan(records, (24, 20), kind="radial")
    common = "--maps", "a.npz", "--lambda", 1e-3, "--iterations", 30
    sharp, _ = recon("a.npz:sharp", *common)
    blurred = relative_error(recon("a.npz", *common)[0], sharp)
    for scan in (["scan.h5"], ["a.npz", "--dwell", 1e-4], ["a.npz", "--times", "a.npz:times"]):
        assert relative_error(recon(*scan, *common, "--field-map", "a.npz:field")[0], sharp) < 0.1 * blurred


def test_each_slice_has_its_own_field_map_which_may_leave_out_the_oversampling():
    # Across the readout's 48 samples, each of these turns by whole cycles, and so shifts its image.
    shifts = np.array([2, -3])
    records = []
    for index, shift in enumerate(shifts):
        kspace = centred_fft(np.roll(oversampled(MAPS * IMAGE), shift, 1))
        records += twix_files.lines(kspace, Sli=index, position=(0, 0, 5 * index))
    twix_files.write_twix(twix_files.measurement(records, twix_files.protocol(24, 20)))
    np.savez("a.npz", maps=MAPS, field=shifts[:, None, None] / (48 * 2.5e-6) * np.ones((24, 20)))
    images, _ = recon("scan.dat", "--maps", "a.npz", "--field-map", "a.npz:field", *PLAIN)
    assert magnitude_error(images, np.stack([IMAGE] * 2)) < 2e-3


def test_a_basis_joins_the_frames_of_each_slice():
    basis = np.linalg.qr(np.vander(np.linspace(0, 1, 6), 2))[0]
    coefficients = noise(2, 2, 24, 20)
    images = np.einsum("tc,scxy->stxy", basis, coefficients)
    sampled = np.arange(20) % 2 == np.arange(6)[:, None, None, None] % 2
    kspace = centred_fft(images[:, :, None] * MAPS) * sampled
    write_cfl("k", kspace.transpose(3, 4, 2, 1, 0).reshape(24, 20, 1, 4, 1, 6, *[1] * 7, 2))
    np.savez("a.npz", maps=MAPS, basis=basis)
    found, _ = recon("k", "--maps", "a.npz", "--basis", "a.npz:basis", "--save-components", "c.cfl", *PLAIN)
    assert relative_error(found, images) < 1e-3
    assert relative_error(read_cfl("c").squeeze(), coefficients.transpose(2, 3, 1, 0)) < 1e-3
    assert read_cfl("c").shape[6] == 2


@pytest.mark.parametrize("name", ["a.npz", "a.mat"])
def test_a_prior_along_time_shares_the_spokes_of_frames(name):
    paths = np.stack([spokes(5, turn) for turn in np.arange(6) * 0.618 % 1])
    kspace = np.stack([direct_sum(MAPS * IMAGE, path) for path in paths])
    np.savez("a.npz", kspace=kspace, traj=paths, maps=MAPS)
    scipy.io.savemat("a.mat", {"kspace": kspace.T, "traj": (paths @ (1, 1j)).T})
    scan, truth = (name, "--frames", 6, "--maps", "a.npz"), np.stack([IMAGE] * 6)
    apart, _ = recon(*scan)
    together, _ = recon(*scan, "--time-reg", "tv", "--time-lambda", 0.05, "--iterations", 100)
    assert relative_error(together, truth) < 0.7 * relative_error(apart, truth)
    np.save("still.npy", KSPACE)
    assert "--frames" in refusal("recon", "still.npy", "--time-reg", "tv", "-o", "y.npy")


@pytest.mark.parametrize("extension", ["cfl", "npy"])
def test_saved_sets_of_maps_are_read_back(extension):
    np.save("k.npy", KSPACE)
    image, _ = recon("k.npy", "--sets", 2, "--save-maps", f"m.{extension}", "--lambda", 0.01)
    assert relative_error(recon("k.npy", "--maps", f"m.{extension}", "--lambda", 0.01)[0], image) < 1e-2


def test_frames_side_by_side_give_the_same_images_and_the_same_refusal():
    frames = np.stack([KSPACE * (1 + index) for index in range(9)])
    np.save("k.npy", frames)
    alone, _ = recon("k.npy", "--frames", 9, "--threads", 1, "--virtual-coils", 3)
    assert (
        relative_error(recon("k.npy", "--frames", 9, "--threads", 4, "--virtual-coils", 3)[0], alone) < 1e-4
    )
    frames[6, 0, 0, 0] = np.nan
    np.save("k.npy", frames)
    assert "frame 7/9: a value in the k-space is not finite" in refusal(
        "recon", "k.npy", "--frames", 9, "--threads", 4, "-o", "y.npy"
    )


@pytest.mark.parametrize(("coils", "threads"), [(8, 1), (20, 1), (20, 4)])
def test_the_phase_between_the_echoes_of_a_slice_is_true(coils, threads):
    slope = np.linspace(-1, 1, 32)
    rate = (0.5j + 0.8j * slope[:, None]) - 0.4 * (1 + 0.8 * slope)
    echoes = phantom(32, 32) * np.exp(np.arange(3)[:, None, None] * rate)
    maps = coil_maps(coils, 32, 32)
    kspace = centred_fft(np.stack([maps, np.roll(maps, 3, 0)])[:, None] * echoes[:, None])
    kspace += 0.002 * noise(*kspace.shape)
    write_cfl("k", kspace.transpose(3, 4, 2, 1, 0).reshape(32, 32, 1, coils, 1, 3, *[1] * 7, 2))
    run("maps", "k.cfl", "-o", "alone.cfl")
    image, _ = recon("k.cfl", "--threads", threads, "--save-maps", "saved.cfl")
    assert relative_error(recon("k.cfl", "--maps", "saved.cfl")[0], image) < 0.01
    for found in (image, recon("k.cfl", "--maps", "alone.cfl")[0]):
        assert relative_error(found * found[:, :1].conj(), np.stack(2 * [echoes * echoes[0].conj()])) < 0.03


def test_an_empty_slice_gives_an_empty_image():
    np.save("k.npy", np.stack([0 * KSPACE, KSPACE, 0 * KSPACE]))
    images, summary = recon("k.npy", "--frames", 3, "--save-maps", "m.npy")
    assert magnitude_error(images[1], IMAGE) < 0.05
    assert not images[::2].any()
    assert not np.load("m.npy")[::2].any()
    assert summary["maps"] == "estimated"
    np.save("k.npy", np.stack([0 * KSPACE] * 2))
    assert "zero everywhere" in refusal("recon", "k.npy", "--frames", 2, "-o", "y.npy")


def test_memory_does_not_grow_with_the_file():
    def peak_bytes(repetitions):
        kspace = noise(32, 128, 32)
        records = [line for index in range(repetitions) for line in twix_files.lines(kspace, Rep=index)]
        twix_files.write_twix(twix_files.measurement(records, twix_files.protocol(64, 32)))
        command = [
            PROGRAM,
            "recon",
            "scan.dat",
            "--method",
            "gridding",
            "-o",
            "x.npy",
            "--threads",
            "2",
            "-q",
        ]
        peak = 0
        with subprocess.Popen(command) as process, open(f"/proc/{process.pid}/status") as status:
            while "VmHWM" in (text := status.read()):
                peak = int(text.split("VmHWM:")[1].split()[0]) * 1024
                status.seek(0)
        assert process.returncode == 0
        return peak

    assert peak_bytes(64) - peak_bytes(8) < 16e6  # the file grows by 60 MB


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--reg anatomical", "--anatomy"),
        ("--reg sparse", "wavelet"),
        ("--time-lambda 1", "needs --time-reg"),
        ("--dwell 1e-5", "need --field-map"),
        ("--max-memory 8Q", "such as 500M"),
        ("--partial-fourier yes", "pocs or zero-fill"),
        ("--method gridding --reg tv", "takes no --reg"),
    ],
)
def test_contradictions_are_bad_usage(options, cause):
    assert cause in refusal("recon", "k.npy", "-o", "x.npy", *options.split(), status=2)


@pytest.mark.parametrize("threads", [1, 2])
def test_reading_and_writing_keep_to_the_threads_given(threads):
    run("simulate", "-o", "k.cfl", "-t", "t.cfl", "--maps", "m.cfl", "--size", "256x256", "--shots", 32)
    # libgomp then prints the size of each new team.
    watched = {"OMP_NUM_THREADS": "3", "OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team of %N"}
    options = f"--maps m.cfl -o x.nii --iterations 1 --device cpu --threads {threads} -q".split()
    teams = run("recon", "k.cfl", "-t", "t.cfl", *options, env=os.environ | watched).stderr
    assert set(teams.splitlines()) - {"team of 1"} == ({"team of 2"} if threads == 2 else set())

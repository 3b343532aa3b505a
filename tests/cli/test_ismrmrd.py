import shutil
import subprocess
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
from command_line import (
    centred_fft,
    direct_sum,
    magnitude_error,
    noise,
    read_cfl,
    read_png,
    refusal,
    relative_error,
    run,
    table,
)
from ismrmrd_files import PATIENT, lines, record, write_scan

KSPACE = noise(2, 8, 6)
AXIAL = {"read_dir": (1, 0, 0), "phase_dir": (0, 1, 0), "slice_dir": (0, 0, 1)}
GENERATOR = "ismrmrd_generate_cartesian_shepp_logan"


def exported(content="kspace"):
    run("convert", "scan.h5", "out.npy", "--as", content)
    return np.load("out.npy")


def quick_look(*outputs):
    return run("recon", "scan.h5", "--method", "gridding", *(f"--output={name}" for name in outputs))


@pytest.mark.parametrize(
    "flag",
    [
        "NOISE_MEASUREMENT",
        "DUMMYSCAN_DATA",
        "NAVIGATION_DATA",
        "PHASECORR_DATA",
        "HPFEEDBACK_DATA",
        "RTFEEDBACK_DATA",
        "PARALLEL_CALIBRATION",
    ],
)
def test_other_records_stay_out_of_the_image(flag):
    write_scan([record(noise(2, 8, seed=1), 3, flags=[flag]), *lines(KSPACE)], (8, 6))
    np.testing.assert_array_equal(exported(), KSPACE)


@pytest.mark.parametrize("flagged", [2, 6])
def test_the_surface_coil_flag_drops_only_records_of_another_length(flagged):
    flags = ["SURFACECOILCORRECTIONSCAN_DATA"]
    records = lines(KSPACE, flags=flags)[:flagged] + lines(KSPACE)[flagged:]
    write_scan([record(noise(1, 3), flags=flags), *records], (8, 6))
    np.testing.assert_array_equal(exported(), KSPACE)
    assert table(run("info", "scan.h5").stdout)["left out"] == "1 surface-coil"


def test_discards_asymmetric_echo_and_partial_fourier_keep_the_centre():
    acquired = np.pad(KSPACE[:, 2:, 1:], ((0, 0), (3, 1), (0, 0)), constant_values=99)
    write_scan(lines(acquired, discard_pre=3, discard_post=1, center_sample=5), (8, 6), centre=2)
    np.testing.assert_array_equal(exported(), np.pad(KSPACE[:, 2:, 1:], ((0, 0), (2, 0), (1, 0))))


def test_averages_are_averaged_line_by_line():
    write_scan([*lines(KSPACE), *lines(3 * KSPACE, counters={"average": 1})[:2]], (8, 6))
    np.testing.assert_allclose(exported(), KSPACE * [2, 2, 1, 1, 1, 1], rtol=1e-6)


def test_oversampling_is_cropped_on_every_axis():
    image = noise(1, 12, 9, 6)
    write_scan(lines(centred_fft(image, 3)), (12, 9, 6), (8, 6, 5))
    assert "cropped" in quick_look("x.npy", "x.nii").stderr
    assert magnitude_error(np.load("x.npy"), image[0, 2:10, 1:7, 1:6]) < 1e-5
    assert nibabel.load("x.nii").header.get_zooms() == (2, 3, 5)


def test_a_finer_recon_space_is_reached_by_zero_filling():
    write_scan(lines(KSPACE), (8, 6), (8, 12), recon_voxel=(2, 1.5, 5))
    np.testing.assert_array_equal(exported(), np.pad(KSPACE, ((0, 0), (0, 0), (3, 3))))


@pytest.mark.parametrize(("recon", "recon_voxel", "kept"), [(32, 3.08, 32), (50, 3, 41), (20, 6.15, 41)])
def test_a_recon_space_that_does_not_fit_the_encoded_voxels(recon, recon_voxel, kept):
    write_scan(lines(noise(1, 8, 41)), (8, 41), (8, recon), recon_voxel=(2, recon_voxel, 5))
    assert ("keeps the encoded voxels" in quick_look("x.nii").stderr) == (kept != recon)
    image = nibabel.load("x.nii")
    assert (image.shape[1], image.header.get_zooms()[1]) == (kept, 3)


def test_maps_may_leave_out_the_oversampling():
    image, maps = noise(8, 6), noise(2, 8, 6, seed=1)
    write_scan(lines(centred_fft(np.pad(maps * image, ((0, 0), (4, 4), (0, 0))))), (16, 6), (8, 6))
    np.save("maps.npy", maps)
    run(
        "recon",
        "scan.h5",
        "--maps",
        "maps.npy",
        "--lambda",
        0,
        "--tol",
        1e-5,
        "--iterations",
        200,
        "-o",
        "x.npy",
    )
    assert relative_error(np.load("x.npy"), image) < 1e-3


@pytest.mark.parametrize(
    ("counter", "dimension"), [("contrast", 5), ("set", 6), ("repetition", 10), ("phase", 11)]
)
def test_slices_and_other_frames_are_stacked(counter, dimension):
    images = noise(3, 2, 1, 8, 6)
    records = [
        lines(centred_fft(images[slice_, frame]), counters={"slice": slice_, counter: frame})
        for frame, slice_ in np.ndindex(2, 3)
    ]
    write_scan([line for group in zip(*records, strict=True) for line in group], (8, 6))
    quick_look("x.npy", "x.cfl")
    assert magnitude_error(np.load("x.npy"), images[:, :, 0]) < 1e-5
    assert (read_cfl("x").shape[dimension], read_cfl("x").shape[13]) == (2, 3)


@pytest.mark.parametrize(
    ("read", "phase"),
    [
        ((1, 0, 0), (0, 1, 0)),
        ((0, 1, 0), (-1, 0, 0)),
        ((0, 0, 1), (1, 0, 0)),
        ((0, -1, 0), (0, 0, -1)),
        ((0.8, 0.6, 0), (0.6, -0.8, 0)),
    ],
)
@pytest.mark.parametrize("handedness", [1, -1])
def test_nifti_and_png_show_the_patient_the_same_way_up(read, phase, handedness):
    normal = handedness * np.cross(read, phase)
    placement = {"read_dir": read, "phase_dir": phase, "slice_dir": tuple(normal), "position": (10, 20, 30)}
    write_scan(lines(KSPACE, **placement), (8, 6))
    quick_look("x.nii", "x.png")
    image = nibabel.load("x.nii")
    to_ras = np.array([-1, -1, 1])
    np.testing.assert_allclose(
        image.affine[:3, :3].T, to_ras * [read, phase, normal] * [[2], [3], [5]], atol=1e-5
    )
    np.testing.assert_allclose(image.affine @ [4, 3, 0, 1], [-10, -20, 30, 1], atol=1e-4)
    np.testing.assert_allclose(image.get_qform(coded=True)[0], image.affine, atol=5e-3)
    # A radiologist has right or anterior on the left, and anterior or superior on top.
    view = nibabel.as_closest_canonical(image).get_fdata().squeeze().T[::-1, ::-1]
    np.testing.assert_allclose(read_png("x.png"), 255 * view / view.max(), atol=0.51)


@pytest.mark.parametrize(
    ("heights", "order"), [((0, 7, 14), [0, 1, 2]), ((14, 7, 0), [0, 1, 2]), ((0, 14, 7), [0, 2, 1])]
)
def test_even_slices_form_a_volume(heights, order):
    images = noise(3, 1, 8, 6)
    records = []
    for index, height in enumerate(heights):
        records += lines(
            centred_fft(images[index]), counters={"slice": index}, position=(0, 0, height), **AXIAL
        )
    write_scan(records, (8, 6))
    quick_look("x.nii")
    volume = nibabel.load("x.nii")
    assert magnitude_error(volume.get_fdata(), images[order, 0].transpose(1, 2, 0)) < 1e-5
    assert [(volume.affine @ [0, 0, k, 1])[2] for k in range(3)] == [heights[index] for index in order]


def test_zero_directions_are_marked_unknown_and_the_patient_is_never_named():
    write_scan(lines(KSPACE), (8, 6))
    summary = quick_look("x.nii", "x.png").stderr
    header = nibabel.load("x.nii").header
    assert header["qform_code"] == header["sform_code"] == 0
    assert header.get_zooms() == (2, 3, 5)
    assert "no orientation" in summary
    assert PATIENT not in summary + run("info", "scan.h5").stdout
    assert PATIENT.encode() not in Path("x.nii").read_bytes() + Path("x.png").read_bytes()


def write_readouts(stored, encoded, kspace=None, **options):
    kspace = noise(2, *stored.shape[:2]) if kspace is None else kspace
    records = [record(kspace[:, shot], shot, trajectory=path, **options) for shot, path in enumerate(stored)]
    write_scan(records, encoded, kind="spiral")
    return kspace


def random_trajectory(*shape):
    return np.random.default_rng(0).uniform(-0.5, 0.5, (9, 40, len(shape))) * shape


def test_density_weights_are_not_kz_and_discards_apply_to_the_trajectory():
    trajectory = random_trajectory(8, 6)
    weighted = np.concatenate([trajectory, np.abs(trajectory[..., :1])], -1)
    kspace = write_readouts(weighted, (8, 6), discard_pre=2, discard_post=1)
    np.testing.assert_allclose(exported("trajectory"), trajectory[:, 2:-1], rtol=1e-6)
    np.testing.assert_array_equal(exported(), kspace[:, :, 2:-1])


@pytest.mark.parametrize("shape", [(8, 6), (4, 6, 4)])
def test_a_normalised_trajectory_is_settled_by_the_matrix(shape):
    image, trajectory = noise(1, *shape), random_trajectory(*shape)
    write_readouts(trajectory / shape, shape, direct_sum(image, trajectory))
    np.save("maps.npy", np.ones(shape))
    result = run("recon", "scan.h5", "--maps", "maps.npy", "--lambda", 0, "--iterations", 60, "-o", "x.npy")
    assert "header's matrix" in result.stderr
    assert relative_error(np.load("x.npy"), image[0]) < 2e-3


def test_a_stack_of_readouts_takes_kz_from_the_partition_and_averages_repeats():
    path, data = random_trajectory(8, 6)[0], noise(4, 2, 40)
    records = [
        record(data[kz] * (1 + 2 * average), 0, kz, trajectory=path, counters={"average": average})
        for average, kz in np.ndindex(2, 4)
    ]
    write_scan(records, (8, 6, 4), kind="spiral")
    np.testing.assert_array_equal(exported("trajectory")[:, 0, 2], [-2, -1, 0, 1])
    np.testing.assert_allclose(exported(), 2 * data.swapaxes(0, 1), rtol=1e-6)


def test_a_trajectory_file_serves_a_scan_that_stores_none():
    image, trajectory = noise(1, 8, 6), random_trajectory(8, 6)
    write_scan([record(shot) for shot in direct_sum(image, trajectory).swapaxes(0, 1)], (8, 6), kind="radial")
    assert "give one with -t" in refusal("recon", "scan.h5", "-o", "x.npy")
    np.save("t.npy", trajectory)
    run("recon", "scan.h5", "-t", "t.npy", "--lambda", 0, "--iterations", 60, "-o", "x.npy")
    assert magnitude_error(np.load("x.npy"), image[0]) < 2e-3


@pytest.mark.parametrize(
    ("extra", "kind", "cause"),
    [
        ([], "epi", "EPI"),
        ([record(noise(2, 8), flags=["REVERSE"])], "cartesian", "acquisition 6 is a reversed readout"),
        ([record(noise(3, 8))], "cartesian", "has 3 coils; expected 2"),
        ([record(noise(2, 8), 9)], "cartesian", "spans 10 lines"),
        ([record(noise(2, 8), discard_pre=8)], "cartesian", "discards 8 of its 8"),
        ([record(noise(2, 8), encoding_space_ref=1)], "cartesian", "encoding 1"),
        ([record(noise(2, 8), counters={"slice": 1, "set": 1})], "cartesian", "2 slices x 2 sets"),
    ],
)
def test_refuses_what_it_cannot_reconstruct(extra, kind, cause):
    write_scan(lines(KSPACE) + extra, (8, 6), kind=kind)
    assert cause in refusal("recon", "scan.h5", "-o", "x.png")


def test_damaged_files_get_one_line():
    write_scan(lines(KSPACE), (8, 6))
    whole = Path("scan.h5").read_bytes()
    Path("cut.h5").write_bytes(whole[:5000])
    Path("text.h5").write_text("text")
    with h5py.File("other.h5", "w") as file:
        file["kspace"] = KSPACE
    assert (
        refusal("info", "cut.h5")
        == f"lanewise: cut.h5: is truncated: found 5000 bytes, expected {len(whole)}\n"
    )
    assert refusal("info", "text.h5") == "lanewise: text.h5: HDF5 cannot read it: file signature not found\n"
    assert "0 groups with an ISMRMRD header" in refusal("info", "other.h5")


@pytest.mark.skipif(not shutil.which(GENERATOR), reason="ismrmrd-tools is not installed")
def test_calibration_lines_feed_the_maps_of_an_accelerated_scan():
    options = "-m 96 -c 8 -a 2 -w 24 -n 0.001 -C -k -o scan.h5"
    subprocess.run([GENERATOR, *options.split()], check=True, capture_output=True)
    run("recon", "scan.h5", "-o", "x.npy", "--save-maps", "maps.npy")
    with h5py.File("scan.h5") as file:
        coil_images = file["dataset/coil_images"][0].view(np.complex64)
    expected = np.linalg.norm(coil_images, axis=0).T[48:144]
    assert magnitude_error(np.load("x.npy"), np.stack([expected] * 2)) < 0.05
    run("recon", "scan.h5", "--maps", "maps.npy", "-o", "again.npy")
    assert relative_error(np.load("again.npy"), np.load("x.npy")) < 1e-3

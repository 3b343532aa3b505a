import pickle
import shutil
import subprocess
from pathlib import Path

import ismrmrd_files
import nibabel
import numpy as np
import pytest
from command_line import centred_fft, noise, read_png, refusal, relative_error, run, write_cfl
from phantoms import oversampled
from scipy.spatial.transform import Rotation
from twix_files import PATIENT, lines, measurement, protocol, write_twix

import lanewise as lw

pydicom = pytest.importorskip("pydicom")
needs_tools = pytest.mark.skipif(
    not (shutil.which("dciodvfy") and shutil.which("dcm2niix")), reason="dicom3tools or dcm2niix is absent"
)


def write_stack(angles=(0, 0, 0), slices=3, partitions=1, **frames):
    """scan.dat, with slices 7 mm apart or one slab; `frames` counts "Eco" or "Rep"."""
    turn = Rotation.from_euler("xyz", angles, degrees=True)
    records = []
    for seed, (index, *counts) in enumerate(np.ndindex(slices, *frames.values())):
        kspace = centred_fft(oversampled(1e-5 * noise(1, 12, 9, partitions, seed=seed)), 3)
        position = np.array([10, -20, 30]) + 7 * index * turn.as_matrix()[:, 2]
        place = {"position": position, "quaternion": np.roll(turn.as_quat(), 1), "Sli": index}
        records += lines(kspace, **place, **dict(zip(frames, counts, strict=True)))
    slab = {"sKSpace__ucDimension": 4, "sKSpace__lPartitions": partitions} if partitions > 1 else {}
    write_twix(measurement(records, protocol(12, 9, (2, 2, 5 * partitions), **slab)))


def quick_look(*outputs, scan="scan.dat", options=()):
    return run("recon", scan, "--method", "gridding", *(f"--output={name}" for name in outputs), *options)


def series(folder="series"):
    return sorted(Path(folder).glob("*.dcm"))


def assert_valid(path):
    report = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
    assert "MRImage" in report
    assert all(
        "Laterality" in line or "PatientPosition" in line for line in report.splitlines() if "Warning" in line
    )
    assert "Error" not in report, report


def converted():
    """In the units of the reconstruction, by the mapping that dcm2niix leaves unapplied."""
    slope = pydicom.dcmread(series()[0]).RealWorldValueMappingSequence[0].RealWorldValueSlope
    Path("back").mkdir()
    subprocess.run(["dcm2niix", "-f", "e%e", "-o", "back", "series"], check=True, capture_output=True)
    images = [nibabel.as_closest_canonical(nibabel.load(path)) for path in sorted(Path("back").glob("*.nii"))]
    return [nibabel.Nifti1Image(slope * image.get_fdata(), image.affine) for image in images]


@needs_tools
@pytest.mark.parametrize("angles", [(0, 0, 0), (0, 0, 90), (90, 0, 0), (0, -90, 180), (20, -30, 160)])
@pytest.mark.parametrize(("slices", "partitions"), [(3, 1), (1, 4), (1, 1)])
def test_dcm2niix_gives_back_the_nifti(angles, slices, partitions):
    write_stack(angles, slices, partitions)
    quick_look("series/", "x.nii")
    assert_valid(series()[-1])
    (found,) = converted()
    expected = nibabel.as_closest_canonical(nibabel.load("x.nii"))
    np.testing.assert_allclose(found.affine, expected.affine, atol=2e-3)
    assert relative_error(found.get_fdata(), expected.get_fdata()) < 1e-4


@needs_tools
def test_echoes_and_repetitions_are_told_apart():
    write_stack(Eco=2, Rep=3)
    quick_look("series/", "x.nii")
    assert [pydicom.dcmread(path).EchoTime for path in series()[:6]] == [4] * 3 + [9.5] * 3
    expected = nibabel.as_closest_canonical(nibabel.load("x.nii")).get_fdata()
    for echo, found in zip(range(2), converted(), strict=True):
        assert relative_error(found.get_fdata(), expected[..., echo::2]) < 1e-4


@pytest.mark.parametrize("angles", [(0, 0, 0), (90, 0, 90), (0, 80, 10), None])
def test_an_image_is_the_same_way_up_as_its_png(angles):
    write_stack(angles or (0, 0, 0), slices=1)
    np.save("k.npy", noise(12, 9))
    quick_look("x.dcm", "x.png", scan="scan.dat" if angles else "k.npy")
    image = pydicom.dcmread("x.dcm")
    np.testing.assert_allclose(
        image.pixel_array / image.pixel_array.max() * 255, read_png("x.png"), atol=0.51
    )
    assert ("orientation unknown" in image.SeriesDescription) == (angles is None)


@needs_tools
@pytest.mark.parametrize("shape", [(7, 5, 4), (1, 7, 5)])
def test_an_array_with_no_geometry_lies_as_viewers_place_its_nifti(shape):
    write_cfl("image", noise(*shape))
    run("convert", "image.cfl", "series/")
    run("convert", "image.cfl", "x.nii")
    assert_valid(series()[0])
    expected = nibabel.as_closest_canonical(nibabel.load("x.nii"))
    assert relative_error(converted()[0].get_fdata(), expected.get_fdata()) < 1e-4


def test_each_slice_of_a_localiser_has_its_own_geometry():
    x, y, z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    records = []
    for index, (read, phase, normal) in enumerate([(x, y, z), (y, z, x)]):
        place = {"read_dir": read, "phase_dir": phase, "slice_dir": normal, "position": (index, 0, 0)}
        records += ismrmrd_files.lines(noise(1, 8, 6), counters={"slice": index}, **place)
    ismrmrd_files.write_scan(records, (8, 6))
    quick_look("series.dcm", scan="scan.h5")
    axial, sagittal = map(pydicom.dcmread, series("series.dcm"))
    assert (axial.ImageOrientationPatient, axial.ImagePositionPatient) == ([*x, *y], [-8, -9, 0])
    assert (sagittal.ImageOrientationPatient, sagittal.ImagePositionPatient) == ([*y, 0, 0, -1], [1, -8, 6])
    assert (axial.PixelSpacing, axial.SliceThickness) == ([3, 2], 5)


@pytest.mark.parametrize("keep", [False, True])
def test_the_patient_reaches_dicom_alone_and_only_on_request(keep):
    write_stack(slices=1)
    options = ["--report", "x.html", *(["--keep-patient"] if keep else [])]
    said = (
        quick_look("x.dcm", "x.nii", "x.png", "x.cfl", options=options).stderr
        + run("info", "scan.dat").stdout
    )
    others = said.encode() + b"".join(
        Path(f"x.{kind}").read_bytes() for kind in ("nii", "png", "hdr", "html")
    )
    for text in PATIENT.values():
        assert text.encode() not in others
        assert (text.encode() in Path("x.dcm").read_bytes()) == keep
    if shutil.which("dciodvfy"):
        assert_valid("x.dcm")


def test_a_pickled_reconstruction_gives_the_same_series():
    write_stack((20, -35, 70), Eco=2)
    result = lw.mri.reconstruct(lw.io.read_dataset("scan.dat", keep_patient=True), method="gridding")
    described = []
    for folder, each in (("first/", result), ("second/", pickle.loads(pickle.dumps(result)))):
        lw.io.write(folder, each.image, layout=each.layout)
        elements = (element for path in series(folder) for element in pydicom.dcmread(path))
        described.append([element for element in elements if element.VR not in ("UI", "DA", "TM")])
    assert described[0] == described[1]
    assert PATIENT["PatientID"] in [element.value for element in described[1]]


def test_a_series_replaces_an_earlier_one_and_nothing_else():
    write_stack(slices=3)
    quick_look("series/")
    Path("series/00003.dcm").write_text("the scanner's")
    write_stack(slices=2)
    quick_look("series/")
    assert [path.name for path in series()] == ["00003.dcm", "lanewise-00001.dcm", "lanewise-00002.dcm"]


def test_a_failed_write_leaves_no_folder():
    write_cfl("k", noise(4, 2))
    assert "is not a folder" in refusal("convert", "k.cfl", "k.hdr/")
    write_stack()
    Path("taken.dcm").write_text("old")
    arguments = "recon", "scan.dat", "--method", "gridding", "-o", "series/", "-o", "taken.dcm"
    assert "for a series of 3 images" in refusal(*arguments)
    assert not Path("series").exists()

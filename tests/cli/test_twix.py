import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from command_line import centred_fft, direct_sum, magnitude_error, noise, refusal, relative_error, run, table
from phantoms import coil_maps, oversampled, phantom
from scipy.spatial.transform import Rotation
from twix_files import PATIENT, lines, measurement, protocol, readout, write_twix

KSPACE = noise(2, 16, 6)
SETTINGS = protocol(8, 6)
IMAGE = phantom(48, 48)
COILS = centred_fft(oversampled(coil_maps(6, 48, 48) * IMAGE))


def exported():
    run("convert", "scan.dat", "out.npy")
    return np.load("out.npy")


def quick_look(*options):
    return run("recon", "scan.dat", "--method", "gridding", "-o", "x.npy", "-o", "x.nii", *options).stderr


def reconstructed(*options):
    run("recon", "scan.dat", "-o", "x.npy", *options)
    return np.load("x.npy")


@pytest.mark.parametrize("software", ["syngo MR D13", "syngo MR XA30"])
def test_only_image_data_reaches_the_image(software):
    kinds = (
        "RTFEEDBACK HPFEEDBACK PHASESTABSCAN REFPHASESTABSCAN PHASCOR PATREFSCAN NOISEADJSCAN RETRO_DUMMYSCAN"
    )
    others = [readout(noise(2, 16, seed=1), flags=[flag], Lin=3, centre=(8, 3)) for flag in kinds.split()]
    pulse = readout(np.zeros((0, 0)), flags=["SYNCDATA"], length=1 << 25 | 256) + bytes(range(64))
    image = lines(KSPACE)
    write_twix(measurement([pulse, *image[:2], *others, pulse, *image[2:]], SETTINGS, software=software))
    np.testing.assert_array_equal(exported(), KSPACE)
    facts = table(run("info", "scan.dat").stdout)
    assert (facts["software"], facts["imaging"], facts["noise"]) == (software, "6", "1")


def test_the_last_measurement_is_read_with_the_noise_of_an_earlier_one():
    body_coil = [readout(noise(3, 64), flags=["NOISEADJSCAN"])]
    adjustment = [readout(noise(2, 64, seed=seed), flags=["NOISEADJSCAN"]) for seed in range(4)]
    write_twix(
        measurement([*body_coil, *adjustment, *lines(2 * KSPACE)], SETTINGS, name="AdjCoilSens"),
        measurement(lines(KSPACE), SETTINGS),
    )
    np.testing.assert_array_equal(exported(), KSPACE)
    assert table(run("info", "scan.dat").stdout)["measurement 1"] == "AdjCoilSens"
    assert "the noise scan is that of measurement 1" in quick_look()
    last = np.load("x.npy")
    quick_look("--measurement", 1)
    assert relative_error(np.load("x.npy"), 2 * last) < 1e-6
    assert "expected 1 to 2" in refusal("recon", "scan.dat", "-o", "y.npy", "--measurement", 3)


def test_slices_echoes_repetitions_and_averages_are_sorted_out():
    images = noise(3, 2, 2, 1, 8, 6)
    heights = [0, 12, 6]
    groups = []
    for index, repetition, echo, average in np.ndindex(3, 2, 2, 2):
        kspace = centred_fft(oversampled(images[index, repetition, echo])) + (-1) ** average
        counters = {"Sli": index, "Rep": repetition, "Eco": echo, "Ave": average}
        place = {"position": (0, 0, heights[index]), **counters}
        # Bipolar gradients read the second echo backwards.
        groups.append(lines(kspace[:, ::-1], flags=["REFLECT"], **place) if echo else lines(kspace, **place))
    write_twix(measurement([line for turn in zip(*groups, strict=True) for line in turn], SETTINGS))
    quick_look()
    assert relative_error(np.load("x.npy"), np.abs(images[[0, 2, 1], :, :, 0])) < 1e-5
    volume = nibabel.load("x.nii")
    assert (volume.shape, volume.header.get_zooms()[:3]) == ((8, 6, 3, 4), (2, 2, 6))


def test_a_slab_is_cropped_of_its_oversampling_on_every_axis():
    image = noise(1, 16, 9, 5)
    settings = protocol(
        8,
        9,
        (2, 12 / 9, 12),
        sKSpace__ucDimension="0x4",
        sKSpace__lPartitions=5,
        sKSpace__lImagesPerSlab=4,
        sKSpace__dPhaseOversamplingForDialog=0.5,
        sKSpace__dSliceOversamplingForDialog=0.25,
    )
    write_twix(measurement(lines(centred_fft(image, 3)), settings))
    quick_look()
    assert relative_error(np.load("x.npy"), np.abs(image[0, 4:12, 1:7, :4])) < 1e-5
    assert nibabel.load("x.nii").header.get_zooms() == (2, 2, 3)


def test_a_point_appears_where_it_lies_in_the_patient():
    """The scanner's image is the forward transform of its samples, along the quaternion's directions."""
    turn = Rotation.from_euler("xyz", [20, -35, 70], degrees=True)
    phase, read, normal = turn.as_matrix().T
    centre, offsets = np.array([5, -20, 31]), (3, -2, 1)
    k = np.meshgrid(*((np.arange(n) - n // 2) / n for n in (16, 8, 4)), indexing="ij")
    kspace = np.exp(2j * np.pi * sum(offset * along for offset, along in zip(offsets, k, strict=True)))
    slab = {"sKSpace__ucDimension": 4, "sKSpace__lPartitions": 4, "lScanRegionPosTra": -100}
    records = lines(kspace[None], position=centre, quaternion=np.roll(turn.as_quat(), 1))
    write_twix(measurement(records, protocol(8, 8, (2, 2, 20), **slab)))
    quick_look()
    volume = nibabel.load("x.nii")
    found = volume.affine @ [*np.unravel_index(volume.get_fdata().argmax(), volume.shape), 1]
    expected = centre + np.array([0, 0, -100]) + 2 * 3 * read - 2 * 2 * phase + 5 * normal
    np.testing.assert_allclose(found[:3] * [-1, -1, 1], expected, atol=1e-3)


@pytest.mark.parametrize("reference", ["integrated", "separate", "interleaved"])
def test_an_accelerated_scan_is_unfolded(reference):
    def line(y, **options):
        return readout(COILS[..., y], **{"Lin": y, "centre": (48, 24)} | options)

    if reference == "integrated":
        flags = [["PATREFANDIMASCAN"], ["PATREFSCAN"]]
        records = [line(y, flags=flags[y % 2]) for y in range(12, 36)]
        records += [line(y) for y in range(0, 48, 2) if not 12 <= y < 36]
    elif reference == "separate":
        small = lines(0.3 * COILS[:, 24:72, 12:36], flags=["PATREFSCAN"])
        records = small + [line(y) for y in range(0, 48, 2)]
    else:
        records = [line(y, Rep=y % 2) for y in range(48)]
    write_twix(measurement(records, protocol(48, 48)))
    images = reconstructed("--lambda", 1e-4, "--iterations", 60)
    assert magnitude_error(images, np.broadcast_to(IMAGE, images.shape)) < 0.01


@pytest.mark.parametrize("missing", [(0, 15), (30, 0), (18, 10)])
def test_partial_fourier_is_sharper_than_zero_filling(missing):
    acquired = COILS[:, missing[0] :, missing[1] :]
    write_twix(measurement(lines(acquired, (48 - missing[0], 24 - missing[1])), protocol(48, 48)))
    zero_filled = magnitude_error(reconstructed("--partial-fourier", "zero-fill"), IMAGE)
    assert magnitude_error(reconstructed(), IMAGE) < 0.7 * zero_filled


def test_lines_received_at_a_lower_gain_are_scaled_up():
    factors = np.array([2 - 0.25j, 1.5 + 0.5j])
    listed = " ".join(
        f'{{  {{ "H{c}"  }} {{ 90.1  }} {{ {f.real}  }} {{ {f.imag}  }} }}' for c, f in enumerate(factors)
    )
    config = (
        f'<ParamDouble."dRawDataCorrectionFactorIm"> \n{{\n<Precision> 16 \n}}\n}}\n}}\n{{ {listed}  }}\n'
    )
    records = lines(KSPACE)
    records[2:4] = lines(KSPACE / factors[:, None, None], flags=["RAWDATACORRECTION"])[2:4]
    write_twix(measurement(records, SETTINGS, config=config))
    np.testing.assert_allclose(exported(), KSPACE, rtol=1e-5)
    write_twix(measurement(records, SETTINGS))
    assert "two gains" in refusal("convert", "scan.dat", "y.npy")


def test_free_counters_separate_images():
    write_twix(measurement(lines(KSPACE) + lines(2 * KSPACE, Idc=1), SETTINGS))
    np.testing.assert_array_equal(exported(), [KSPACE, 2 * KSPACE])


def test_a_trajectory_file_serves_a_sequence_that_numbers_no_lines():
    image, trajectory = noise(1, 8, 8), np.random.default_rng(0).uniform(-4, 4, (9, 40, 2))
    records = [readout(shot) for shot in direct_sum(image, trajectory).swapaxes(0, 1)]
    write_twix(measurement(records, protocol(8, 8)))
    assert "Pulseq" in refusal("recon", "scan.dat", "-o", "x.npy")
    np.save("t.npy", trajectory)
    assert magnitude_error(reconstructed("-t", "t.npy", "--lambda", 0, "--iterations", 80), image[0]) < 5e-3


@pytest.mark.parametrize(
    ("flags", "settings", "cause"),
    [
        (["REFLECT"], {}, "as in EPI; that needs ghost correction"),
        ([], {"ucSequenceType": 4}, "is an EPI scan"),
        ([], {"sSliceAcceleration.lMultiBandFactor": 2}, "simultaneous multi-slice"),
        (["SLICE_ACCEL_REFSCAN"], {}, "simultaneous multi-slice"),
        (["RETRO_LASTPHASE"], {}, "retrospectively gated"),
        ([], {"sKSpace.ucViewSharing": 2}, "share lines"),
        ([], {"sKSpace.ucTrajectory": 2}, "give one with -t"),
        ([], {"sKSpace.lBaseResolution": 10**9}, "lBaseResolution is 1000000000"),
        ([], protocol(30000, 60000), "has only 96 samples"),
    ],
)
def test_refuses_by_name_what_it_would_get_wrong(flags, settings, cause):
    records = lines(KSPACE)
    records[1::2] = lines(KSPACE, flags=flags)[1::2]
    write_twix(measurement(records, SETTINGS | settings))
    message = refusal("recon", "scan.dat", "-o", "x.nii")
    assert cause in message
    assert not any(text in message for text in PATIENT.values())


def test_damaged_and_foreign_files_are_named():
    write_twix(measurement(lines(KSPACE), SETTINGS))
    whole = Path("scan.dat").read_bytes()
    first = whole.index(lines(KSPACE)[0])
    for content, cause in [
        (b"", "is truncated"),
        (whole[: first + 900], "is truncated"),
        (whole[:24] + bytes(8) + whole[32 : first + len(lines(KSPACE)[0])], "before the measurement does"),
        (whole[: first + 48] + b"\xff\xff\xff\xff" + whole[first + 52 :], "claims 34360787112 bytes"),
        (whole[:10240] + b"\xff\xff\xff\x7f" + whole[10244:], "claims a header of 2147483647 bytes"),
        (struct.pack("<2I", 200000, 5) + b"Config\0" + whole, "software VB"),
        (b"1.0 2.0\n3.0 4.0\n", "does not start as a Siemens twix file"),
    ]:
        Path("scan.dat").write_bytes(content)
        assert cause in refusal("info", "scan.dat")

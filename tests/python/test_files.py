import gc
import shutil
import subprocess

import numpy as np
import pytest
from direct_sums import random_complex, relative_error

import lanewise as lw


@pytest.fixture(scope="module")
def scan():
    return lw.mri.simulate((24, 20), coils=3)


def test_numpy_reads_what_is_written(tmp_path):
    array = random_complex((4, 5, 6))[::-1, :, 1::2]
    for values in (array, array.real):
        lw.io.write(tmp_path / "a.npy", values)
        np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), values, strict=True)
        np.testing.assert_array_equal(lw.io.read_array(tmp_path / "a.npy"), values)


def test_cfl_has_barts_axes(scan, tmp_path):
    lw.io.write(tmp_path / "k.cfl", scan.kspace, "kspace")
    assert lw.io.read_array(tmp_path / "k.cfl").shape == (1, 48, 38, 3)
    np.testing.assert_array_equal(lw.io.read_array(tmp_path / "k.cfl", "kspace"), scan.kspace)
    assert lw.io.describe(tmp_path / "k.cfl")


@pytest.mark.parametrize("suffix", [".cfl", ".npy"])
def test_files_reconstruct_like_their_arrays(scan, tmp_path, suffix):
    arrays = {"kspace": scan.kspace, "trajectory": scan.traj, "maps": scan.maps}
    paths = [tmp_path / (content + suffix) for content in arrays]
    for path, (content, array) in zip(paths, arrays.items(), strict=True):
        lw.io.write(path, array, content)
    np.testing.assert_array_equal(lw.io.read_trajectory(paths[1])[..., :2], scan.traj)
    expected = lw.mri.reconstruct(scan.kspace, scan.traj, maps=scan.maps, iterations=5).image

    dataset = lw.io.read_dataset(*paths)
    assert relative_error(lw.mri.reconstruct(dataset, iterations=5).image, expected) < 1e-4
    with pytest.raises(ValueError, match="read_dataset"):
        lw.mri.reconstruct(dataset, shape=(8, 8))

    (frame,) = dataset.frames
    del dataset
    gc.collect()
    assert not frame.kspace.flags.writeable
    assert relative_error(lw.mri.reconstruct(**vars(frame), iterations=5).image, expected) < 1e-4


def test_from_ismrmrd_to_nifti(tmp_path):
    nibabel = pytest.importorskip("nibabel")
    generator = shutil.which("ismrmrd_generate_cartesian_shepp_logan") or pytest.skip("no ismrmrd-tools")
    subprocess.run(
        [generator, "--matrix", "48", "--coils", "4", "--output", "s.h5"], cwd=tmp_path, check=True
    )
    dataset = lw.io.read_dataset(tmp_path / "s.h5")
    r = lw.mri.reconstruct(dataset)
    assert r.image.shape == (48, 48)
    assert relative_error(lw.mri.estimate_maps(dataset), r.maps) < 1e-4

    lw.io.write(tmp_path / "image.nii", r.image, layout=r.layout)
    written = nibabel.load(tmp_path / "image.nii")
    assert relative_error(written.get_fdata(), abs(r.image)) < 1e-6
    assert written.header.get_zooms()[:2] == pytest.approx((300 / 48, 300 / 48))


def test_a_bad_file_is_both_an_os_error_and_a_value_error(tmp_path):
    with pytest.raises(lw.FileError, match=r"absent\.npy") as caught:
        lw.io.read_array(tmp_path / "absent.npy")
    assert isinstance(caught.value, OSError)
    assert isinstance(caught.value, ValueError)


def test_frames_are_read_as_they_are_asked_for(scan, tmp_path):
    np.savez(
        tmp_path / "a.npz", kspace=np.stack([scan.kspace, 2 * scan.kspace, 3 * scan.kspace]), traj=scan.traj
    )
    np.testing.assert_array_equal(lw.io.read_trajectory(f"{tmp_path}/a.npz:traj"), scan.traj)
    dataset = lw.io.read_dataset(tmp_path / "a.npz", frames=3, shape=(24, 20))
    (tmp_path / "a.npz").unlink()
    assert (dataset.stack, len(dataset.frames), len(dataset.frames[1:])) == ((3,), 3, 2)
    np.testing.assert_array_equal(dataset.frames[-1].kspace, 3 * scan.kspace)
    r = lw.mri.reconstruct(dataset, reg="wavelet", iterations=5)
    assert relative_error(r.image[2], 3 * r.image[0]) < 1e-3
    assert dict(r.layout.settings)["regulariser"] == "wavelet"

    def cancel(stage, done, total):
        if stage.startswith("frame 2/3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lw.mri.reconstruct(dataset, progress=cancel, threads=1)

    lw.io.write_report(tmp_path / "r.html", r, dataset)
    page = (tmp_path / "r.html").read_text()
    assert all(f"<h2>{part}</h2>" in page for part in ("Coil maps", "Trajectory", "Convergence", "Timings"))
    lw.io.write(f"{tmp_path}/series/", r.image, layout=r.layout)
    assert len(list(tmp_path.glob("series/*.dcm"))) == 3


def test_a_report_of_arrays(scan, tmp_path):
    r = lw.mri.reconstruct(scan.kspace, scan.traj, (24, 20), lam=0.125)
    lw.io.write_report(tmp_path / "r.html", r, traj=scan.traj)
    page = (tmp_path / "r.html").read_text()
    assert "<td>0.125</td>" in page
    assert page.count("<img") == 4


def test_partial_fourier_restores_a_real_image():
    image = 1 + np.random.default_rng(0).random((6, 33))
    kspace = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(image))) * (np.arange(33) >= 9)
    blurred = np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(kspace))).astype(np.complex64)
    before = blurred.copy()
    restored = lw.mri.complete_partial_fourier(blurred, kspace[None])
    assert relative_error(restored, image) < 0.01 * relative_error(blurred, image)
    np.testing.assert_array_equal(blurred, before)

import nibabel
import numpy as np
import pytest
from command_line import noise, read_png, refusal, run, write_cfl


@pytest.mark.parametrize("name", ["out.nii", "out.nii.gz"])
@pytest.mark.parametrize("shape", [(5, 7), (90, 70, 60)])
def test_nifti_holds_the_magnitude_and_claims_no_orientation(name, shape):
    np.save("in.npy", noise(*shape))
    run("convert", "in.npy", name)
    image = nibabel.load(name)
    assert image.get_data_dtype() == np.float32
    assert image.header["qform_code"] == image.header["sform_code"] == 0
    np.testing.assert_allclose(image.get_fdata(), np.atleast_3d(np.abs(noise(*shape))), rtol=1e-6)


def test_nifti_puts_slices_third_and_other_frames_fourth():
    frames = noise(4, 5, 3, 2)  # x, y, contrast, slice
    write_cfl("in", frames.reshape(4, 5, 1, 1, 1, 3, 1, 1, 1, 1, 1, 1, 1, 2))
    run("convert", "in.cfl", "out.nii")
    np.testing.assert_allclose(nibabel.load("out.nii").get_fdata(), np.abs(frames).swapaxes(2, 3), rtol=1e-6)


def test_nifti_refuses_an_axis_that_its_header_cannot_hold():
    np.save("in.npy", noise(40000, 2))
    assert "32767" in refusal("convert", "in.npy", "out.nii")


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("shape", [(5, 7), (1, 5, 7)])
def test_png_has_the_first_axis_rightwards_and_the_second_upwards(shape, scale):
    image = noise(5, 7)
    np.save("in.npy", scale * image.reshape(shape))
    run("convert", "in.npy", "out.png")
    expected = 255 * np.abs(image).T[::-1] / np.abs(image).max()
    np.testing.assert_allclose(read_png("out.png"), expected, atol=0.51)


def test_png_window_ignores_spikes_and_non_finite_values():
    image = np.ones((40, 40))
    image[:20] = 0.2
    image[0, :3] = 1e6, np.inf, np.nan
    np.save("in.npy", image)
    run("convert", "in.npy", "out.png")
    np.testing.assert_array_equal(read_png("out.png")[0], [51] * 20 + [255] * 20)


def test_png_of_zeros_is_black():
    np.save("in.npy", np.zeros((4, 4)))
    run("convert", "in.npy", "out.png")
    assert not read_png("out.png").any()


def test_montage_reads_like_a_page_with_one_window():
    np.save("in.npy", np.ones((4, 6, 1)) * np.arange(1, 6))
    run("convert", "in.npy", "out.png")
    np.testing.assert_array_equal(
        read_png("out.png"), np.kron([[51, 102, 153], [204, 255, 0]], np.ones((6, 4)))
    )

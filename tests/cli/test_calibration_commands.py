import ismrmrd_files
import numpy as np
import pytest
from command_line import noise, read_cfl, refusal, relative_error, run, table, write_cfl
from test_real_scans import DATA


def covariance(cfl):
    rows = np.moveaxis(cfl, 3, 0).reshape(cfl.shape[3], -1)
    return rows @ rows.conj().T / rows.shape[1]


def delays_of(*arguments):
    return {name: float(value) for name, value in table(run("delays", *arguments).stdout).items()}


def test_whitening_keeps_the_layout_and_decorrelates():
    coloured = noise(1, 50, 9, 4) @ (noise(4, 4, seed=1) + 3 * np.eye(4))
    write_cfl("n", coloured)
    run("whiten", "n.cfl", "--noise", "n.cfl", "--dwell-ratio", 2, "-o", "w.cfl", "--save-matrix", "m.npy")
    assert relative_error(covariance(read_cfl("w")), np.eye(4) / 2) < 1e-5
    assert relative_error(read_cfl("w"), coloured @ np.load("m.npy").T) < 1e-5
    assert "--noise" in refusal("whiten", "n.cfl", "-o", "x.cfl")
    write_cfl("three", coloured[..., :3])
    assert "the k-space's 4 coils" in refusal("whiten", "n.cfl", "--noise", "three.cfl", "-o", "x.cfl")


def test_frames_share_their_virtual_coils():
    frames = np.moveaxis(noise(6, 5, 1, 1, 3, 2) @ noise(2, 9, seed=1), -1, 3)
    write_cfl("k", frames)
    summary = table(run("compress", "k.cfl", "-o", "c.cfl", "--save-matrix", "m.npy").stderr)
    assert (summary["coils"], summary["energy"]) == ("2 of 9", "100.00%")
    restored = np.moveaxis(np.moveaxis(read_cfl("c"), 3, -1) @ np.load("m.npy").conj(), -1, 3)
    assert relative_error(restored, frames) < 1e-5
    assert "scan's 9" in refusal("compress", "k.cfl", "--coils", 10, "-o", "x.cfl")


def test_noise_and_sets_of_a_sparse_spiral():
    run(
        "simulate", "--sampling=spiral", "--size=64", "--acceleration=3", "--noise=0.02", "-ok.cfl", "-tt.cfl"
    )
    assert float(run("noise", "k.cfl", "-t", "t.cfl").stdout) == pytest.approx(0.02, rel=0.1)
    run("maps", "k.cfl", "-t", "t.cfl", "--sets", 2, "-o", "m.cfl", "-o", "m.png")
    assert read_cfl("m").shape == (64, 64, 1, 8, 2)
    assert "Expected a radial scan" in refusal("delays", "k.cfl", "-t", "t.cfl", "-o", "x.cfl")


def test_delays_are_found_and_corrected():
    run("simulate", "--size", 48, "--shots", 25, "-o", "k.cfl", "-t", "t.cfl")
    actual = read_cfl("t")
    write_cfl("early", actual - np.array([0.6, 0.3, 0])[:, None, None] * (actual[:, 1:2] - actual[:, :1]))
    found = delays_of("k.cfl", "-t", "early.cfl", "-o", "fixed.cfl")
    assert [found["xx"], found["yy"]] == pytest.approx([0.6, 0.3], abs=0.01)
    assert np.abs(read_cfl("fixed") - actual).max() < 0.01


def test_the_delays_of_a_real_scan_are_those_that_its_authors_found():
    folder = DATA / "radial_phantom"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent; set LANEWISE_DATA")
    corrected = read_cfl(folder / "traj")
    write_cfl("nominal", corrected - corrected.mean(1, keepdims=True))
    # BART's x is the trajectory's second component.
    expected = {"xx": -0.652, "yy": -0.614, "xy": -0.001}
    kspace = folder / "kMB1_top_SP69.cfl"
    assert delays_of(kspace, "-t", "nominal.cfl") == pytest.approx(expected, abs=0.05)
    assert max(map(abs, delays_of(kspace, "-t", folder / "traj.cfl").values())) < 0.05


def test_whitening_takes_the_noise_records_of_another_scan_and_not_its_image():
    samples = noise(4, 4, seed=1) @ noise(4, 500)
    records = [ismrmrd_files.record(samples, flags=["NOISE_MEASUREMENT"])]
    ismrmrd_files.write_scan(records + ismrmrd_files.lines(noise(4, 16, 16, seed=2)), (16, 16))
    np.savez("a.npz", kspace=samples.reshape(4, 20, 25), samples=samples)
    for source in ("scan.h5", "a.npz:samples"):
        run("whiten", "a.npz", "--noise", source, "-o", "w.cfl")
        assert relative_error(covariance(read_cfl("w")), np.eye(4)) < 1e-3


def test_the_coils_of_an_array_are_found_by_its_frames_or_its_trajectory():
    kspace = noise(6, 2, seed=1) @ noise(3, 2, 400)
    np.save("frames.npy", kspace.reshape(3, 6, 20, 20))
    np.save("flat.npy", kspace[0])
    np.save("t.npy", 5 * noise(400, 2).real)
    assert table(run("compress", "frames.npy", "--frames", 3, "-o", "a.npy").stderr)["coils"] == "2 of 6"
    assert np.load("a.npy").shape == (3, 2, 20, 20)
    run("compress", "flat.npy", "-t", "t.npy", "-o", "b.npy")
    assert np.load("b.npy").shape == (2, 400)
    assert "holds one coil" in refusal("compress", "flat.npy", "-o", "c.npy")

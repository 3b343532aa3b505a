import numpy as np
import pytest
from direct_sums import random_complex, relative_error

import lanewise as lw

SCAN = lw.mri.simulate((48, 48), coils=6, shots=31, noise=0.01)
COLOUR = random_complex((6, 6), 1) + 4 * np.eye(6)
NOISE = np.tensordot(COLOUR, random_complex((6, 4, 100), 2), 1)


def covariance(values):
    rows = values.reshape(len(values), -1)
    return rows @ rows.conj().T / rows.shape[1]


def test_whitened_noise_has_unit_covariance():
    assert relative_error(covariance(lw.mri.whiten(NOISE, NOISE, 2)), np.eye(6) / 2) < 1e-5
    matrix = lw.mri.whitening_matrix(NOISE[:, ::-1])
    assert relative_error(lw.mri.whiten(SCAN.kspace, NOISE), np.tensordot(matrix, SCAN.kspace, 1)) < 1e-5


def test_compression_is_the_truncated_singular_value_decomposition():
    rows = SCAN.kspace.reshape(6, -1).astype(complex)
    left, values, right = np.linalg.svd(rows, full_matrices=False)
    found = lw.mri.compress(SCAN.kspace, 3)
    assert found.kspace.shape == (3, 31, 96)
    assert relative_error(found.shares, values**2 / (values**2).sum()) < 1e-5
    restored = lw.mri.mix_coils(found.matrix.conj().T, found.kspace).reshape(6, -1)
    assert relative_error(restored, left[:, :3] * values[:3] @ right[:3]) < 1e-4


def test_noise_and_delays_come_from_the_samples():
    assert lw.mri.estimate_noise(SCAN.kspace, SCAN.traj) == pytest.approx(0.01, rel=0.1)
    early = lw.mri.correct_delays(SCAN.traj, (0.4, 0.7, 0.1))
    found = lw.mri.estimate_delays(SCAN.kspace, early / 48)
    assert found == pytest.approx((-0.4, -0.7, -0.1, 0, 0, 0), abs=0.02)
    assert np.abs(lw.mri.correct_delays(early, found) - SCAN.traj).max() < 0.02


def test_a_dataset_stands_for_its_arrays(tmp_path):
    lw.io.write(tmp_path / "k.cfl", SCAN.kspace, "kspace")
    lw.io.write(tmp_path / "t.cfl", SCAN.traj, "trajectory")
    dataset = lw.io.read_dataset(tmp_path / "k.cfl", tmp_path / "t.cfl")
    for estimate in (lw.mri.estimate_noise, lw.mri.estimate_delays):
        assert estimate(dataset) == pytest.approx(estimate(SCAN.kspace, SCAN.traj))


def test_sets_of_maps_come_first():
    assert lw.mri.estimate_maps(SCAN.kspace, SCAN.traj, sets=2).shape == (2, 6, 48, 48)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_tensors_stay_tensors_on_their_device(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    kspace, traj, noise = (torch.tensor(array, device=device) for array in (SCAN.kspace, SCAN.traj, NOISE))
    for found, expected in [
        (lw.mri.whiten(kspace, noise), lw.mri.whiten(SCAN.kspace, NOISE)),
        (lw.mri.compress(kspace, 2).kspace, lw.mri.compress(SCAN.kspace, 2).kspace),
        (lw.mri.correct_delays(traj, (1, 2)), lw.mri.correct_delays(SCAN.traj, (1, 2))),
    ]:
        assert found.device == kspace.device
        assert relative_error(found.cpu().numpy(), expected) < 1e-3
    assert lw.mri.estimate_noise(kspace, traj) == pytest.approx(lw.mri.estimate_noise(SCAN.kspace, SCAN.traj))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lw.mri.whiten(SCAN.kspace[:4], NOISE), "each of the 4 coils"),
        (lambda: lw.mri.compress(SCAN.kspace, 2.5), "coils is 2.5"),
        (lambda: lw.mri.compress(SCAN.kspace, energy=2), "energy to keep is 2"),
        (lambda: lw.mri.compress(np.ones(5)), r"expected \(coil, \*samples\)"),
        (lambda: lw.mri.estimate_delays(SCAN.kspace), "no trajectory"),
        (lambda: lw.mri.estimate_noise(SCAN.kspace, SCAN.traj[1:]), "does not match"),
        (lambda: lw.mri.estimate_noise(SCAN.kspace * np.nan, SCAN.traj), "not finite"),
        (lambda: lw.mri.correct_delays(SCAN.traj, 0.5), "delays is 0.5"),
        (lambda: lw.mri.correct_delays(SCAN.traj.T, (1, 1)), "d from 1 to 3"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()

"""Arrays in .npz and .mat files, chosen by name."""

import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from command_line import noise, refusal, run


def save_mat73(name, arrays):
    """As MATLAB's save -v7.3 lays them out: transposed, behind a 512-byte header."""
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, array in arrays.items():
            stored = np.ascontiguousarray(array.T)
            part = stored.real.dtype
            if np.iscomplexobj(stored):
                stored = stored.view([("real", part), ("imag", part)])
            kind = {"float32": "single", "float64": "double"}.get(part.name, part.name)
            file.create_dataset(key, data=stored, compression="gzip").attrs["MATLAB_class"] = np.bytes_(kind)
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "a.npz": lambda name, arrays: np.savez(name, **arrays),
    "packed.npz": lambda name, arrays: np.savez_compressed(name, **arrays),
    "v6.mat": scipy.io.savemat,
    "v7.mat": lambda name, arrays: scipy.io.savemat(name, arrays, do_compression=True),
    "v73.MAT": save_mat73,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_variable_is_chosen_by_name(name):
    arrays = {
        "a": noise(3, 4, 5),
        "b": np.asfortranarray(noise(130, 140).astype(complex)),
        "c": np.arange(-3, 3, dtype=np.int16).reshape(2, 3),
    }
    WRITERS[name](name, arrays)
    for key, array in arrays.items():
        run("convert", f"{name}:{key}", "out.npy")
        np.testing.assert_array_equal(np.load("out.npy"), array)
    assert "a (3 x 4 x 5) complex64" in run("info", name).stdout
    assert f"choose one as {name}:NAME" in refusal("convert", name, "out.npy")
    assert "named 'd'; it holds a (3 x 4 x 5), b" in refusal("convert", f"{name}:d", "out.npy")


@pytest.mark.parametrize("name", ["a.npz", "v7.mat"])
def test_the_only_array_needs_no_name(name):
    WRITERS[name](name, {"title": "text", "fov": 0.2, "settings": {"a": "b"}, "x": noise(3, 4)})
    run("convert", name, "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), noise(3, 4))


def test_fields_of_a_structure_have_dotted_names():
    scipy.io.savemat("a.mat", {"scan": {"raw": {"x": noise(3, 4)}, "y": noise(2, 2)}})
    run("convert", "a.mat:scan.raw.x", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), noise(3, 4))


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_is_refused(name):
    WRITERS[name](name, {"a": noise(30, 40)})
    whole = Path(name).read_bytes()
    for length in (0, 100, len(whole) // 2, len(whole) - 9):
        Path(name).write_bytes(whole[:length])
        message = refusal("convert", name, "out.npy")
        assert message.startswith(f"lanewise: {name}")
        assert message.count("\n") == 1


@pytest.mark.parametrize("name", ["a.npz", "packed.npz"])
def test_a_changed_byte_is_noticed(name):
    WRITERS[name](name, {"a": noise(30, 40)})
    changed = bytearray(Path(name).read_bytes())
    changed[len(changed) // 2] ^= 1
    Path(name).write_bytes(changed)
    assert "is damaged" in refusal("convert", name, "out.npy")


def test_an_absurd_size_is_refused():
    with zipfile.ZipFile("a.npz", "w") as archive, archive.open("a.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<c8", "fortran_order": False, "shape": (10**6, 10**6)}
        )
    assert "expected 8000000000128" in refusal("convert", "a.npz", "out.npy")
    scipy.io.savemat("a.mat", {"a": np.ones((3, 5))})
    sizes = [np.array(pair, np.int32).tobytes() for pair in ([3, 5], [10**5, 10**5])]
    Path("a.mat").write_bytes(Path("a.mat").read_bytes().replace(*sizes))
    assert "claims 1e+10 bytes" in refusal("convert", "a.mat", "out.npy")

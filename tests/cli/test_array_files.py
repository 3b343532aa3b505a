import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import noise, read_cfl, refusal, run, table, write_cfl

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", "c8", "c16", "G"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_reads_every_numeric_npy(code, byte_order, order):
    dtype = np.dtype(code).newbyteorder(byte_order)
    values = 20 * noise(3, 70, 90)  # more than one block
    values = {"c": values, "u": np.abs(values), "b": values.real > 0}.get(dtype.kind, values.real)
    values = np.asarray(values.astype(dtype), order=order)
    np.save("in.npy", values)
    run("convert", "in.npy", "out.cfl")
    np.testing.assert_array_equal(read_cfl("out"), values.astype(np.complex64))


def test_reads_every_half_float():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.save("in.npy", values)
    run("convert", "in.npy", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), values.astype(np.float32), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_reads_every_npy_version(version):
    with open("in.npy", "wb") as file:
        np.lib.format.write_array(file, noise(4, 5), version)
    run("convert", "in.npy", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), noise(4, 5))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, 1], dtype=object), "pickled"),
        (np.zeros(3, dtype=[("shape", "f4")]), "records"),
        (np.array(["ab"]), "<U2"),
        (np.zeros((3, 0)), "axis 1 has length '0'"),
    ],
)
def test_refuses_npy_without_numbers(array, cause):
    np.save("in.npy", array)
    assert cause in refusal("info", "in.npy")


def test_refuses_npy_cut_anywhere():
    np.save("whole.npy", noise(2, 3))
    whole = Path("whole.npy").read_bytes()
    for length in [0, 3, 9, 40, 127, 128, len(whole) - 1]:
        Path("cut.npy").write_bytes(whole[:length])
        assert f"cut.npy: is truncated: found {length} bytes" in refusal("info", "cut.npy")


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ("4 6", "in.cfl: is truncated: found 160 bytes, expected 192"),
        ("4 4", "in.cfl: is too long: found 160 bytes, expected 128"),
        ("1000000 1000000", "expected 8000000000000"),
        ("4294967296 4294967296", "expected over 2^63"),
        ("4 -5", "in.hdr: dimension 1 is '-5'"),
        ("4 5.0", "in.hdr: dimension 1 is '5.0'"),
        ("", "in.hdr: found no sizes"),
    ],
)
def test_refuses_cfl_that_contradicts_its_header(sizes, message):
    write_cfl("in", noise(4, 5))
    Path("in.hdr").write_text(f"# Dimensions\n{sizes}\n")
    assert message in refusal("convert", "in.cfl", "out.npy")


@pytest.mark.parametrize(
    "header",
    [
        b"\xef\xbb\xbf# Dimensions\r\n4 5 1 1\r\n",
        b"\n#DIMENSIONS \n\n\t4\t5",
        b"# Command\nphantom -x 9 a\n# Dimensions\n4 5 1 \n# Files\n >a\n",
        b"4 5\r",
    ],
)
def test_reads_header_however_it_was_saved(header):
    write_cfl("in", noise(4, 5))
    Path("in.hdr").write_bytes(header)
    assert table(run("info", "in").stdout)["shape"] == "4 x 5"


@pytest.mark.parametrize("name", ["scan.v2", "scan.v2.cfl", "scan.v2.hdr"])
def test_cfl_round_trips_under_any_of_its_names(name):
    write_cfl("scan.v2", noise(1, 7, 5, 3))
    run("convert", name, "a.npy")
    np.testing.assert_array_equal(np.load("a.npy"), noise(1, 7, 5, 3))
    run("convert", "a.npy", "b")
    assert Path("b.cfl").read_bytes() == Path("scan.v2.cfl").read_bytes()


@pytest.mark.skipif(not shutil.which("bart"), reason="BART is not installed")
def test_bart_and_lanewise_read_each_other():
    np.save("a.npy", noise(4, 5, 6))
    run("convert", "a.npy", "a.cfl")
    subprocess.run(["bart", "transpose", "0", "2", "a", "b"], check=True)
    run("convert", "b", "b.npy")
    np.testing.assert_array_equal(np.load("b.npy"), noise(4, 5, 6).T)


@pytest.mark.parametrize(
    ("content", "sigpy", "to_bart"),
    [
        ("kspace", noise(3, 5, 7), lambda a: a.T[None]),
        ("kspace", noise(3, 7), lambda a: a.T[None, :, None]),
        ("cartesian", noise(3, 5, 7), lambda a: a.transpose(1, 2, 0)[:, :, None]),
        ("maps", noise(3, 4, 5, 7), lambda a: a.transpose(1, 2, 3, 0)),
        ("trajectory", noise(5, 7, 3).real, lambda a: a.T),
        ("trajectory", noise(5, 7, 2).real, lambda a: np.concatenate([a.T, np.zeros((1, 7, 5))])),
    ],
)
def test_converts_between_layouts(content, sigpy, to_bart):
    np.save("in.npy", sigpy)
    run("convert", "in.npy", "bart.cfl", "--as", content)
    np.testing.assert_array_equal(read_cfl("bart"), to_bart(sigpy))
    run("convert", "bart.cfl", "back.npy", "--as", content)
    np.testing.assert_array_equal(np.load("back.npy"), sigpy, strict=True)


@pytest.mark.parametrize("order", "CF")
def test_complex_trajectory_is_kx_and_ky(order):
    path = noise(5, 7)
    np.save("in.npy", np.asarray(path, order=order))
    run("convert", "in.npy", "out.npy", "--as", "trajectory")
    np.testing.assert_array_equal(np.load("out.npy"), np.stack([path.real, path.imag], -1))


def test_info_counts_what_would_spoil_a_reconstruction():
    np.save("in.npy", np.array([[0, -3, np.nan], [np.inf, 0, 1]]))
    facts = table(run("info", "in.npy").stdout)
    assert (facts["shape"], facts["type"]) == ("2 x 3", "float64")
    assert (facts["largest"], facts["zeros"], facts["non-finite"]) == ("3", "2 of 6", "2")

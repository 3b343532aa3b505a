import ctypes.util
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from command_line import noise, read_cfl, refusal, relative_error, run, table, write_cfl
from PIL import Image

SVG = "{http://www.w3.org/2000/svg}"


def texts(name):
    return [element.text for element in ElementTree.parse(name).iter(SVG + "text")]


def lines(name):
    """The points of each drawn line."""
    paths = (path for path in ElementTree.parse(name).iter(SVG + "path") if path.get("class") == "line")
    return [np.array(re.findall(r"L(\S+) ([\d.]+)", path.get("d")), float) for path in paths]


@pytest.mark.parametrize(("precision", "rounding"), [("single", 2e-7), ("double", 1e-15)])
def test_a_cosine_fills_two_bins(precision, rounding):
    size = 65536
    np.savetxt("cosine.csv", np.cos(6 * np.pi * np.arange(size) / size))
    result = run("fft", "cosine.csv", "--precision", precision)
    assert result.stdout.startswith("index,real,imag\n")
    assert table(result.stderr)["precision"] == precision
    index, real, imag = np.loadtxt(io.StringIO(result.stdout), delimiter=",", skiprows=1).T
    expected = np.where((index == 3) | (index == size - 3), size / 2, 0)
    assert abs(real + 1j * imag - expected).max() < rounding * size


@pytest.mark.parametrize(
    ("dtype", "result"),
    [("f2", "c8"), ("f4", "c8"), ("c8", "c8"), ("i2", "c16"), (">f8", "c16"), ("c16", "c16")],
)
def test_the_precision_is_the_files(dtype, result):
    x = (noise(6, 35).astype(complex) if "c" in dtype else 100 * noise(6, 35).real.astype(float)) / 3
    np.save("x.npy", np.asfortranarray(x.astype(dtype)))
    assert run("fft", "x.npy", "-o", "y.npy", "-q").stdout == ""
    y = np.load("y.npy")
    assert y.dtype == result
    assert relative_error(y, np.fft.fftn(x.astype(dtype).astype(complex))) < 4 * np.finfo(result).eps


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize(
    ("flags", "name"),
    [([], "fftn"), (["-i"], "ifftn"), (["--real"], "rfftn"), (["-r", "--inverse"], "irfftn")],
)
def test_options_mean_what_they_do_in_numpy(flags, name, norm):
    x = noise(5, 3, 8).real if name == "rfftn" else noise(5, 3, 8)
    write_cfl("x", x)
    function = getattr(np.fft, name)
    run("fft", "x.cfl", *flags, "--norm", norm, "--axes", "-1,0", "-o", "y.cfl")
    assert relative_error(read_cfl("y"), function(x, axes=(-1, 0), norm=norm)) < 1e-6
    run("fft", "x.cfl", *flags, "--norm", norm, "--axes", "1,2", "--size", "7x5", "-o", "y.npy")
    assert relative_error(np.load("y.npy"), function(x, (7, 5), (1, 2), norm)) < 1e-6


def test_its_own_tables_read_back():
    x = np.random.default_rng(0).normal(size=101)
    np.save("x.npy", x)
    run("fft", "x.npy", "--real", "-o", "half.csv")
    run("fft", "half.csv", "--real", "--inverse", "--size", 101, "-o", "x.csv")
    run("fft", "x.csv", "-o", "y.npy")
    assert relative_error(np.load("y.npy"), np.fft.fft(x)) < 1e-15


def test_a_table_of_several_axes_names_each_element():
    np.save("x.npy", [[1, 2], [3, 4]])
    rows = run("fft", "x.npy").stdout.replace(",-0\n", ",0\n").splitlines()
    assert rows == ["index0,index1,real,imag", "0,0,10,0", "0,1,-2,0", "1,0,-4,0", "1,1,0,0"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--real"], 1, "x.npy: has imaginary parts"),
        (["--axes", "2"], 1, "--axes names 2, but the input is 9 x 4"),
        (["--axes", "0,-2"], 1, "axis 0 is named twice"),
        (["--size", "2x3x4"], 1, "--size has 3 lengths"),
        (["--size", "3000000"], 1, "memory"),
        (["-o", "x.npy"], 1, "is an input"),
        (["-o", "y.npy", "--plot", "y.svg"], 1, "--plot draws along one axis"),
        (["-o", "y.npy", "--plot", "y.svg", "--axes", "1"], 1, "a plot holds at most 8"),
        (["--device", "cuda:99"], 1, "cuda:99 is not available"),
        (["--norm", "unitary"], 2, "expected backward or ortho or forward"),
        (["--plot", "y.pdf"], 2, "expected .svg or .png"),
        (["-o", "y.svg"], 2, "cannot write this kind of file"),
        (["--column", "1"], 2, "are for a .csv"),
        (["--log"], 2, "need --plot"),
    ],
)
def test_refusals(arguments, status, message):
    np.save("x.npy", noise(9, 4))
    assert message in refusal("fft", "x.npy", *arguments, status=status)


def test_the_plot_shows_each_peak_at_its_frequency():
    time = np.arange(100_000) / 8000
    np.save("tones.npy", [np.sin(2 * np.pi * 1000 * time), np.sin(2 * np.pi * 3000 * time) / 2])
    assert run("fft", "tones.npy", "--real", "--axes", 1, "--rate", 8000, "--plot", "p.svg").stdout == ""
    assert {"frequency (Hz)", "magnitude", "[0, :]", "[1, :]", "4000", "50000"} <= set(texts("p.svg"))
    heights = []
    for points, share in zip(lines("p.svg"), [1 / 4, 3 / 4], strict=True):
        x, y = points.T
        assert (x[y.argmin()] - x[0]) / (x[-1] - x[0]) == pytest.approx(share, abs=1e-3)
        heights.append(np.ptp(y))
    assert heights[0] == pytest.approx(2 * heights[1], rel=1e-2)
    assert Path("p.svg").stat().st_size < 200_000


@pytest.mark.parametrize(
    "values", [[0, 0], [5], [1, 0, 0, 0], [np.nan, 1], [1.7e308, 0, 0], [5e-324, 0], [8e307, -8e307]]
)
@pytest.mark.parametrize("flags", [[], ["--log"]])
def test_degenerate_spectra_can_be_drawn(values, flags):
    np.save("x.npy", np.array(values, float))
    run("fft", "x.npy", "--plot", "p.svg", *flags)
    assert len(texts("p.svg")) > 5
    assert "nan" not in Path("p.svg").read_text()


def test_users_text_is_escaped():
    name = b"<a>&\x01\xb5 \xc2\xb5.csv".decode(errors="surrogateescape")
    Path(name).write_text("</text>\n1\n2\n")
    run("fft", name, "--column", "</text>", "--plot", "p.svg")
    assert "Spectrum of <a>&  µ.csv, column </text>" in texts("p.svg")


@pytest.mark.skipif(not ctypes.util.find_library("rsvg-2"), reason="no librsvg")
def test_a_png_plot():
    np.save("x.npy", noise(64))
    run("fft", "x.npy", "--plot", "p.png", "--log")
    with Image.open("p.png") as picture:
        assert picture.size == (1600, 900)
        assert (np.asarray(picture.convert("RGB")) == (0x00, 0x72, 0xB2)).all(axis=-1).sum() > 2000


@pytest.mark.skipif(not ctypes.util.find_library("rsvg-2"), reason="no librsvg")
def test_a_png_plot_is_refused_where_there_is_no_font(monkeypatch):
    np.save("x.npy", np.arange(8.0))
    Path("fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(Path("fonts.conf").resolve()))
    assert "needs a font" in refusal("fft", "x.npy", "--plot", "p.png")

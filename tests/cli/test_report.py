import base64
import io
from html.parser import HTMLParser
from pathlib import Path

import nibabel
import numpy as np
import pytest
from command_line import noise, read_png, refusal, run, write_cfl
from PIL import Image


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.tags, self.pictures, self.text = set(), {}, ""
        self.feed(Path(name).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        assert "href" not in attributes
        if "src" in attributes:
            kind, content = attributes["src"].split(",")
            assert kind.startswith("data:image/")
            self.pictures[attributes["alt"]] = base64.b64decode(content, validate=True)

    def handle_data(self, data):
        self.text += data

    def pixels(self, name):
        return read_png(io.BytesIO(self.pictures[name]))


@pytest.mark.parametrize("sampling", ["radial", "cartesian"])
def test_the_report_is_one_page_with_every_part(sampling):
    trajectory = ["-t", "t"] if sampling == "radial" else []
    run("simulate", "-o", "k", *trajectory, "--sampling", sampling, "--size", "40x32", "--coils", 4)
    run(
        "recon",
        "k",
        *trajectory,
        "--size",
        "40x32",
        "-o",
        "x.png",
        "--save-maps",
        "m.png",
        "--report",
        "r.html",
    )
    page = Page("r.html")
    assert list(page.pictures) == ["Image", "Coil maps", "Trajectory", "Convergence"]
    assert not page.tags & {"script", "link", "iframe"}
    np.testing.assert_array_equal(page.pixels("Image"), read_png("x.png"))
    np.testing.assert_array_equal(page.pixels("Coil maps"), read_png("m.png"))
    assert page.pixels("Trajectory").max() == 255
    assert b"<svg" in page.pictures["Convergence"]
    assert all(word in page.text for word in ("Timings", "reading", "lambda"))


def test_a_long_stack_is_sampled_and_names_stay_text():
    np.savez(
        "k.npz",
        **{"kspace": noise(50, 2, 8, 6), "<script>.traj": np.random.default_rng(0).uniform(-4, 4, (8, 6, 2))},
    )
    run(
        "recon",
        "k.npz",
        "--frames",
        50,
        "--size",
        8,
        "--method",
        "gridding",
        "-o",
        "x.npy",
        "--report",
        "r.html",
    )
    page = Page("r.html")
    assert page.pixels("Image").shape == (48, 48)
    assert "36 of the 50 planes" in page.text
    assert "<script>.traj" in page.text
    assert "script" not in page.tags


def test_the_reports_name_is_checked_first():
    write_cfl("k", noise(8, 8))
    assert "must end in .html" in refusal("recon", "k", "-o", "x.npy", "--report", "r.txt", status=2)
    assert "does not exist" in refusal("recon", "k", "-o", "x.npy", "--report", "absent/r.html")


def test_outputs_record_their_settings_and_no_file_name():
    write_cfl("Mustermann", noise(8, 8))
    outputs = [f"--output=x.{kind}" for kind in ("nii.gz", "png", "cfl", "dcm")]
    run("recon", "Mustermann", "--lambda", 0.125, "--iterations", 3, *outputs, "--report", "r.html")
    (extension,) = nibabel.load("x.nii.gz").header.extensions
    recorded = extension.content.decode()
    assert "regulariser: l2; lambda: 0.125; iterations: 3" in recorded
    assert Image.open("x.png").text["Comment"] == recorded
    assert Path("x.hdr").read_text().endswith(f"# Settings\n{recorded}\n")
    assert recorded.encode() in Path("x.dcm").read_bytes()
    assert "Mustermann" not in recorded + Page("r.html").text

"""Runs the tutorials, which check their own claims, and the ladder."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LADDER = Path(os.environ.get("LANEWISE_CLI", ROOT / "build/dev/bin/lanewise")).with_name("lanewise_ladder")


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_a_tutorial_draws_the_pictures_of_its_page(script, tmp_path):
    pytest.importorskip("matplotlib")
    subprocess.run([sys.executable, script, tmp_path], check=True, env={**os.environ, "MPLBACKEND": "agg"})
    pages = [page.read_text() for page in ROOT.glob("docs/tutorials/*.md")]
    shown = [name for page in pages if script.name in page for name in re.findall(r"\((\w+\.png)\)", page)]
    assert shown
    assert [name for name in shown if not (tmp_path / name).is_file()] == []


def test_every_rung_of_the_ladder_finds_the_sum():
    output = subprocess.run([LADDER, "13", "2500"], check=True, stdout=subprocess.PIPE, text=True).stdout
    rungs = re.findall(r"^  (\w+(?: \w+)?) .* ms .* error (\S+)$", output, re.MULTILINE)
    assert {"textbook", "loop fission", "interchange", "registers", "factoring"} <= dict(rungs).keys()
    assert "no GPU rungs" in output or {"constant memory", "hardware sine"} <= dict(rungs).keys()
    for name, error in rungs:
        assert float(error) < (1e-6 if name == "factoring" else 2e-5), name


def run_example(name):
    program = LADDER.with_name(name)
    if not program.exists():
        pytest.skip("built without CUDA")
    done = subprocess.run([program], capture_output=True, text=True, check=False)
    if "cuda:0 is not available" in done.stderr:
        pytest.skip("no GPU")
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("name", ["lanewise_own_cell_rule", "lanewise_own_cell_rule_cuda"])
def test_a_users_own_cell_rule_runs_in_lanes_and_in_tiles(name):
    assert re.findall(r"are (\S+) apart", run_example(name).stdout) == ["299.00", "1.00"]


@pytest.mark.parametrize("name", ["lanewise_own_kernel", "lanewise_own_kernel_cuda"])
def test_a_users_own_kernel_runs_on_lanes(name):
    done = run_example(name)
    assert "area is 1.51" in done.stdout
    anomalies = re.findall(r"e = (\S+): the eccentric anomaly is (\S+)", done.stdout)
    assert [float(x) - float(e) * math.sin(float(x)) for e, x in anomalies] == pytest.approx(
        [1] * 3, abs=2e-12
    )
    assert "0.707106781186547" in done.stdout or "0.707106781186548" in done.stdout

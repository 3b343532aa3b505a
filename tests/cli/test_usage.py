import os
import pty
import re
import shlex
import subprocess

import pytest
from command_line import PROGRAM, ROOT, refusal, run, table

COMMANDS = ["recon", "maps", "simulate", "nufft", "solve", "sort", "warp", "info", "convert", "devices"]
COMMANDS += ["whiten", "compress", "noise", "delays"]


def test_version_does_not_load_hdf5():
    result = run("--version", env={**os.environ, "LD_DEBUG": "files"})
    assert re.fullmatch(r"lanewise \d+\.\d+\.\d+\n", result.stdout)
    assert "liblanewise" in result.stderr
    assert "hdf5" not in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_every_option(command):
    assert command in run("--help").stdout
    options, examples = run(command, "--help").stdout.split("Examples:")
    assert f"lanewise {command}" in examples
    manual = (ROOT / "docs/cli.md").read_text()
    assert [option for option in re.findall(r"--[a-z-]+", options) if option not in manual] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "recon"),
        ("reconstruct", "reconstruct"),
        ("recon k.npy", "--output is required"),
        ("recon k.npy -o a.png --colour", "--colour"),
        ("recon k.npy -o a.png b.png", "b.png"),
        ("recon k.npy -o a.png --size 64x", "--size"),
        ("recon k.npy -o a.png --size 2x2x2x2", "--size"),
        ("recon k.npy -o a.png --lambda -1", "--lambda"),
        ("recon k.npy -o a.png --lambda nan", "--lambda"),
        ("recon k.npy -o a.png --iterations 2.5", "--iterations"),
        ("recon k.npy -o a.png --tol 0", "--tol"),
        ("recon k.npy -o a.png --threads 0", "--threads"),
        ("recon k.npy -o a.png --device gpu", "cuda:N"),
        ("recon k.npy -o a.png --traj-units mm", "radians"),
        ("recon k.npy -o a.png --reg l0", "expected l2"),
        ("recon k.npy -o a.png --method gridding --iterations 3", "does not iterate"),
        ("recon k.npy -o a.png --maps m.npy --save-maps n.npy", "--save-maps"),
        ("simulate -o k.npy", "-t FILE"),
        ("convert a.npy b.cfl --as coils", "kspace"),
    ],
)
def test_bad_usage_exits_2(line, cause):
    assert cause in refusal(*shlex.split(line), status=2)


@pytest.mark.parametrize("name", ["absent", "absent.cfl", "absent.npy", "absent.h5"])
def test_a_missing_input_exits_1(name):
    assert re.search("absent.*no such file", refusal("recon", name, "-o", "a.png"), re.IGNORECASE)


def test_devices_lists_the_cpu():
    assert "3 threads" in table(run("devices", env={**os.environ, "OMP_NUM_THREADS": "3"}).stdout)["cpu"]


def test_progress_shows_only_on_a_terminal():
    run("simulate", "-o", "k.npy", "-t", "t.npy", "--size", 32)
    arguments = ["recon", "k.npy", "-t", "t.npy", "-o", "a.png", "--device", "cpu"]
    assert "\033" not in run(*arguments).stderr
    assert run(*arguments, "--quiet").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, *arguments], stderr=terminal, check=True)
    assert b"\r\033[K" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)

"""No writer touches an existing file before the new one is whole."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import PROGRAM, noise, refusal, run

SCAN = "k.npy -t traj.npy"
RECON = f"recon {SCAN} --method gridding"
MAP = "orbits map --x period2=12:30:4 --y e2=0:0.5:4 --orbits 2"
# Each command writes `out`, with each of the extensions.
WRITERS = {
    f"{RECON} -o": ".npy .cfl .nii .nii.gz .png .dcm",
    f"{RECON} -o image.npy --report": ".html",
    f"maps {SCAN} -o": ".npy",
    "whiten k.npy --noise k.npy -o": ".npy",
    "compress k.npy --coils 2 -o": ".npy",
    f"delays {SCAN} -o": ".npy",
    "simulate --size 16 --sampling cartesian -o": ".npy",
    "convert k.npy": ".cfl",
    "fft a.npy -o": ".csv",
    "fft b.npy --plot": ".svg",
    "convolve a.npy a.npy -o": ".npy",
    "nufft density -t traj.npy --size 24 -o": ".npy",
    "solve a.npy -o": ".mtx",
    "solve a.npy --history": ".csv",
    "root x-k --in -9 9 --param k=b.npy -o": ".csv .npy",
    "sort a.npy -o": ".csv .npy",
    "dtw a.npy -o": ".csv .npy",
    "dtw a.npy --path -o": ".csv",
    "align in.fa --alignments -o": ".csv",
    "levenshtein in.fa -o": ".npy",
    "orbits run --orbits 2 -o": ".csv .npy .txt .h5",
    "orbits run --orbits 2 -o results.npy --final": ".csv",
    "orbits transits --until 100 -o": ".csv",
    "orbits plot -o": ".svg",
    f"{MAP} -o": ".csv .png",
}
PRINTERS = [
    "info k.npy",
    "devices",
    "--version",
    "recon --help",
    f"noise {SCAN}",
    "fft a.npy",
    "solve a.npy",
    "root x-1 --in 0 2",
    "sort a.npy",
    "dtw a.npy",
    "align in.fa --show",
    "warp wavefront",
    "orbits run --orbits 2",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    run("simulate", "--size", 24, "--coils", 3, "--noise", 0.01, "-o", "k.npy", "-t", "traj.npy", cwd=folder)
    rows = noise(20, 12).real.astype(float)
    np.save(folder / "a.npy", rows.T @ rows)
    np.save(folder / "b.npy", rows[0])
    (folder / "in.fa").write_text(">a\nHEAGAWGHEE\n>b\nPAWHEAE\n")
    return folder


@pytest.fixture(autouse=True)
def _with_inputs(inputs, _in_empty_folder):
    for path in inputs.iterdir():
        Path(path.name).symlink_to(path)


def allow_64_bytes():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


@pytest.mark.parametrize(
    "line", [f"{command} out{ending}" for command, endings in WRITERS.items() for ending in endings.split()]
)
def test_an_old_file_survives_a_full_disk_and_is_never_written_in_place(line):
    words = line.split()
    run(*words)
    assert "cannot write" in refusal(*words, preexec_fn=allow_64_bytes)

    # What is only ever renamed over cannot be damaged by a kill either.
    old = Path(words[-1]).read_bytes()
    os.link(words[-1], "old")
    run(*words)
    assert Path("old").read_bytes() == old
    assert not Path("old").samefile(words[-1])


@pytest.mark.parametrize("line", PRINTERS)
def test_a_result_that_cannot_be_printed_is_an_error(line):
    with open("/dev/full", "w") as full:
        result = subprocess.run([PROGRAM, *line.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert "No space left" in result.stderr


@pytest.mark.parametrize("kibibytes", [4, 8])
def test_a_run_file_with_no_room_for_its_structure_is_refused(kibibytes):
    Path("disk").mkdir()
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={kibibytes}k none disk"
    if subprocess.run([*on_small_disk, mount], capture_output=True).returncode != 0:
        pytest.skip("a private tmpfs cannot be mounted")
    command = f'{mount} && "$0" orbits run --orbits 200 --snapshots 300 -o disk/run.h5; echo $?; ls -A disk'
    result = subprocess.run([*on_small_disk, command, PROGRAM], capture_output=True, text=True)
    assert result.stderr == "lanewise: disk/run.h5: cannot write: No space left on device\n"
    assert result.stdout == "1\n"

import os
from pathlib import Path

import numpy as np
from command_line import noise, refusal, run, table, write_cfl
from launcher import launch, needs_mpi, one_message, signal_ranks, start

pytestmark = needs_mpi
JOURNAL = Path("x.npy.unfinished")


def write_stack(slices, size=24):
    """Radial slices whose trajectories, after the first, suggest another size. The second is blank."""
    run("simulate", "--size", size, "--coils", 2, "-o", "one.npy", "-t", "path.npy")
    kspace, path = np.load("one.npy").T, np.load("path.npy").T
    frames = [(kspace + 0.01 * noise(*kspace.shape, seed=n)) * (n != 1) for n in range(slices)]
    paths = [np.concatenate([path, 0 * path[:1]]) * (0.9 if n else 1) for n in range(slices)]
    write_cfl("k", np.stack(frames, -1).reshape(1, *kspace.shape, *[1] * 9, slices))
    write_cfl("t", np.stack(paths, -1).reshape(*paths[0].shape, *[1] * 10, slices))
    return ["recon", "k", "-t", "t", "--threads", 1]


def test_slices_give_one_process_s_files():
    command = write_stack(7)
    for name, ranks in (("alone", 0), ("shared", 3)):
        Path(name).mkdir()
        outputs = ["-o", f"{name}/x.cfl", "-o", f"{name}/x.nii", "--save-maps", f"{name}/maps.npy"]
        launch(ranks, *command, *outputs) if ranks else run(*command, *outputs)
    alone, shared = ({p.name: p.read_bytes() for p in Path(name).iterdir()} for name in ("alone", "shared"))
    assert len(alone) == 4
    assert shared == alone

    single = ["recon", "one.npy", "-t", "path.npy", "--threads", 1]
    run(*single, "-o", "alone.npy")
    launch(2, *single, "-o", "x.npy")
    assert Path("x.npy").read_bytes() == Path("alone.npy").read_bytes()
    assert not JOURNAL.exists()


def test_a_killed_job_keeps_its_frames_for_any_number_of_ranks():
    command = [*write_stack(24, size=64), "--iterations", 60]
    run(*command, "-o", "whole.npy")
    command += ["-o", "x.npy"]
    signal_ranks(start((2, *command)), lambda: JOURNAL.exists() and JOURNAL.stat().st_size > 110_000)
    assert not Path("x.npy").exists()
    kept = JOURNAL.read_bytes()
    assert "another command" in refusal(*command, "--lambda", 1)

    frames = int(table(launch(3, *command)[1])["frames resumed"])
    assert 3 <= frames < 24
    assert Path("x.npy").read_bytes() == Path("whole.npy").read_bytes()
    assert not JOURNAL.exists()

    JOURNAL.write_bytes(kept[:50_000] + b"x" * 100 + kept[50_100:])
    assert table(run(*command).stderr)["frames resumed"] == "1"
    assert Path("x.npy").read_bytes() == Path("whole.npy").read_bytes()

    JOURNAL.write_bytes(kept)
    os.utime("k.cfl", (0, 0))
    assert "input that has changed" in refusal(*command)
    JOURNAL.write_text("My own notes")
    assert "in the way" in refusal(*command)


def test_a_bad_frame_is_named_once():
    command = write_stack(5)
    with Path("k.cfl").open("r+b") as file:
        file.seek(-8, os.SEEK_END)
        file.write(np.complex64(np.nan).tobytes())
    assert "frame 5/5: a value in the k-space is not finite" in one_message((3, *command, "-o", "x.npy"))
    assert not list(Path().glob("x.*"))

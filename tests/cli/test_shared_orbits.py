import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import pytest
from command_line import PROGRAM, refusal, run, table
from launcher import MODULE, launch, needs_mpi, one_message, signal_ranks, start
from run_files import assert_same_runs, committed, long_run

FIRST_OF_TWO = {**os.environ, "OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "2"}


@needs_mpi
def test_ragged_systems_give_one_process_s_files():
    lines = [
        f"{s},1,3e-4,{1 + p * (0.1 + s / 200)},90,{s + 100 * p}" for s in range(150) for p in range(1 + s % 4)
    ]
    Path("in.csv").write_text("\n".join(["system,star_mass,m,a,inc_deg,M_deg", *lines]))
    options = "--frame jacobi --orbits 200 --hill-radii 1 --method saba --threads 1"
    command = ["orbits", "run", "in.csv", *options.split()]
    recorded = [*command, "--rv-times", "1,500,5000", "--snapshots", 3]
    expected = run(*recorded, "-o", "alone.h5", "-o", "alone.csv")
    summary = table(launch(3, *recorded, "-o", "shared.h5", "-o", "shared.csv")[1])
    assert (summary["ranks"], summary["encounter"]) == ("3", table(expected.stderr)["encounter"])
    with h5py.File("shared.h5") as found, h5py.File("alone.h5") as alone:
        for name in ("snapshots", "events", *(f"results/{name}" for name in alone["results"])):
            assert found[name][:].tobytes() == alone[name][:].tobytes(), name
    assert launch(2, *command)[0] == Path("shared.csv").read_text() == Path("alone.csv").read_text()
    assert launch(2, "orbits", "run", "shared.h5", "--resume")[0] == Path("alone.csv").read_text()


@needs_mpi
def test_a_killed_run_goes_on_with_any_number_of_ranks():
    run(*long_run("whole.h5"))
    command = [*long_run("run.h5"), "--checkpoint", 0]
    signal_ranks(start((2, *command)), lambda: committed("run.h5") > 0)
    first = committed("run.h5")
    assert first < float("inf")
    shutil.copy("run.h5", "alone.h5")
    run("orbits", "run", "alone.h5", "--resume")
    assert_same_runs("alone.h5", "whole.h5")
    launch(3, "orbits", "run", "run.h5", "--resume")
    assert_same_runs("run.h5", "whole.h5")


@needs_mpi
@pytest.mark.parametrize("which", [slice(None), slice(1, 2)], ids=["all", "one"])
def test_a_terminated_job_saves_what_every_rank_has_done(which):
    command = [*long_run("run.h5"), "--checkpoint", 1000]
    command[command.index("--until") + 1] = 1e9

    def has_records():
        return Path("run.h5").exists() and Path("run.h5").stat().st_size > 8 << 20

    signal_ranks(start((2, *command)), has_records, signal.SIGTERM, which)
    assert 0 < committed("run.h5") < float("inf")


@needs_mpi
def test_an_error_on_any_rank_is_said_once():
    command = ["orbits", "run", "-o", "out.csv"]
    message = one_message((2, *command), (1, *command, "--device", "cuda:99"))
    assert "rank 2 on " in message
    assert "cuda:99 is not available" in message
    assert "absent.csv" in one_message((3, *command, "absent.csv", "--until", 1))
    assert "--until" in one_message((2, *command, "--until", "soon"), status=2)
    assert "differs from rank 0's" in one_message((1, *command), (1, *command, "--megno"))
    assert "'orbits map' alone" in one_message((3, "orbits", "map", "-o", "map.csv"), status=2)
    assert not list(Path().iterdir())


def test_a_plain_run_loads_no_mpi():
    batch_script = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
    for environment in (os.environ | batch_script, FIRST_OF_TWO | {"LANEWISE_MPI": "0"}):
        loaded = run("orbits", "run", "-o", "run.h5", env=environment | {"LD_DEBUG": "files"}).stderr
        assert "liblanewise_tables.so" in loaded
        assert "mpi.so" not in loaded


def test_srun_is_a_launcher_but_its_shell_is_not():
    step = os.environ | {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}
    command = ["simulate", "--sampling", "cartesian", "--size", "8", "-o", "k.npy"]
    assert "4 processes were started together" in refusal(*command, status=2, env=step)
    keyboard, terminal = os.openpty()
    subprocess.run([PROGRAM, *command], stderr=terminal, env=step, check=True)
    os.close(keyboard)
    os.close(terminal)
    assert Path("k.npy").exists()


@needs_mpi
def test_processes_that_cannot_share_never_race():
    assert "MPI counts 1" in refusal(
        "orbits", "run", "-o", "run.h5", env=os.environ | {"PMI_RANK": "0", "PMI_SIZE": "2"}
    )
    Path("lib").mkdir()
    shutil.copy(MODULE.with_name("liblanewise.so"), "lib")
    without_module = FIRST_OF_TWO | {"LD_LIBRARY_PATH": str(Path("lib").resolve())}
    assert "cannot share a job" in refusal("orbits", "run", "-o", "out.csv", env=without_module)

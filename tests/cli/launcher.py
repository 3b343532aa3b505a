"""Runs the program under Open MPI, on this machine alone."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command_line import PROGRAM

MODULE = PROGRAM.parent.parent / "lib/liblanewise_mpi.so"
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun") and MODULE.exists()), reason="Open MPI, or the module for it, is absent"
)
SETTINGS = {
    "pml": "ob1",
    "btl": "self,vader",
    "btl_vader_single_copy_mechanism": "none",
    "oob_tcp_if_include": "lo",
    "hwloc_base_binding_policy": "none",
}


def start(*groups, grace=0):
    """Each group is a number of ranks and their arguments. `grace` seconds pass before ranks are killed."""
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe"]
    for name, value in {**SETTINGS, "odls_base_sigkill_timeout": grace}.items():
        command += ["--mca", name, value]
    for ranks, *arguments in groups:
        command += ["-n", ranks, PROGRAM, *arguments, ":"]
    # A sanitizer that the tests preload would also stop at faults of mpirun's own.
    environment = os.environ | {"LD_PRELOAD": ""}
    return subprocess.Popen(
        list(map(str, command[:-1])),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=environment,
    )


def finish(job, status=0):
    """Its stdout and stderr. A status of None is any failure."""
    try:
        output, errors = job.communicate(timeout=120)
    finally:
        job.terminate()
    assert job.returncode != 0 if status is None else job.returncode == status, errors
    return output, errors


def launch(ranks, *arguments):
    return finish(start((ranks, *arguments)))


def one_message(*groups, status=1):
    messages = [line for line in finish(start(*groups), status)[1].splitlines() if "lanewise: " in line]
    assert len(messages) == 1, messages
    return messages[0]


def signal_ranks(job, when, number=signal.SIGKILL, which=slice(None)):
    while not when():
        assert job.poll() is None, job.communicate()
        time.sleep(0.002)
    children = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    for child in children[which]:
        try:
            os.kill(int(child), number)
        except ProcessLookupError:
            break
    return finish(job, None)[1]

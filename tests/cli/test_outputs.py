import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import PROGRAM, noise, refusal, run, write_cfl


@pytest.fixture
def scan():
    write_cfl("scan", noise(32, 32))
    return "recon", "scan.cfl", "--method", "gridding"


def test_a_failed_write_keeps_the_old_files_and_adds_none(scan):
    Path("old.png").write_text("old")

    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    message = refusal(*scan, "-o", "old.png", "-o", "new.cfl", preexec_fn=allow_only_small_files)
    assert "new.cfl: cannot write" in message


@pytest.mark.parametrize("output", ["scan", "scan.hdr", "./scan.cfl", "link.npy"])
def test_an_output_may_not_replace_an_input(scan, output):
    Path("link.npy").symlink_to("scan.cfl")
    assert "is an input" in refusal(*scan, "-o", output)


def test_an_output_may_not_be_named_twice(scan):
    assert "twice" in refusal(*scan, "-o", "a.cfl", "-o", "a.hdr")


def test_outputs_are_checked_before_the_input_is_read():
    Path("bad.npy").write_text("bad")
    Path("folder.png").mkdir()
    assert "the folder absent does not exist" in refusal("recon", "bad.npy", "-o", "absent/out.png")
    assert "not a regular file" in refusal("recon", "bad.npy", "-o", "folder.png")
    assert "expected .cfl, .npy, .nii" in refusal("recon", "bad.npy", "-o", "out.jpg", status=2)


def test_a_replaced_file_keeps_its_links_and_permissions():
    np.save("in.npy", noise(3))
    Path("private.npy").touch(mode=0o600)
    Path("link.npy").symlink_to("private.npy")
    run("convert", "in.npy", "link.npy")
    np.testing.assert_array_equal(np.load("private.npy"), noise(3))
    assert Path("private.npy").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_write_leaves_the_old_file(number):
    Path("out.nii.gz").write_text("old")
    np.save("in.npy", np.random.default_rng(0).random((200, 200, 200), np.float32))
    with subprocess.Popen(
        [PROGRAM, "convert", "in.npy", "out.nii.gz"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit SIG_IGN
    ) as process:
        while process.poll() is None and not any(Path().glob(".lanewise-*")):
            pass
        process.send_signal(number)
    assert process.returncode == -number
    assert Path("out.nii.gz").read_text() == "old"
    assert len(list(Path().iterdir())) == (3 if number == signal.SIGKILL else 2)

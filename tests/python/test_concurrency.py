"""Every feature works from several threads at once, and in a child that is forked while they run."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from features import FEATURES, IMAGES, assert_near, planets

import lanewise as lw

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
THREADS = 4


def at_once(call):
    start = threading.Barrier(THREADS)

    def repeat(_):
        start.wait()
        return [call(), call()]

    with ThreadPoolExecutor(THREADS) as pool:
        return [result for results in pool.map(repeat, range(THREADS)) for result in results]


def check_in_child(call, expected):
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            assert_near(call(), expected)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


@contextlib.contextmanager
def kept_busy(call):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            call()

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        busy.result()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("name", FEATURES)
def test_threads_share_a_plan_from_its_first_call(name, device):
    if device == "cuda" and len(lw.devices()) < 2:
        pytest.skip("no GPU")
    expected = FEATURES[name](device)()
    for found in at_once(FEATURES[name](device)):
        assert_near(found, expected)


@pytest.mark.parametrize("name", FEATURES)
def test_a_child_goes_on_with_what_another_thread_was_using(name):
    call = FEATURES[name]("cpu")
    expected = call()
    with kept_busy(call):
        check_in_child(call, expected)


@pytest.mark.skipif(len(lw.devices()) < 2, reason="no GPU")
def test_a_child_of_a_gpu_user_keeps_to_the_cpu():
    expected = FEATURES["reconstruct"]("cuda")()

    def reconstruct():
        with pytest.raises(lw.DeviceError, match="fork"):
            FEATURES["sort"]("cuda")()
        return FEATURES["reconstruct"]("auto")()

    check_in_child(reconstruct, expected)


@pytest.mark.parametrize("kind", [lw.Nufft, lw.Nudft])
def test_a_child_makes_the_kernel_that_another_thread_was_making(kind):
    traj = np.random.default_rng(0).uniform(-32, 32, (200_000 if kind is lw.Nufft else 4000, 2))
    image = np.ones((64, 64), np.complex64)
    expected = kind(traj, image.shape, device="cpu").normal(image)
    plan = kind(traj, image.shape, device="cpu")
    with kept_busy(lambda: plan.normal(image)):
        threading.Event().wait(0.002)
        check_in_child(lambda: plan.normal(image), expected)


def run_file(folder):
    path = folder / f"run-{os.getpid()}-{threading.get_ident()}.h5"
    lw.orbits.integrate(planets(2), 1, output=path, device="cpu").plot(path.with_suffix(".png"))
    return lw.orbits.read_run(path).ensemble.pos


def one_output(folder):
    lw.io.write(folder / "shared.npy", IMAGES)
    return lw.io.read_array(folder / "shared.npy")


def scan_to_dicom(folder):
    result = lw.mri.reconstruct(lw.io.read_dataset(folder / "scan.h5"), method="gridding", device="cpu")
    lw.io.write(folder / "series.dcm", result.image, layout=result.layout)
    return result.image


FILES = {
    "scan to DICOM": scan_to_dicom,
    "run file and plot": run_file,
    "one output": one_output,
    "npz": lambda folder: lw.io.read_array(folder / "images.npz"),
    "mat": lambda folder: lw.io.read_array(folder / "images.mat"),
}


@pytest.fixture
def folder(tmp_path):
    # Here, so that the script below starts sooner.
    import h5py
    import scipy.io

    np.save(tmp_path / "images.npy", IMAGES)
    np.savez_compressed(tmp_path / "images.npz", image=IMAGES)
    scipy.io.savemat(tmp_path / "images.mat", {"image": IMAGES})
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file["kspace"] = IMAGES[:, None]
    return tmp_path


@pytest.mark.parametrize("name", FILES)
def test_files_are_used_by_threads_and_children(name, folder):
    expected = FILES[name](folder)
    for found in at_once(lambda: FILES[name](folder)):
        assert_near(found, expected)
    with kept_busy(lambda: FILES[name](folder)):
        for _ in range(3):
            check_in_child(lambda: FILES[name](folder), expected)


def test_a_child_forked_during_a_run_has_no_share_in_its_file(tmp_path):
    path = tmp_path / "run.h5"
    ours, childs = socket.socketpair()
    calls = itertools.count()

    def run(progress):
        lw.orbits.integrate(planets(2), 1e6, output=path, checkpoint=0, device="cpu", progress=progress)

    def cancel(*_):
        raise InterruptedError

    def fork_and_cancel(*_):
        if not path.exists() or next(calls) == 0:  # the first checkpoint replaces the file
            return
        with pytest.raises(lw.FileError, match="another run is writing it"):
            run(cancel)
        if (child := os.fork()) == 0:
            ours.close()
            childs.send(b".")
            childs.recv(1)
            os._exit(0)
        raise InterruptedError(child)

    with ours, childs:
        with pytest.raises(InterruptedError) as forked:
            run(fork_and_cancel)
        with pytest.raises(InterruptedError):
            run(cancel)
        (child,) = forked.value.args
        ours.recv(1)
        assert path not in {link.resolve() for link in Path(f"/proc/{child}/fd").iterdir()}
    os.waitpid(child, 0)


def fork_while_loading(folder):
    lw.io.describe(folder / "images.npy")  # an import that a fork cuts short is Python's own hazard
    for name in ("npz", "mat"):
        with kept_busy(lambda name=name: FILES[name](folder)):
            threading.Event().wait(0.001)
            check_in_child(lambda name=name: FILES[name](folder), IMAGES)


def test_a_child_loads_the_library_that_another_thread_was_loading(folder):
    subprocess.run([sys.executable, __file__, folder], check=True)


if __name__ == "__main__":
    fork_while_loading(Path(sys.argv[1]))

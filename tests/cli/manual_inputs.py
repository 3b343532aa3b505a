"""Small stand-ins for the files and variables that the manual's examples take for granted."""

import multiprocessing
from pathlib import Path

import numpy as np
import scipy
import twix_files as twix
from command_line import centred_fft, noise, run, write_cfl

import lanewise as lw


def write_scans():
    run(
        "simulate",
        "--size",
        64,
        "--noise",
        0.01,
        "-o",
        "kspace.cfl",
        "-t",
        "traj.cfl",
        "--image",
        "truth.cfl",
        "-q",
    )
    run("maps", "kspace.cfl", "-t", "traj.cfl", "-o", "maps.cfl", "-q")
    run("convert", "truth.cfl", "image.cfl")
    write_cfl("noise", noise(500, 1, 1, 8))
    scan = lw.mri.simulate((32, 32), "radial")
    np.save("traj.npy", scan.traj)
    np.save("kspace.npy", scan.kspace)
    scipy.io.savemat("data.mat", {"dat": scan.kspace.T})
    np.save("k.npy", (scan.traj[..., 0] + 1j * scan.traj[..., 1]).T / 0.384)
    np.save("b0.npy", np.full((32, 32), 20.0))
    image = np.zeros((2, 64, 32), complex)
    image[:, 20:44, 6:26] = [[[1]], [[0.5j]]]
    kspace = centred_fft(image) + 1e-3 * noise(2, 64, 32)
    twix.write_twix(twix.measurement(twix.lines(kspace), twix.protocol(32, 32)))


def write_tables(random):
    for name, shape in {"image": (2, 32, 32), "blur": (1, 3, 3), "rows": (4, 9), "frames": (5, 4, 4)}.items():
        np.save(name, random.normal(size=shape))
    np.save("spectrum.npy", noise(501))
    np.save("A.npy", 3 * np.eye(4) + 0.1)
    np.save("b.npy", np.ones(4))
    scipy.io.mmwrite("stiffness.mtx", scipy.sparse.coo_array(3 * np.eye(4) + 0.1))
    series = "".join(f"{i % 2}\t" + "\t".join(map(str, random.normal(size=20))) + "\n" for i in range(4))
    proteins = ">a\nHEAGAWGHEE\n>b\nPAWHEAE\n"
    texts = {
        "log.csv": "time,voltage\n" + "".join(f"{i},{np.sin(i)}\n" for i in range(64)),
        "taps.csv": "1\n2\n1\n",
        "load.csv": "1\n2\n3\n4\n",
        "orbits.csv": "e,M\n0.1,1\n0.5,2\n",
        "runs.csv": "seed,seconds\n1,2.5\n2,1.5\n",
        **dict.fromkeys(["GunPoint_TEST.tsv", "GunPoint_TRAIN.tsv"], series),
        **dict.fromkeys(["queries.fa", "database.fa", "proteins.fa"], proteins),
        **dict.fromkeys(["typed.txt", "dictionary.txt"], "kitten\nsitting\n"),
    }
    for name, text in texts.items():
        Path(name).write_text(text)


def write_systems():
    rows = [f"{i},1,,,\n{i},1e-3,1,0.05,0\n{i},1e-3,{1.1 + i / 40},0.05,120\n" for i in range(41)]
    for name in ("systems.csv", "system.csv"):
        Path(name).write_text("system,m,a,e,mean_anomaly_deg\n" + "".join(rows))
    lw.orbits.example().write("candidates.csv")
    Path("KOI142.in").write_text("2.96e-4\n1\n3e-5\n11 0.05 90 0 180 0\n6e-4\n23 0.05 90 0 0 40\n")
    Path("observed.csv").write_text("body,time,sigma\n1,10,0.1\n2,30,0.1\n")
    Path("velocities.csv").write_text("time,velocity,sigma\n5,0,1e-5\n9,1e-5,1e-5\n")


def write_files():
    write_scans()
    write_tables(np.random.default_rng(0))
    write_systems()


def variables():
    """Those of every example, and those of the examples that hold a given phrase."""
    random = np.random.default_rng(0)
    scan = lw.mri.simulate((256, 256), "radial", coils=4, acceleration=8)
    small = lw.mri.simulate((32, 32), "radial", coils=4)
    image, system = noise(256, 256), lw.orbits.example()
    words = ["HEAGAWGHEE", "PAWHEAE"]
    common = {
        **{"lw": lw, "np": np, "scipy": scipy, "multiprocessing": multiprocessing},
        **{"kspace": small.kspace, "traj": small.traj, "maps": small.maps, "noise": noise(4, 500)},
        **{"shape": (32, 32), "y": small.kspace, "hertz": np.zeros((32, 32)), "dwell": 1e-5},
        **{"frames": np.stack([small.kspace] * 3), "trajs": np.stack([small.traj] * 3), "phi": np.eye(3, 2)},
        **{"image": image, "movie": [image], "images": [image], "h": np.ones((3, 3)), "signal": np.ones(8)},
        **{"x": random.normal(size=10), "keys": np.arange(3.0), "values": np.arange(3), "k": 0.5},
        **{"b": np.ones(4), "laplacian": lambda x: 2 * x, "matrices": np.ones((3, 1, 1)) * np.eye(4)},
        **{"vectors": np.ones((3, 4)), "e": system, "candidates": system, "activity": np.eye(3, dtype=bool)},
        **{"mass": system.mass, "pos": system.pos, "vel": 1e2 * system.vel, "body": 1, "time": 9, "sigma": 1},
        **dict.fromkeys(["test", "train"], random.normal(size=(3, 20))),
        **dict.fromkeys(["typed", "words", "queries", "database"], words),
        **dict.fromkeys(["reads", "references"], ("ACGT", "AGGT")),
    }
    large = {"kspace": scan.kspace, "traj": scan.traj, "maps": scan.maps, "x": image.real}
    return common, {
        "(256, 256)": large,
        "fft.Plan": {"x": image.real, "images": noise(8, 512, 512)},
        "find_root": {"e": np.array([0.1, 0.5]), "M": 1.0},
        "dtw_path": {"y": np.ones(7)},
    }

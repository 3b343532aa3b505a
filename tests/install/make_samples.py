"""Fills a folder with a file for each module that is loaded on first use."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.io

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
generate = ["ismrmrd_generate_cartesian_shepp_logan", "--matrix", "32", "--coils", "4", "--output"]
subprocess.run([*generate, folder / "scan.h5"], check=True, stdout=subprocess.DEVNULL)
signal = np.arange(12.0).reshape(3, 4)
np.savez_compressed(folder / "signal.npz", signal=signal)
scipy.io.savemat(folder / "signal.mat", {"signal": signal}, do_compression=True)
np.savetxt(folder / "wave.csv", np.sin(np.arange(64)))
(folder / "systems.csv").write_text("mass,a,e\n1,,\n1e-3,1,0.1\n1e-3,2,0.1\n")

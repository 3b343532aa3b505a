import re
import subprocess
import sys

import pytest

import lanewise as lw


def test_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", lw.__version__)


def test_the_cpu_is_listed_first():
    cpu = lw.devices()[0]
    assert cpu.device == "cpu"
    assert cpu.memory_bytes > 0


def test_import_loads_no_other_array_library():
    code = "import sys, lanewise; print({'torch', 'cupy', 'jax', 'scipy'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("set()\n", "")


def test_parts_are_imported_on_first_use():
    code = (
        "import sys, lanewise as lw; loaded = lambda: 'lanewise.orbits' in sys.modules; "
        "print(loaded(), 'orbits' in dir(lw), lw.orbits.__name__, loaded(), hasattr(lw, 'orbit'))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "False True lanewise.orbits True False\n"
    assert all(getattr(lw, name).__name__.endswith(name) for name in lw.__all__)


def test_errors_have_fitting_types():
    with pytest.raises(ValueError, match="coils is 0"):
        lw.mri.simulate(coils=0)
    with pytest.raises(MemoryError, match="the simulation needs"):
        lw.mri.simulate((8192, 8192, 8192))
    with pytest.raises(lw.DeviceError, match="cuda:99 is not available"):
        lw.mri.simulate(device="cuda:99")


def test_results_outlive_the_cache():
    image = lw.mri.simulate().image
    before = image.copy()
    lw.release_cached_memory()
    lw.mri.simulate((256, 255))
    assert (image == before).all()

import functools

import pytest

import lanewise as lw


@pytest.fixture(params=["cpu", "cuda"])
def reconstruct(request):
    """`lw.mri.reconstruct` on each device."""
    if request.param == "cuda" and len(lw.devices()) < 2:
        pytest.skip("there is no GPU")
    return functools.partial(lw.mri.reconstruct, device=request.param)

import numpy as np
import pytest
from direct_sums import random_complex, random_trajectory, relative_error, sense_matrix

import lanewise as lw

torch = pytest.importorskip("torch")

SHAPE = (5, 4)
TRAJ = random_trajectory((2, 6), SHAPE).astype(float)
MAPS = random_complex((3, *SHAPE), 1).astype(complex)
METHODS = ["forward", "adjoint", "normal"]
# A GPU spreads with atomics, whose order varies.
CHECKS = {"nondet_tol": 1e-10}


@pytest.fixture(params=["cpu", "cuda"])
def tensor(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    return lambda array, **options: torch.tensor(array, device=request.param, **options)


def argument(tensor, op, method, batch=()):
    shape = op.sample_shape if method == "adjoint" else op.image_shape
    return tensor(random_complex((*batch, *shape), 2).astype(complex), requires_grad=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["Nufft", "Nudft", "Sense"])
def test_operators_pass_gradcheck(tensor, kind, method):
    traj = tensor(TRAJ.astype("float32"))
    op = lw.mri.Sense(traj, MAPS.astype("complex64")) if kind == "Sense" else getattr(lw, kind)(traj, SHAPE)
    value = argument(tensor, op, method)
    assert torch.autograd.gradcheck(getattr(op, method), value, check_forward_ad=True, **CHECKS)
    assert torch.autograd.gradgradcheck(getattr(op, method), value, fast_mode=True, **CHECKS)
    assert torch.autograd.gradcheck(getattr(op, method), value.real.detach().requires_grad_(), **CHECKS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("units", "scale"), [("fov", 1), ("pixel", 0.2), ("radians", 1.2), ("1/m", 4)])
def test_maps_and_trajectories_pass_gradcheck(tensor, method, units, scale):
    def make(traj, maps):
        return lw.mri.Sense(traj, maps, 1e-12, traj_units=units, fov=(0.2, 0.25))

    traj, maps = tensor(TRAJ * scale, requires_grad=True), tensor(MAPS, requires_grad=True)
    value = argument(tensor, make(traj, maps), method, (2,))
    assert torch.autograd.gradcheck(
        lambda traj, maps, value: getattr(make(traj, maps), method)(value),
        (traj, maps, value),
        fast_mode=True,
        **CHECKS,
    )


def test_single_precision_batches_give_the_gradient_of_the_misfit(tensor):
    op = lw.mri.Sense(tensor(TRAJ), tensor(MAPS))
    images = random_complex((2, *SHAPE), 3)
    x = tensor(images, requires_grad=True)
    (op.forward(x).abs().square().sum() / 2).backward()
    matrix = sense_matrix(TRAJ, MAPS)
    expected = (images.reshape(2, -1) @ (matrix.conj().T @ matrix).T).reshape(images.shape)
    assert (x.grad.dtype, x.grad.device) == (torch.complex64, x.device)
    assert relative_error(x.grad.cpu().numpy(), expected) < 2e-4
    assert relative_error(torch.vmap(op.normal, 1)(x.movedim(0, 1)).detach().cpu().numpy(), expected) < 2e-4


def test_a_step_of_the_optimiser_needs_a_new_operator():
    traj = torch.tensor(TRAJ, requires_grad=True)
    op = lw.Nufft(traj, SHAPE)
    op.forward(torch.ones(SHAPE)).abs().sum().backward()
    torch.optim.SGD([traj], 0.1).step()
    with pytest.raises(ValueError, match="traj has changed"):
        op.forward(torch.ones(SHAPE))


def test_nothing_is_copied_through_the_host():
    if not torch.cuda.is_available():
        pytest.skip("no GPU")
    op = lw.mri.Sense(torch.tensor(TRAJ).cuda(), torch.tensor(MAPS).cuda())
    for dtype in (torch.complex64, torch.complex128):
        x = torch.tensor(np.ones(SHAPE), dtype=dtype, device="cuda", requires_grad=True)
        op.adjoint(op.forward(op.normal(x))).abs().sum().backward()
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            op.adjoint(op.forward(op.normal(x))).abs().sum().backward()
            torch.cuda.synchronize()
        names = [event.name for event in profile.events()]
        assert any("lanewise" in name for name in names)
        assert [name for name in names if "HtoD" in name or "DtoH" in name] == []

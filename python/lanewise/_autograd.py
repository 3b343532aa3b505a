"""Gradients in PyTorch. Every derivative of a linear operator is the operator or its adjoint once more."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ._libraries import Array

Apply: TypeAlias = Callable[[str, Array], Array]
"""Takes "forward", "adjoint" or "normal", and a tensor whose leading axes are a batch."""

ADJOINTS = {"forward": "adjoint", "adjoint": "forward", "normal": "normal"}


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


@functools.cache
def _linear_function(torch: Any) -> Any:
    class Linear(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(apply: Apply, operation: str, value: Array) -> Array:
            return apply(operation, value)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple[Apply, str, Array], output: Array) -> None:
            ctx.operator, ctx.operation, value = inputs
            ctx.is_real = not value.is_complex()

        @staticmethod
        def backward(ctx: Any, gradient: Array) -> tuple[None, None, Array]:
            result = Linear.apply(ctx.operator, ADJOINTS[ctx.operation], gradient)
            return None, None, result.real if ctx.is_real else result

        @staticmethod
        def jvp(ctx: Any, _apply: None, _operation: None, tangent: Array) -> Array:
            return Linear.apply(ctx.operator, ctx.operation, tangent)

        @staticmethod
        def vmap(_info: Any, axes: Any, apply: Apply, operation: str, value: Array) -> tuple[Array, int]:
            return Linear.apply(apply, operation, value.movedim(axes[2], 0)), 0

    return Linear


def linear(apply: Apply, operation: str, value: Array) -> Array:
    """`apply(operation, value)`, as a step of the graph if there is one."""
    torch = sys.modules["torch"]
    # A step costs more than a small transform does on a GPU, so it is made only where it is wanted.
    if (
        value.requires_grad
        or torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad.unpack_dual(value).tangent is not None
    ):
        return _linear_function(torch).apply(apply, operation, value)
    return apply(operation, value)


class Learned:
    """An argument of an operator's constructor that requires a gradient."""

    def __init__(self, tensor: Array, name: str) -> None:
        self._tensor, self._name, self._version = tensor, name, tensor._version

    @staticmethod
    def of(value: Array, name: str) -> Learned | None:
        return Learned(value, name) if is_tensor(value) and value.requires_grad else None

    def unchanged(self) -> Array:
        """The operator holds a copy, which an optimiser's step leaves behind."""
        if self._tensor._version != self._version:
            raise ValueError(f"{self._name} has changed since the operator was made; make a new operator")
        return self._tensor


def with_moving_samples(
    apply: Apply, operation: str, value: Array, traj: Array, shape: Sequence[int], cycles: Sequence[float]
) -> Array:
    """A Fourier transform with its first derivative by `traj`, which `cycles` bring to cycles per pixel.

    Moving a sample along an axis adds the transform of the image times a ramp (Wang and Fessler, 2023).
    """
    if operation == "normal":
        samples = with_moving_samples(apply, "forward", value, traj, shape, cycles)
        return with_moving_samples(apply, "adjoint", samples, traj, shape, cycles)
    torch = sys.modules["torch"]
    result = apply(operation, value)
    moved = (traj - traj.detach()).real.to(result.device, result.real.dtype)
    for axis, length in enumerate(shape):
        pixels = torch.arange(length, device=result.device, dtype=moved.dtype) - length // 2
        ramp = (2j * math.pi * cycles[axis] * pixels).reshape(length, *[1] * (len(shape) - 1 - axis))
        if operation == "forward":
            result = result - moved[..., axis] * apply(operation, ramp * value)
        else:
            result = result + ramp * apply(operation, moved[..., axis] * value)
    return result

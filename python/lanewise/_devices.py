"""The devices that work can run on."""

from dataclasses import dataclass

from . import _core


@dataclass(frozen=True)
class DeviceInfo:
    """A CPU or GPU. `device` is what to pass as `device=`, and `name` is its model."""

    device: str
    name: str
    memory_bytes: int


def devices() -> list[DeviceInfo]:
    """The CPU, then every usable GPU."""
    return [DeviceInfo(_core.device_name(index), name, memory) for index, name, memory in _core.devices()]


def release_cached_memory() -> None:
    """Returns the host and GPU memory, and the FFT plans, that finished calls keep for the next one."""
    _core.forget_fft_plans()
    _core.release_cached_memory()

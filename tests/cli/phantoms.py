"""Small objects and coils, from which ESPIRiT can estimate maps."""

import numpy as np


def phantom(*shape):
    """Sharp and lopsided, with a smooth phase."""
    x, y, *_ = np.meshgrid(*((np.arange(n) - n // 2) / n for n in shape), indexing="ij")
    body = ((x / 0.4) ** 2 + (y / 0.42) ** 2 < 1) * (1 + 0.5 * (np.abs(y - 0.1) < 0.03))
    return (body + (np.hypot(x - 0.15, y + 0.2) < 0.08)) * np.exp(1j * (0.5 + x + 1.5 * y))


def coil_maps(coils, *shape):
    """Of unit norm."""
    x, y, *_ = np.meshgrid(*((np.arange(n) - n // 2) / n for n in shape), indexing="ij")
    angles = 2 * np.pi * np.arange(coils) / coils + 0.4
    maps = np.stack([np.exp((2 + 0.7j) * (x * np.cos(a) + y * np.sin(a)) + 0.3j * a) for a in angles])
    return maps / np.linalg.norm(maps, axis=0)


def oversampled(images):
    """(coil, x, ...) with twice the field of view along x."""
    margin = images.shape[1] // 2
    return np.pad(images, [(0, 0), (margin, margin)] + [(0, 0)] * (images.ndim - 2))

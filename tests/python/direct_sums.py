"""The transforms as dense matrices in double precision."""

import math

import numpy as np


def fourier_matrix(traj, shape):
    """(sample, pixel)"""
    positions = np.stack([(n - size // 2) / size for n, size in zip(np.indices(shape), shape, strict=True)])
    turns = np.asarray(traj, np.float64).reshape(-1, len(shape)) @ positions.reshape(len(shape), -1)
    return np.exp(-2j * np.pi * turns) / math.sqrt(math.prod(shape))


def sense_matrix(traj, maps):
    """(coil · sample, pixel)"""
    fourier = fourier_matrix(traj, maps.shape[1:])
    return np.concatenate([fourier * coil.ravel() for coil in maps])


def relative_error(found, expected):
    return np.linalg.norm(np.ravel(found) - np.ravel(expected)) / np.linalg.norm(np.ravel(expected))


def random_complex(shape, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary).astype(np.complex64)


def random_trajectory(samples, shape, seed=0):
    points = np.random.default_rng(seed).uniform(-0.5, 0.5, (*samples, len(shape)))
    return (points * shape).astype(np.float32)


def ridge(matrix, data, lam):
    normal = matrix.conj().T @ matrix + lam * np.eye(matrix.shape[1])
    return np.linalg.solve(normal, matrix.conj().T @ data.ravel())


def centred_fft(images, axes=(-2, -1)):
    return np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(images, axes), axes=axes, norm="ortho"), axes)


def grid_trajectory(shape):
    return np.stack([n - size // 2 for n, size in zip(np.indices(shape), shape, strict=True)], -1)

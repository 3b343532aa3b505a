// The image half of ESPIRiT: the coil convolution is a small matrix at each pixel, whose leading eigenvectors
// are the maps there. The matrices come from a short Fourier series, summed one axis at a time and never
// stored.
#pragma once

#include "lanes/complex.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

/// exp(2πi · lag · x / N) as [lag][x], for `count` of an axis's `length` pixels.
struct LagPhases {
  const Cfloat* values;
  int lags;
  Index length;
  Index count;
};

/// Kernel: out[o][x][i] = Σ phase[lag][x] · in[o][lag][i].
struct SumLags {
  LagPhases phases;
  Index outer;
  Index inner;
  const Cfloat* in;
  Cfloat* out;
};

/// Kernel: sums the last axis of `series`, which is [row][term][pair], and writes each pixel's eigenvectors.
struct LeadingEigenvectors {
  /// [term][x]: the sines and cosines that the terms multiply.
  const float* waves;
  int terms;
  Index width;
  Index rows;
  const Cfloat* series;
  int coils;
  int sets;
  /// [set][coil]. Its product with each eigenvector of the set is made real and positive.
  const Cfloat* references;
  float crop;
  Cfloat* maps;
  Index coil_stride;
};

}  // namespace lanewise::mri

// The element-wise kernels over coils. Arrays of coils are (coil, pixels).
#pragma once

#include "lanes/complex.hpp"
#include "lanes/reduction.hpp"

namespace lanewise::mri {

/// Kernel: the largest real or imaginary part, or infinity if one is not finite.
struct FindLargest {
  const Cfloat* values;
  Index count;
  ReductionScratch* scratch;
  float* largest;
};

/// Kernel: mask ← 1 where any coil is non-zero, and `sampled` ← how many those are.
struct FindSampled {
  const Cfloat* kspace;
  Index coils;
  Index pixels;
  ReductionScratch* scratch;
  Cfloat* mask;
  double* sampled;
};

struct MapPower {
  /// Of Σ|map|², over the pixels where it is not zero: the mean of its eighth root, to the eighth power. That
  /// is nearly
  /// the geometric mean, which a bright region does not sway.
  double typical;
  double pixels;
};

/// Kernel: `balance` ← about (Σ|map|² / its typical value)^-1/2, bounded, and zero where the maps are.
/// The maps are multiplied by `scale` before they are squared.
struct BalanceMaps {
  const Cfloat* maps;
  Index coils;
  Index pixels;
  float scale;
  ReductionScratch* scratch;
  MapPower* power;
  Cfloat* balance;
};

/// Kernel: out[coil] ← in[coil] · scale, times `weights` and `image` where they are given. With no `in`,
/// ones.
struct MultiplyCoils {
  const Cfloat* in;
  Index coils;
  Index pixels;
  float scale = 1;
  const float* weights = nullptr;
  const Cfloat* image = nullptr;
  Cfloat* out;
};

/// Kernel: sum ← (sum, unless `first`) + Σ conj(map) · image · scale. With no maps, + Σ |image · scale|².
struct CombineCoils {
  const Cfloat* images;
  const Cfloat* maps;
  Index coils;
  Index pixels;
  float scale;
  bool first;
  Cfloat* sum;
};

/// Kernel: image ← image · balance² · scale, or with no `balance`, √image · scale.
struct FinishGridding {
  Cfloat* image;
  const Cfloat* balance;
  Index pixels;
  float scale;
};

}  // namespace lanewise::mri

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

/// Runs it, and waits for the result.
float find_largest(const Context& context, const Cfloat* values, Index count);

/// Kernel: mask ← 1 where any coil is non-zero, and `sampled` ← how many those are.
struct FindSampled {
  const Cfloat* kspace;
  Index coils;
  Index pixels;
  ReductionScratch* scratch;
  Cfloat* mask;
  double* sampled;
  /// Keeps the ones that earlier coils left in `mask`.
  bool adds = false;
};

struct MapPower {
  /// Of Σ|map|², over the pixels where it is not zero: the mean of its eighth root, to the eighth power. That
  /// is nearly the geometric mean, which a bright region does not sway.
  double typical;
  double pixels;
};

/// Kernel: from each set's Σ|map|² in `balance`, leaves there about (Σ|map|² / its typical value)^-1/2,
/// bounded, and zero where the maps are. `support` ← 1 elsewhere. `power` is of the first set.
struct BalanceMaps {
  Index sets;
  Index pixels;
  ReductionScratch* scratch;
  MapPower* power;
  Cfloat* balance;
  float* support;
};

/// Kernel: values[coil] ← values[coil] / √power, where that is not zero.
struct NormaliseCoils {
  Cfloat* values;
  Index coils;
  Index pixels;
  const Cfloat* power;
};

/// Kernel: out[coil] ← in[coil] · scale, times `weights` and `image` where they are given. With no `in`,
/// ones. With `adds`, it is added to out[coil].
struct MultiplyCoils {
  const Cfloat* in;
  Index coils;
  Index pixels;
  float scale = 1;
  const float* weights = nullptr;
  const Cfloat* image = nullptr;
  Cfloat* out;
  bool adds = false;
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

/// Kernel: mean ← the mean of the frames that are not zero, for k-space of (frame, pixels).
struct AverageFrames {
  const Cfloat* kspace;
  Index frames;
  Index pixels;
  Cfloat* mean;
};

/// Kernel: combined[frame] ← the root sum of squares of images[frame][set], with the phase of the first.
struct CombineSets {
  const Cfloat* images;
  Index frames;
  Index sets;
  Index pixels;
  Cfloat* combined;
};

/// exp(2πi · (values − origin) · rate), or 1 with no values.
struct PhaseRamp {
  const float* values = nullptr;
  float origin = 0;
  float rate = 0;
};

/// Kernel: out[row] ← in[row] · factor · ramp, times `weights` if given. With `adds`, it is added to
/// out[row].
struct Modulate {
  const Cfloat* in;
  Index rows = 1;
  Index length;
  Cfloat factor{1, 0};
  const float* weights = nullptr;
  PhaseRamp ramp{};
  Cfloat* out;
  bool adds = false;
};

/// Kernel: out ← table[(places − origin) · rate], by linear interpolation.
struct LookUp {
  const float* places;
  Index count;
  float origin;
  float rate;
  const float* table;
  int last;
  float* out;
};

struct Norms {
  /// Σ|a|, Σ|a|², Σ|b|² and Σ|a − b|²
  double a1, a2, b2, difference2;
};

/// Kernel: the norms of a · a_scale and b · b_scale. `b` may be null.
struct MeasureNorms {
  const Cfloat* a;
  const Cfloat* b = nullptr;
  Index count;
  float a_scale = 1;
  float b_scale = 1;
  ReductionScratch* scratch = nullptr;
  Norms* norms = nullptr;
};

/// Runs it, and waits for the result.
Norms measure(const Context& context, MeasureNorms job);

}  // namespace lanewise::mri

// The element-wise kernels of a model that is an image times each of `count` coils.
#pragma once

#include "lanes/complex.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

/// Kernel: out[c] ← image · coils[c], + other_image · other_coils[c] if those are given.
struct MultiplyFactors {
  const Cfloat* image;
  const Cfloat* coils;
  const Cfloat* other_image = nullptr;
  const Cfloat* other_coils = nullptr;
  Index count;
  Index pixels;
  Cfloat* out;
};

/// Kernel: the adjoint of that. image_out ← Σ conj(coils[c]) · values[c], then values[c] ← conj(image) ·
/// values[c].
struct SplitIntoFactors {
  const Cfloat* image;
  const Cfloat* coils;
  Index count;
  Index pixels;
  Cfloat* values;
  Cfloat* image_out;
};

/// Kernel: y ← a·x + b·y.
struct BlendValues {
  float a;
  const Cfloat* x;
  float b;
  Cfloat* y;
  Index length;
};

}  // namespace lanewise::mri

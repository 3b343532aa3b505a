#pragma once

#include <array>

#include "lanes/complex.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::mri {

/// Kernel: out ← w · measured + (1 − w) · estimate, where w is the product of one weight for each axis. With
/// no `estimate`, zeros.
struct BlendSpectra {
  const Cfloat* measured;
  const Cfloat* estimate;
  Extent extent;
  std::array<const float*, 3> weights;
  Cfloat* out;
};

/// Kernel: image ← the nearest number on the line through 0 and `phase`.
struct ImposePhase {
  const Cfloat* phase;
  Index count;
  Cfloat* image;
};

}  // namespace lanewise::mri

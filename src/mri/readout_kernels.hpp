#pragma once

#include <array>

#include "lanes/dispatch.hpp"

namespace lanewise::mri {

/// Kernel: out[row][piece][i] ← in[row · row_stride + starts[piece] + i · step], over `extent`.
template <class T>
struct GatherPieces {
  const T* in;
  Index row_stride;
  const Index* starts;
  Index step;
  Extent extent;
  T* out;
};

/// Kernel: moves each point of `in` by `delays` times the step between its neighbours along the middle axis
/// of `extent`. Components come last.
struct DelayPoints {
  const float* in;
  Extent extent;
  int components;
  std::array<std::array<float, 3>, 3> delays;
  float* out;
};

}  // namespace lanewise::mri

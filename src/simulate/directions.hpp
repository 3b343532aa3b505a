#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "lanewise/device.hpp"

namespace lanewise::mri {

using Direction = std::array<double, 3>;

/// One of `count` unit vectors spread evenly over a circle, or over a sphere along a Fibonacci spiral.
/// The first half of them cover half of it.
inline Direction spread_direction(int rank, Index index, Index count) {
  const auto i = static_cast<double>(index);
  const auto n = static_cast<double>(count);
  const double angle = 2 * std::numbers::pi * (rank == 2 ? i / n : i / std::numbers::phi);
  const double height = rank == 2 ? 0 : 1 - (((2 * i) + 1) / n);
  const double radius = std::sqrt(1 - (height * height));
  return {radius * std::cos(angle), radius * std::sin(angle), height};
}

}  // namespace lanewise::mri

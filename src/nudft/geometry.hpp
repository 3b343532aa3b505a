#pragma once

#include "lanes/complex.hpp"
#include "lanewise/nudft.hpp"
#include "nudft/points.hpp"

namespace lanewise::nudft {

/// The checked arguments of an exact sum, on the host.
struct Geometry {
  template <class T>
  Geometry(const Context& context, const View<const T>& trajectory, const Shape& shape,
           const NudftOptions& options);

  Shape sample_shape;
  std::vector<Point> samples;
  /// Empty if the sum factors over the grid.
  std::vector<Point> voxels;
  /// Empty if it is 1.
  std::vector<Complex<double>> basis;
  /// Of the grid, if no positions were given.
  Extent image{};
  std::array<bool, 3> on_grid{};
};

}  // namespace lanewise::nudft

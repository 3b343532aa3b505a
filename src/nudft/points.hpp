#pragma once

#include <array>
#include <vector>

#include "core/memory.hpp"
#include "core/portable.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::nudft {

/// Three of space and one of time. A sample's dot product with a voxel is their phase, in turns.
inline constexpr int point_components = 4;
using Point = std::array<double, point_components>;

/// Samples or voxels, as kernels read them. Zeros follow the last, up to a multiple of `padding`.
struct Points {
  static constexpr Index padding = 256;

  const double* values;
  /// From one component to the next.
  Index pitch;
  Index count;

  /// `first` is a multiple of `padding`. The slice stops where the points do.
  [[nodiscard]] Points slice(Index first, Index length) const {
    return {.values = values + first, .pitch = pitch, .count = std::min(length, count - first)};
  }
};

/// Owns points on the context's device.
class PointSet {
 public:
  PointSet() = default;
  PointSet(const Context& context, const std::vector<Point>& points);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Points points() const {
    return {.values = values_.data(), .pitch = values_.size() / point_components, .count = count_};
  }

 private:
  Index count_ = 0;
  Buffer<double> values_;
};

/// The cells of a grid in row-major order, with the first at `corner` and the rest `steps` apart.
std::vector<Point> grid_points(const Extent& extent, const Point& corner, const Extent& steps = {1, 1, 1});
/// Where the first voxel of an image lies, in pixels from the one at ⌊N/2⌋.
Point image_corner(const Extent& image);

}  // namespace lanewise::nudft

#pragma once

#include <array>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/trajectory.hpp"
#include "nufft/kernels.hpp"

namespace lanewise::nufft {

/// The axes of an image that are longer than 1, as the last of three. Throws for a shape that no transform
/// takes.
Extent image_extent(const Shape& shape);

/// Refuses a line too long for the fused convolution.
void require_convolvable(const Extent& image);

/// A trajectory paired with an image.
template <class T>
struct Sampling {
  Coordinates<T> points;
  Extent image{};
  /// Whether every sample has a whole number of cycles per field of view along an axis.
  std::array<bool, 3> on_grid{};
};

/// A checked copy of a trajectory on the device, one array for each component.
template <class T>
class Trajectory {
 public:
  /// `points` is (*samples, d). Waits for the device.
  Trajectory(const Context& context, const View<const T>& points, TrajectoryUnits units,
             std::vector<double> field_of_view);

  [[nodiscard]] const Shape& sample_shape() const { return sample_shape_; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] int components() const { return components_; }
  [[nodiscard]] TrajectoryUnits units() const { return units_; }
  [[nodiscard]] const TrajectorySurvey& survey() const { return survey_; }

  /// Turns a component into cycles per field of view, along an axis of `length` pixels.
  [[nodiscard]] double to_cycles(int component, Index length) const;
  /// Pairs component d with axis d of `shape`. Components past the shape's must be zero, and a shape with
  /// more axes than components must have that many of length 1.
  [[nodiscard]] Sampling<T> pair_with(const Shape& shape) const;
  /// The length of `shape` along each component.
  [[nodiscard]] Shape lengths_along(const Shape& shape) const;

 private:
  Shape sample_shape_;
  Index count_ = 0;
  int components_ = 0;
  TrajectoryUnits units_;
  std::vector<double> field_of_view_;
  Buffer<T> values_;
  TrajectorySurvey survey_;
};

}  // namespace lanewise::nufft

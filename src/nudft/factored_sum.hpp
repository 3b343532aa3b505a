#pragma once

#include "nudft/kernels.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::nudft {

/// About how long one CPU core takes over a sample and a voxel.
inline constexpr double factored_pair_seconds = 3e-11;

/// In cycles per pixel.
template <class T>
std::vector<Point> sample_points(const Context& context, const nufft::Coordinates<T>& coordinates);

/// The exact sum over a grid. With a voxel's position split as p + q, exp(2πi k·(p + q)) is a product of two
/// small tables, and the sum over k a product of matrices. Each q has its opposite, so the second table is
/// real cosines and sines: two multiply-adds for each pair of a sample and a voxel.
class FactoredSum {
 public:
  /// `samples` are in cycles per pixel. Every sum is multiplied by `scale`, and the grid moved by `shift`
  /// pixels.
  FactoredSum(const Context& context, PointSet samples, const Extent& image, double scale,
              const std::array<double, 3>& shift = {});

  /// What one call takes, at most.
  static Index bytes_needed(Target target, const Extent& image, Index samples);

  template <class T>
  void forward(const Context& context, const Complex<T>* images, Complex<T>* values, Index members) const;
  template <class T>
  void adjoint(const Context& context, const Complex<T>* values, Complex<T>* images, Index members) const;

 private:
  PointSet samples_;
  Index voxels_;
  double scale_;
  Factoring factoring_{};
  PointSet rows_;
  PointSet pairs_;
};

}  // namespace lanewise::nudft

#pragma once

#include <optional>

#include "linalg/cg.hpp"
#include "nufft/point_spread.hpp"

namespace lanewise::mri {

/// (T + λ) x = b, where T convolves with a point-spread function: the equations of one coil's image.
struct NormalEquations {
  Index pixels = 0;
  double lambda = 0;
};

class NormalSolver {
 public:
  /// With a `density_floor`, the preconditioner evens out the density of k-space above it.
  NormalSolver(const Context& context, const nufft::PointSpread<float>& point_spread,
               const NormalEquations& equations, std::optional<double> density_floor);

  /// The left-hand side of one image.
  void apply(const Context& context, const Cfloat* x, Cfloat* result) const;
  /// For each of `images` images. Overwrites `b`. The solution is complex, as pairs of floats.
  [[nodiscard]] linalg::CgResult<float> solve(const Context& context, Cfloat* b, Index images,
                                              const linalg::CgLimits& limits) const;

 private:
  NormalEquations equations_;
  fft::Convolution<float> normal_;
  std::optional<fft::Convolution<float>> preconditioner_;
};

}  // namespace lanewise::mri

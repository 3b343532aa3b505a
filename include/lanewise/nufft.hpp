#pragma once

#include <memory>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"
#include "lanewise/trajectory.hpp"

namespace lanewise {

struct NufftOptions {
  /// The relative error, in the 2-norm, that the transforms stay within.
  double tolerance = 1e-4;
  TrajectoryUnits units = TrajectoryUnits::fov;
  /// In metres, one for all axes or one each. Only `TrajectoryUnits::per_metre` reads it.
  std::vector<double> field_of_view{};
};

/// The non-uniform Fourier transform  y(k) = (∏N)^-1/2 Σ x(n) exp(−2πi Σ k_d (n_d − ⌊N_d/2⌋) / N_d).
///
/// Axes before the image's or the samples' are a batch. Arrays may have any strides and lie on any device.
/// A plan copies what it needs of the trajectory, and several threads may call it at once.
/// `execution.device` of a call is ignored: a plan stays on the device it was made for.
/// `Real` is float, for tolerances down to 1e-6, or double, down to 1e-13.
template <class Real>
class BasicNufft {
 public:
  using Value = std::complex<Real>;

  /// `trajectory` is (*samples, d), with component d along axis d of `shape`.
  BasicNufft(const View<const Real>& trajectory, const Shape& shape, const NufftOptions& options = {},
             const Execution& execution = {});

  void forward(const View<const Value>& image, const View<Value>& samples,
               const Execution& execution = {}) const;
  void adjoint(const View<const Value>& samples, const View<Value>& image,
               const Execution& execution = {}) const;
  /// adjoint(forward(image)), as one convolution. The first call computes its kernel.
  void normal(const View<const Value>& image, const View<Value>& result,
              const Execution& execution = {}) const;
  /// The area of k-space, in grid cells, that each sample stands for.
  void density_compensation(const View<Real>& weights, const Execution& execution = {}) const;

  [[nodiscard]] const Shape& image_shape() const;
  [[nodiscard]] const Shape& sample_shape() const;
  [[nodiscard]] Device device() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

using Nufft = BasicNufft<float>;

}  // namespace lanewise

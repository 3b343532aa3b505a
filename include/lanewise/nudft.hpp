#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"
#include "lanewise/trajectory.hpp"

namespace lanewise {

/// Arrays of one value for each sample or voxel are broadcast to that shape, by NumPy's rule.
struct NudftOptions {
  TrajectoryUnits units = TrajectoryUnits::fov;
  /// In metres, one for all axes or one each. Only `TrajectoryUnits::per_metre` on a grid reads it.
  std::vector<double> field_of_view{};
  /// φ, the transform of a voxel's shape at each sample. Unset: 1.
  std::optional<View<const std::complex<double>>> basis{};
  /// x, as (*shape, d) or (voxel, d), in the unit that the trajectory's is per: fields of view, pixels (for
  /// radians too) or metres. Unset: the grid, whose voxel n lies n − ⌊N/2⌋ pixels from the origin.
  std::optional<View<const double>> positions{};
  /// ω, each voxel's off-resonance in radians per second. It goes with `times`.
  std::optional<View<const double>> field_map{};
  /// t, when each sample is taken, in seconds.
  std::optional<View<const double>> times{};
};

/// The non-uniform Fourier transform with no approximation:
///
///     y(m) = (∏N)^-1/2 φ(m) Σ x(n) exp(−2πi k(m)·x(n) − i ω(n) t(m))
///
/// It is used like `Nufft`, and costs a product of the numbers of samples and voxels. Phases always come from
/// the trajectory as given, in double; the sums have the precision of the arrays, which is float or double.
class Nudft {
 public:
  /// `trajectory` is (*samples, d), with component d along axis d of `shape`.
  Nudft(const View<const float>& trajectory, const Shape& shape, const NudftOptions& options = {},
        const Execution& execution = {});
  Nudft(const View<const double>& trajectory, const Shape& shape, const NudftOptions& options = {},
        const Execution& execution = {});

  void forward(const View<const Complex64>& image, const View<Complex64>& samples,
               const Execution& execution = {}) const;
  void forward(const View<const std::complex<double>>& image, const View<std::complex<double>>& samples,
               const Execution& execution = {}) const;

  void adjoint(const View<const Complex64>& samples, const View<Complex64>& image,
               const Execution& execution = {}) const;
  void adjoint(const View<const std::complex<double>>& samples, const View<std::complex<double>>& image,
               const Execution& execution = {}) const;

  /// adjoint(forward(image)). On a grid with no field map it is one convolution with Q, which the first call
  /// computes.
  void normal(const View<const Complex64>& image, const View<Complex64>& result,
              const Execution& execution = {}) const;
  void normal(const View<const std::complex<double>>& image, const View<std::complex<double>>& result,
              const Execution& execution = {}) const;

  /// Q(j) = Σ |φ|² exp(2πi Σ k_d (j_d − N_d) / N_d) / ∏N, so that normal(x)(n) = Σ Q(n − n' + N) x(n').
  /// It exists on a grid with no field map, and has `kernel_shape()`.
  void toeplitz_kernel(const View<Complex64>& kernel, const Execution& execution = {}) const;
  void toeplitz_kernel(const View<std::complex<double>>& kernel, const Execution& execution = {}) const;

  [[nodiscard]] const Shape& image_shape() const;
  [[nodiscard]] const Shape& sample_shape() const;
  /// Twice the image's, but for axes of length 1.
  [[nodiscard]] Shape kernel_shape() const;
  [[nodiscard]] Device device() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace lanewise

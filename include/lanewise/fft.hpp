// Discrete Fourier transforms of any length, along any axes:  X(k) = Σ x(n) exp(−2πi kn/N).
//
// A plan is made for a shape. Its calls take arrays of any strides on any device, the output may overlap the
// input, and several threads may call it at once. `execution.device` of a call is ignored: a plan stays on
// the device it was made for, which is the CPU unless another is named.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise {

/// Which direction is divided by the number of points, as in NumPy. `ortho` divides both by its square root.
enum class FftNorm : std::uint8_t { backward, ortho, forward };

struct FftOptions {
  /// The axes to transform; the others are a batch. Negative ones count from the last. Empty: all of them.
  std::vector<int> axes{};
  FftNorm norm = FftNorm::backward;
  /// Accepts inputs of any length along `axes`, and cuts them or pads them with zeros at the end.
  bool resize_input = false;
};

namespace detail {
template <class Real>
class FftPlan;
}  // namespace detail

/// Complex to complex. `Real` is float or double.
template <class Real>
class BasicFft {
 public:
  using Complex = std::complex<Real>;

  explicit BasicFft(const Shape& shape, const FftOptions& options = {}, const Execution& execution = {});

  void forward(const View<const Complex>& signal, const View<Complex>& spectrum,
               const Execution& execution = {}) const;
  void inverse(const View<const Complex>& spectrum, const View<Complex>& signal,
               const Execution& execution = {}) const;

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] Device device() const;

 private:
  std::shared_ptr<const detail::FftPlan<Real>> plan_;
};

/// Between real signals and the half of their spectra that fixes the rest: along the last of `axes`, a signal
/// of N points has ⌊N/2⌋ + 1 frequencies.
template <class Real>
class BasicRealFft {
 public:
  using Complex = std::complex<Real>;

  /// `shape` is the real signal's.
  explicit BasicRealFft(const Shape& shape, const FftOptions& options = {}, const Execution& execution = {});

  void forward(const View<const Real>& signal, const View<Complex>& spectrum,
               const Execution& execution = {}) const;
  /// Leaves `spectrum` as it was, and ignores the imaginary parts that no real signal has.
  void inverse(const View<const Complex>& spectrum, const View<Real>& signal,
               const Execution& execution = {}) const;

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] const Shape& spectrum_shape() const;
  [[nodiscard]] Device device() const;

 private:
  std::shared_ptr<const detail::FftPlan<Real>> plan_;
};

using Fft = BasicFft<float>;
using RealFft = BasicRealFft<float>;

}  // namespace lanewise

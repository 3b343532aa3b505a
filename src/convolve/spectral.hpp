#pragma once

#include <memory>

#include "convolve/geometry.hpp"
#include "fft/executor.hpp"
#include "lanes/staging.hpp"

namespace lanewise::convolve {

template <class T>
using RealOf = decltype(std::real(T{}));

/// Kernel: each of `rows` rows of `spectra` is multiplied by `factors`.
template <class Real>
struct MultiplySpectra {
  Index rows;
  Index length;
  const Complex<Real>* factors;
  Complex<Real>* spectra;
};

/// Any geometry, by whole FFTs. A long line with a short kernel is cut into overlapping blocks that fit the
/// cache.
template <class T>
class SpectralConvolver {
 public:
  /// Arrays are in the geometry's working order.
  SpectralConvolver(const Context& context, const Geometry& geometry, const View<const T>& kernel);
  void apply(const Context& context, const View<const T>& signal, const View<T>& result) const;

 private:
  using Real = RealOf<T>;
  using Value = std::complex<Real>;
  static constexpr bool is_real = std::is_same_v<T, Real>;

  /// The circular convolution, of the problem's shape.
  [[nodiscard]] Buffer<Element<T>> circular(const Context& context, const View<const T>& signal) const;
  void apply_in_blocks(const Context& context, const View<const T>& signal, const View<T>& result) const;

  std::vector<Axis> axes_;
  /// The results that each block gives. 0: the line is not cut.
  Index hop_ = 0;
  fft::Problem problem_;
  std::unique_ptr<fft::Executor<Real>> executor_;
  Buffer<Complex<Real>> spectrum_;
};

}  // namespace lanewise::convolve

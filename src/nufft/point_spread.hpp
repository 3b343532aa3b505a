#pragma once

#include <array>
#include <functional>
#include <vector>

#include "fft/convolution.hpp"
#include "nufft/kernels.hpp"
#include "nufft/plan.hpp"

namespace lanewise::nufft {

/// t(m) = Σ_k exp(2πi k·m / N) / ∏N, for lags |m| < N. The normal operator is convolution with it.
///
/// It is held as blocks of the image's size. Along an axis whose samples all lie on the grid, t is periodic
/// and one block does. Since t(−m) = conj t(m), so does one along the first other axis. The rest have two.
template <class T>
class PointSpread {
 public:
  static Index block_count(const Extent& image, const std::array<bool, 3>& on_grid);
  /// An axis needs no padding if t is periodic along it and its length suits the transforms.
  static fft::ConvolutionShape normal_shape(Target target, const Extent& image,
                                            const std::array<bool, 3>& on_grid);

  /// Writes one image for each shift: the adjoint transform of exp(2πi k·shift), with shifts in pixels.
  using ShiftedAdjoint =
      std::function<void(const std::vector<std::array<double, 3>>& shifts, Complex<T>* images)>;

  PointSpread(const Context& context, const Extent& image, const std::array<bool, 3>& on_grid,
              const ShiftedAdjoint& adjoint);
  PointSpread(const Context& context, const Plan<T>& plan, const std::array<bool, 3>& on_grid);
  /// Of samples on the grid: `mask` is 1 where there is one, centred at ⌊N/2⌋.
  PointSpread(const Context& context, const Complex<T>* mask, const Extent& image);

  [[nodiscard]] fft::Convolution<T> normal_operator(const Context& context, double gain = 1) const;
  /// Divides each frequency by max(density, floor) + lambda. The densities, in samples per cell of k-space,
  /// are the eigenvalues of the circulant matrix nearest the normal operator (T. Chan, 1988).
  [[nodiscard]] fft::Convolution<T> density_inverse(const Context& context, T floor, T lambda) const;

  /// A weighted sum of the blocks of several functions is the blocks of their weighted sum.
  [[nodiscard]] const Buffer<Complex<T>>& blocks() const { return blocks_; }
  [[nodiscard]] PointSpread zeros_like(const Context& context) const {
    PointSpread zeros = *this;
    zeros.blocks_ = Buffer<Complex<T>>::zeros(context, blocks_.size());
    return zeros;
  }

 private:
  enum class Lags : std::uint8_t { periodic, positive, both };
  static std::array<Lags, 3> lags_of(const Extent& image, const std::array<bool, 3>& on_grid);

  [[nodiscard]] std::array<bool, 3> on_grid() const;
  /// Along an axis of one shift it is a single period. The taper is the triangle 1 − |m| / N.
  [[nodiscard]] fft::LaggedKernel<T> as_kernel(const std::array<int, 3>& shifts, bool tapered,
                                               double gain = 1) const;

  Extent image_;
  std::array<Lags, 3> lags_;
  Buffer<Complex<T>> blocks_;
  /// Turns `blocks_` into t.
  double scale_;
};

}  // namespace lanewise::nufft

// The step between the stages of a `SplitPlan`: squares of lanes are twiddled and transposed.
#pragma once

#include "fft/columns_cpu.hpp"
#include "fft/split_plan.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Calls `visit(square, start, twiddle)` down a column of the first stage. The square begins at frequency
/// `start`, and `twiddle(k)` belongs to frequency start + k.
template <class T, class Visit>
LANEWISE_INLINE void for_each_square(const fft::SplitPlan<T>& plan, int group, const Visit& visit) {
  constexpr int lanes = lane_count<T>;
  const int squares = plan.second.groups;
  const Index last_start = plan.second.start(squares, lanes);
  const auto* twiddles = reinterpret_cast<const Point<T>*>(plan.twiddles.data());
  if (plan.all_twiddles) {
    twiddles += group * (plan.first.pitch - 1);
    for (Index s = 0; s < squares; ++s) {
      const Index start = min(s * lanes, last_start);
      visit(s, start, [&](int k) { return twiddles[start + k]; });
    }
    return;
  }
  const Index column = plan.first.start(group, lanes);
  std::array<double, lanes> near_re{};
  std::array<double, lanes> near_im{};
  for (int k = 0; k < min(lanes, plan.first.length); ++k) {
    near_re[k] = plan.roots[k * column].re;
    near_im[k] = plan.roots[k * column].im;
  }
  for (Index s = 0; s < squares; ++s) {
    const Index start = min(s * lanes, last_start);
    const Complex<double> far = plan.roots[start * column];
    std::array<T, lanes> re;
    std::array<T, lanes> im;
#pragma omp simd
    for (int k = 0; k < lanes; ++k) {
      re[k] = static_cast<T>((near_re[k] * far.re) - (near_im[k] * far.im));
      im[k] = static_cast<T>((near_re[k] * far.im) + (near_im[k] * far.re));
    }
    visit(s, start, [&](int k) { return twiddles[start + k] * Complex<T>{re[k], im[k]}; });
  }
}

/// From the column's `positions` into `square`, or the adjoint.
template <bool forward, class T, class Twiddle>
LANEWISE_INLINE void exchange_square(Point<T>* column, const int* positions, Point<T>* square,
                                     const Twiddle& twiddle) {
  constexpr int lanes = lane_count<T>;
  std::array<Lane<T>, lanes> re;
  std::array<Lane<T>, lanes> im;
  LANEWISE_UNROLL
  for (int k = 0; k < lanes; ++k) {
    const Point<T> value = forward ? column[positions[k]] * twiddle(k) : square[k];
    re[k] = value.re;
    im[k] = value.im;
  }
  transpose(re);
  if constexpr (forward) {  // early, to free the registers
    LANEWISE_UNROLL
    for (int k = 0; k < lanes; ++k) square[k].re = re[k];
  }
  transpose(im);
  LANEWISE_UNROLL
  for (int k = 0; k < lanes; ++k) {
    if constexpr (forward) {
      square[k].im = im[k];
    } else {
      column[positions[k]] = times_conj(Point<T>{re[k], im[k]}, twiddle(k));
    }
  }
}

}  // namespace lanewise::LANEWISE_TARGET

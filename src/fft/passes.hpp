// The steps of an in-place FFT, one butterfly at a time. Forward steps decimate in frequency and leave the
// spectrum in digit-reversed order; backward steps undo them, so a convolution never reorders.
//
// A transform of M points followed by M zeros is two transforms of M points, the second of the data shifted
// by half a bin. `open` and `close` are the first and last steps of either, with the shift folded in.
#pragma once

#include <array>

#include "fft/butterfly.hpp"

namespace lanewise::fft {

/// Butterflies of `radix` legs, `span` apart.
struct Pass {
  int radix = 1;
  int span = 1;
  int first_twiddle = 0;
};

template <class T>
struct Passes {
  static constexpr int max_count = 16;

  int size = 1;
  /// 2 if the transform is of `size` points followed by as many zeros.
  int shifts = 1;
  int count = 0;
  std::array<Pass, max_count> list{};
  const Complex<T>* twiddles = nullptr;

  /// The twiddles of the butterfly `i` places into a block. Neighbouring CUDA threads read neighbouring
  /// elements; a CPU reads one butterfly's from one cache line.
  LANEWISE_INLINE Strided<const Complex<T>> twiddles_of(const Pass& pass, int i, int shift = 0) const {
    const Complex<T>* table = twiddles + pass.first_twiddle + (shift * pass.radix * pass.span);
#ifdef __CUDACC__
    return {table + i, pass.span};
#else
    return {table + (i * pass.radix), 1};
#endif
  }
};

/// Calls `body` with the radix as a compile-time constant.
template <class Body>
LANEWISE_INLINE void with_radix(int radix, Body&& body) {
  with_constant<2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16>(radix, body);
}

template <int radix, class V>
LANEWISE_INLINE Legs<V, radix> read_legs(Strided<Complex<V>> legs) {
  Legs<V, radix> x;
  LANEWISE_UNROLL
  for (int j = 0; j < radix; ++j) x[j] = legs[j];
  return x;
}

template <int radix, class V>
LANEWISE_INLINE void write_legs(Strided<Complex<V>> legs, const Legs<V, radix>& x) {
  LANEWISE_UNROLL
  for (int j = 0; j < radix; ++j) legs[j] = x[j];
}

/// Transforms `x` into `legs`. With no shift, this is every forward step but the last.
template <int radix, bool shifted, class V, class T>
LANEWISE_INLINE void open(Legs<V, radix> x, Strided<Complex<V>> legs, Strided<const Complex<T>> twiddles) {
  if constexpr (shifted) {
    LANEWISE_UNROLL
    for (int j = 1; j < radix; ++j) x[j] = rotate<2 * radix, Sign::minus>(x[j], j);
  }
  dft<radix, Sign::minus>(x);
  LANEWISE_UNROLL
  for (int k = 0; k < radix; ++k) legs[k] = (k == 0 && !shifted) ? x[k] : x[k] * twiddles[k];
}

/// The adjoint of `open`.
template <int radix, bool shifted, class V, class T>
LANEWISE_INLINE Legs<V, radix> close(Strided<Complex<V>> legs, Strided<const Complex<T>> twiddles) {
  Legs<V, radix> x;
  LANEWISE_UNROLL
  for (int k = 0; k < radix; ++k) x[k] = (k == 0 && !shifted) ? legs[k] : times_conj(legs[k], twiddles[k]);
  dft<radix, Sign::plus>(x);
  if constexpr (shifted) {
    LANEWISE_UNROLL
    for (int j = 1; j < radix; ++j) x[j] = rotate<2 * radix, Sign::plus>(x[j], j);
  }
  return x;
}

/// One step of either direction, in place.
template <int radix, Sign sign, class V, class T>
LANEWISE_INLINE void step(Strided<Complex<V>> legs, Strided<const Complex<T>> twiddles) {
  if constexpr (sign == Sign::minus) {
    open<radix, false>(read_legs<radix>(legs), legs, twiddles);
  } else {
    write_legs<radix>(legs, close<radix, false>(legs, twiddles));
  }
}

/// The last forward step or the first backward one, which has no twiddles.
template <int radix, Sign sign, class V>
LANEWISE_INLINE void innermost_step(Strided<Complex<V>> legs) {
  Legs<V, radix> x = read_legs<radix>(legs);
  dft<radix, sign>(x);
  write_legs<radix>(legs, x);
}

/// The last forward step, the product with `spectrum[k]` and the first backward step, in registers.
template <int radix, class V, class Spectrum>
LANEWISE_INLINE void filter(Strided<Complex<V>> legs, const Spectrum& spectrum) {
  Legs<V, radix> x = read_legs<radix>(legs);
  dft<radix, Sign::minus>(x);
  LANEWISE_UNROLL
  for (int k = 0; k < radix; ++k) x[k] = x[k] * spectrum[k];
  dft<radix, Sign::plus>(x);
  write_legs<radix>(legs, x);
}

}  // namespace lanewise::fft

// The unit of work of the CPU's FFT: evenly spaced lines, each transformed on its own.
#pragma once

#include <cstdint>

#include "fft/butterfly.hpp"
#include "lanewise/device.hpp"

namespace lanewise::fft {

/// Lines of T as pairs: part p of pair i of line l is at data[l·stride + i·step + p·gap]. A complex line's
/// pairs are its elements, and a real line's are its elements two by two.
template <class T>
struct PairedLines {
  T* data;
  Index stride;
  Index step;
  Index gap;
  /// The parts in each line.
  Index scalars;

  [[nodiscard]] bool is_contiguous() const { return gap == 1 && step == 2; }
  /// Whether neighbouring lines are neighbours in memory.
  [[nodiscard]] bool is_side_by_side() const { return stride == 1 || (stride == 2 && gap == 1); }
  [[nodiscard]] T& part(Index scalar) const { return data[((scalar >> 1) * step) + ((scalar & 1) * gap)]; }
  [[nodiscard]] PairedLines from_line(Index line) const {
    return {data + (line * stride), stride, step, gap, scalars};
  }
};

enum class Flow : std::uint8_t { complex, from_real, to_real };

/// Inputs that are shorter than the transform are padded with zeros. `in` may be `out` if each line keeps its
/// place.
template <class T>
struct Lines {
  Flow flow;
  Sign sign;
  T scale;
  Index count;
  /// Whether the array is too large for the cache, so that prefetching pays.
  bool distant;
  PairedLines<const T> in;
  PairedLines<T> out;

  /// The plus sign is the minus sign between two conjugations, which multiply imaginary parts by this.
  [[nodiscard]] T flip() const { return sign == Sign::plus ? -1 : 1; }
};

/// A real signal of 2n points is transformed as n pairs. With twiddle −i·exp(−πi·k/n), this turns frequencies
/// k and n − k of the pairs' spectrum into twice the signal's. On conjugates it also does the reverse.
template <class V, class W>
LANEWISE_INLINE void untangle(Complex<V>& low, Complex<V>& high, const Complex<W>& twiddle) {
  const Complex<V> sum{low.re + high.re, low.im - high.im};
  const Complex<V> turned = Complex<V>{low.re - high.re, low.im + high.im} * twiddle;
  low = sum + turned;
  high = {sum.re - turned.re, turned.im - sum.im};
}

}  // namespace lanewise::fft

// The FFT of a line that fits in a few vectors, by Stockham's method. Butterflies join vectors; between them,
// the digit of the frequency just found trades places with the next digit of the index, which is in the
// lanes.
#pragma once

#include "fft/columns_cpu.hpp"
#include "fft/lines.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T, int vectors>
class RegisterFft {
 public:
  using Line = fft::Legs<Lane<T>, vectors>;

  /// `found` frequencies have been told apart, and lie in neighbouring lanes.
  template <int found = 1>
  LANEWISE_INLINE static void transform(Line& x) {
    constexpr int left = lanes / found;
    constexpr int radix = std::min(vectors, left);
    fft::dft<vectors, fft::Sign::minus>(x);
    if constexpr (left > 1) {
      LANEWISE_UNROLL
      for (int k = 1; k < vectors; ++k)
        x[k] = x[k] * Point<T>{load(twiddles<found>[k].re.data()), load(twiddles<found>[k].im.data())};
      trade_digits<found, radix>(x);
      // Trading leaves the index's digit bit-reversed.
      std::array<fft::Legs<Lane<T>, radix>, vectors / radix> groups;
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v) groups[v / radix][bit_reversed(v % radix, radix)] = x[v];
      if constexpr (radix == vectors) {
        x = groups[0];
        transform<found * radix>(x);
      } else {
        LANEWISE_UNROLL
        for (auto& group : groups) fft::dft<radix, fft::Sign::minus>(group);
        LANEWISE_UNROLL
        for (int v = 0; v < vectors; ++v) x[v] = groups[v % (vectors / radix)][v / (vectors / radix)];
      }
    }
  }

 private:
  static constexpr int lanes = lane_count<T>;

  template <int found>
  static constexpr auto twiddles = [] {
    std::array<Complex<std::array<T, lanes>>, vectors> table{};
    for (int k = 0; k < vectors; ++k) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Complex<double> root = fft::unit_root(-k * (lane / found), vectors * lanes / found);
        table[k].re[lane] = static_cast<T>(root.re);
        table[k].im[lane] = static_cast<T>(root.im);
      }
    }
    return table;
  }();

  LANEWISE_INLINE static constexpr int bit_reversed(int value, int size) {
    return (((value & 1) << 3) | ((value & 2) << 1) | ((value & 4) >> 1) | (value >> 3)) * size / 16;
  }

  template <int found, int radix, int bit = 1>
  LANEWISE_INLINE static void trade_digits(Line& x) {
    if constexpr (bit < radix) {
      LANEWISE_UNROLL
      for (int v = 0; v < vectors - bit; ++v) {
        if ((v & bit) != 0) continue;
        zip_runs<found * bit>(x[v].re, x[v + bit].re);
        zip_runs<found * bit>(x[v].im, x[v + bit].im);
      }
      trade_digits<found, radix, 2 * bit>(x);
    }
  }
};

/// Transforms contiguous, complex lines, and multiplies imaginary parts by `flip` on the way in and the two
/// parts by `factors` on the way out.
template <int vectors, class T>
[[gnu::noinline]] void transform_in_registers(const fft::Lines<T>& lines, T flip, Complex<T> factors) {
  constexpr Index scalars = 2 * lane_count<T>;
  constexpr Index bytes = vectors * sizeof(Point<T>);
  constexpr Index lines_ahead = 8192 / bytes;
  const T* in = lines.in.data;
  T* out = lines.out.data;
  const Index in_stride = lines.in.stride;
  const Index out_stride = lines.out.stride;
  const bool distant = lines.distant;
  for (Index left = lines.count; left > 0; --left, in += in_stride, out += out_stride) {
    if (distant) {
      prefetch(in + (lines_ahead * in_stride), bytes);
      prefetch(out + (lines_ahead * out_stride), bytes);
    }
    fft::Legs<Lane<T>, vectors> x;
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      x[v] = load_pairs(in + (v * scalars));
      x[v].im = x[v].im * flip;
    }
    RegisterFft<T, vectors>::transform(x);
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v)
      store_pairs(out + (v * scalars), {x[v].re * factors.re, x[v].im * factors.im});
  }
}

}  // namespace lanewise::LANEWISE_TARGET

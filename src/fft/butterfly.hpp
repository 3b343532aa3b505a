// Small DFTs of compile-time length, held in registers, over any lane type.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "lanes/complex.hpp"

namespace lanewise::fft {

/// The sign of the exponent.
enum class Sign : std::int8_t { minus = -1, plus = 1 };

template <class V, int radix>
using Legs = std::array<Complex<V>, radix>;

/// exp(2πi·j/n), for compile time. Folding into the first octant keeps the series exact to rounding.
LANEWISE_HD constexpr Complex<double> unit_root(int j, int n) {
  j = wrap(j, n);
  if (2 * j > n) return {unit_root(n - j, n).re, -unit_root(n - j, n).im};
  if (4 * j > n) return {-unit_root(n - (2 * j), 2 * n).re, unit_root(n - (2 * j), 2 * n).im};
  if (8 * j > n) return {unit_root(n - (4 * j), 4 * n).im, unit_root(n - (4 * j), 4 * n).re};
  const double angle = 2 * std::numbers::pi * j / n;
  double cosine = 1;
  double sine = 1;
  for (int term = 20; term > 0; term -= 2) {
    cosine = 1 - (cosine * angle * angle / (term * (term - 1)));
    sine = 1 - (sine * angle * angle / (term * (term + 1)));
  }
  // Thirds of a turn then cancel exactly.
  return {cosine, 12 * j == n ? 0.5 : sine * angle};
}

/// exp(±2πi·j/n) for j < n. Unrolled loops turn its elements into constants.
template <int n, Sign sign>
LANEWISE_HD constexpr std::array<Complex<double>, n> unit_roots() {
  std::array<Complex<double>, n> roots{};
  for (int j = 0; j < n; ++j) roots[j] = unit_root(static_cast<int>(sign) * j, n);
  return roots;
}

/// value · exp(±2πi·j/n), with no multiplication at the quarter turns. `j` must be known once unrolled.
template <int n, Sign sign, class V>
LANEWISE_INLINE Complex<V> rotate(const Complex<V>& value, int j) {
  using T = Scalar<V>;
  constexpr auto roots = unit_roots<n, sign>();
  const Complex<double> root = roots[j % n];
  if (root.im == 0) return root.re > 0 ? value : Complex<V>{-value.re, -value.im};
  if (root.re == 0) return root.im > 0 ? Complex<V>{-value.im, value.re} : Complex<V>{value.im, -value.re};
  // With the larger part factored out, the first product is a fused multiply-add and the second fuses into
  // the sums that follow.
  if (root.re * root.re >= root.im * root.im) {
    const V ratio(static_cast<T>(root.im / root.re));
    return Complex<V>{value.re - (value.im * ratio), value.im + (value.re * ratio)} * static_cast<T>(root.re);
  }
  const V ratio(static_cast<T>(root.re / root.im));
  return Complex<V>{(value.re * ratio) - value.im, (value.im * ratio) + value.re} * static_cast<T>(root.im);
}

/// The factor to split off: 4 where it divides, since that butterfly has no products. 1 for a prime.
LANEWISE_HD constexpr int first_factor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  for (int factor = 2; factor < n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return 1;
}

/// Pairs legs j and n − j, which halves the products.
template <int n, Sign sign, class V>
LANEWISE_INLINE void odd_prime_dft(Legs<V, n>& x) {
  using T = Scalar<V>;
  constexpr auto roots = unit_roots<n, sign>();
  constexpr int pairs = n / 2;
  Legs<V, pairs> sums;
  Legs<V, pairs> differences;
  const Complex<V> first = x[0];
  LANEWISE_UNROLL
  for (int j = 0; j < pairs; ++j) {
    sums[j] = x[j + 1] + x[n - 1 - j];
    differences[j] = x[j + 1] - x[n - 1 - j];
    x[0] += sums[j];
  }
  LANEWISE_UNROLL
  for (int k = 1; k <= pairs; ++k) {
    Complex<V> even = first + (sums[0] * static_cast<T>(roots[k].re));
    Complex<V> odd = differences[0] * static_cast<T>(roots[k].im);
    LANEWISE_UNROLL
    for (int j = 1; j < pairs; ++j) {
      even += sums[j] * static_cast<T>(roots[(j + 1) * k % n].re);
      odd += differences[j] * static_cast<T>(roots[(j + 1) * k % n].im);
    }
    x[k] = {even.re - odd.im, even.im + odd.re};
    x[n - k] = {even.re + odd.im, even.im - odd.re};
  }
}

/// x[k] ← Σ x[j]·exp(±2πi·jk/n). A composite length splits into a × b: by Good and Thomas's indexing, which
/// needs no rotations, where they are coprime, and by Cooley and Tukey's otherwise.
template <int n, Sign sign, class V>
LANEWISE_INLINE void dft(Legs<V, n>& x) {
  constexpr int a = first_factor(n);
  constexpr int b = n / a;
  if constexpr (n == 2) {
    x = {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (a == 1) {
    odd_prime_dft<n, sign>(x);
  } else {
    constexpr bool coprime = std::gcd(a, b) == 1;
    std::array<Legs<V, b>, a> rows;
    LANEWISE_UNROLL
    for (int j = 0; j < b; ++j) {
      Legs<V, a> column;
      LANEWISE_UNROLL
      for (int i = 0; i < a; ++i) column[i] = x[((i * b) + (coprime ? j * a : j)) % n];
      dft<a, sign>(column);
      LANEWISE_UNROLL
      for (int k = 0; k < a; ++k) rows[k][j] = coprime ? column[k] : rotate<n, sign>(column[k], j * k);
    }
    LANEWISE_UNROLL
    for (int k = 0; k < a; ++k) dft<b, sign>(rows[k]);
    LANEWISE_UNROLL
    for (int k = 0; k < n; ++k) x[k] = rows[k % a][coprime ? k % b : k / a];
  }
}

}  // namespace lanewise::fft

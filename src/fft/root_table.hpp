#pragma once

#include <bit>
#include <vector>

#include "fft/radix_plan.hpp"

namespace lanewise::fft {

/// exp(−2πi·j/n) for 0 ≤ j < n, as the product of entries in two tables of about √n.
class RootTable {
 public:
  RootTable() = default;
  explicit RootTable(Index n) : bits_(std::bit_width(static_cast<std::uint64_t>(n)) / 2) {
    for (Index j = 0; j < Index{1} << bits_; ++j) {
      // Kept as its difference from 1, so that the product is rounded only once at full size.
      const std::complex<double> half = root_of_unity(-j, 2 * n);
      fine_.push_back({-2 * half.imag() * half.imag(), 2 * half.real() * half.imag()});
    }
    for (Index j = 0; j < n; j += Index{1} << bits_)
      coarse_.push_back(to_complex<double>(root_of_unity(-j, n)));
  }

  LANEWISE_INLINE Complex<double> operator[](Index j) const {
    const Complex<double> coarse = coarse_[j >> bits_];
    return coarse + (coarse * fine_[j & ((Index{1} << bits_) - 1)]);
  }

 private:
  int bits_ = 0;
  std::vector<Complex<double>> coarse_;
  std::vector<Complex<double>> fine_;
};

/// Complex numbers with the two parts in arrays of their own, from which vectors load with no shuffle.
template <class T>
class PartedTable {
 public:
  PartedTable() = default;
  /// Holds `value(i)` for i < count, and then a vector of zeros.
  template <class Value>
  PartedTable(const Context& context, Index count, const Value& value)
      : pitch_(round_up<Index>(count, padding) + padding), parts_(Buffer<T>::zeros(context, 2 * pitch_)) {
    for (Index i = 0; i < count; ++i) {
      const Complex<double> exact = value(i);
      parts_.data()[i] = static_cast<T>(exact.re);
      parts_.data()[pitch_ + i] = static_cast<T>(exact.im);
    }
  }

  [[nodiscard]] const T* re() const { return parts_.data(); }
  [[nodiscard]] const T* im() const { return parts_.data() + pitch_; }

 private:
  static constexpr Index padding = 16;
  Index pitch_ = 0;
  Buffer<T> parts_;
};

/// The twiddles of `untangle` for a real signal of 2n points, as far as a vector past k = n/2.
template <class T>
PartedTable<T> untangling_twiddles(const Context& context, Index n) {
  const RootTable roots(2 * n);
  return {context, std::min(n + 1, (n / 2) + 16), [&](Index k) {
            const Complex<double> root = roots[k];
            return Complex<double>{root.im, -root.re};
          }};
}

}  // namespace lanewise::fft

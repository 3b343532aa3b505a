#pragma once

#include <complex>
#include <vector>

#include "core/memory.hpp"
#include "fft/passes.hpp"

namespace lanewise::fft {

/// exp(2πi·j/n), exact to rounding for any j.
std::complex<double> root_of_unity(Index j, Index n);

/// Whether the butterflies can factor `length`: its primes are at most 13.
bool is_smooth(Index length);
/// The first even length from `least` whose primes are at most 5.
Index next_fast_length(Index least);
/// The quickest radices for a smooth length, largest first.
std::vector<int> choose_radices(int length, Target target);
/// Likewise for a CPU's columns, where 16 legs a large power of two apart overfill a set of the first cache.
std::vector<int> choose_column_radices(int length, Target target);

/// The passes of one length, and their twiddles on the device.
template <class T>
class RadixPlan {
 public:
  RadixPlan() = default;
  RadixPlan(const Context& context, const std::vector<int>& radices, int shifts = 1);

  [[nodiscard]] const Passes<T>& passes() const { return passes_; }
  /// Where the forward passes leave a frequency.
  [[nodiscard]] int position(int frequency) const;

 private:
  Passes<T> passes_;
  Buffer<Complex<T>> twiddles_;
};

}  // namespace lanewise::fft

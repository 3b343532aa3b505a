// Every kind of key, in either direction, is sorted as a rising signed integer of its width.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/portable.hpp"

namespace lanewise::sorting {

/// Maps a key's bits to such an integer, its code, and back. `Bits` is std::int32_t or std::int64_t.
/// The default changes nothing.
template <class Bits>
class Codec {
 public:
  using Unsigned = std::make_unsigned_t<Bits>;
  using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
  static constexpr Bits last_code = std::numeric_limits<Bits>::max();

  Codec() = default;
  /// `kind` is NumPy's letter.
  Codec(char kind, bool descending) : kind_(kind), inversion_(descending ? ~Unsigned{0} : 0) {
    constexpr Unsigned sign = Unsigned{1} << sign_bit;
    if (kind == 'u') shift_ = sign;
    if (kind != 'f') return;
    magnitude_ = ~sign;
    // Half of the NaNs would come first. Moving every code down by their number wraps them round to the end.
    shift_ = (Unsigned{1} << (std::numeric_limits<Real>::digits - 1)) - 1;
    first_nan_ =
        static_cast<Bits>(std::bit_cast<Unsigned>(std::numeric_limits<Real>::infinity()) + 1 - shift_);
    upper_zero_ = -static_cast<Bits>(shift_);
    lower_zero_ = upper_zero_ - 1;
  }

  [[nodiscard]] bool changes_nothing() const { return inversion_ == 0 && shift_ == 0; }

  /// `Words` is `Unsigned`, or a vector of them.
  template <class Words>
  [[nodiscard]] LANEWISE_INLINE Words encode_words(Words bits) const {
    return directed(unfolded(bits)) - shift_;
  }
  template <class Words>
  [[nodiscard]] LANEWISE_INLINE Words decode_words(Words code) const {
    return unfolded(directed(code + shift_));
  }

  [[nodiscard]] LANEWISE_INLINE Bits encode(Bits bits) const { return encode_words<Unsigned>(bits); }
  [[nodiscard]] LANEWISE_INLINE Bits decode(Bits code) const { return decode_words<Unsigned>(code); }

  /// For a stable sort: all NaNs have one code, and so have both zeros. It cannot be decoded.
  [[nodiscard]] LANEWISE_INLINE Bits encode_with_ties(Bits bits) const {
    const Bits code = encode(bits);
    const Bits capped = code < first_nan_ ? code : first_nan_;
    return capped == lower_zero_ ? upper_zero_ : capped;
  }

  /// Writes element `row` of `medians`, from a sorted row's two middle keys and its last.
  LANEWISE_INLINE void write_median(void* medians, std::int64_t row, Bits lower, Bits upper,
                                    Bits last) const {
    if (kind_ == 'f') {
      const Real end = real(last);
      static_cast<Real*>(medians)[row] = std::isnan(end) ? end : mean(real(lower), real(upper));
    } else {
      static_cast<double*>(medians)[row] = mean(whole(lower), whole(upper));
    }
  }

  LANEWISE_INLINE void write_no_median(void* medians, std::int64_t row) const {
    if (kind_ == 'f') {
      static_cast<Real*>(medians)[row] = std::numeric_limits<Real>::quiet_NaN();
    } else {
      static_cast<double*>(medians)[row] = std::numeric_limits<double>::quiet_NaN();
    }
  }

 private:
  static constexpr int sign_bit = (8 * sizeof(Bits)) - 1;

  /// From sign and magnitude to two's complement, or back.
  template <class Words>
  [[nodiscard]] LANEWISE_INLINE Words unfolded(Words bits) const {
    return bits ^ (-(bits >> sign_bit) & magnitude_);
  }

  template <class Words>
  [[nodiscard]] LANEWISE_INLINE Words directed(Words words) const {
#ifdef __CUDA_ARCH__
    return (words * (inversion_ | 1)) + inversion_;  // the same, on a unit that a network leaves idle
#else
    return words ^ inversion_;
#endif
  }

  LANEWISE_INLINE static Real real(Bits bits) { return __builtin_bit_cast(Real, bits); }
  [[nodiscard]] LANEWISE_INLINE double whole(Bits bits) const {
    return kind_ == 'u' ? static_cast<double>(static_cast<Unsigned>(bits)) : static_cast<double>(bits);
  }

  template <class T>
  LANEWISE_INLINE static T mean(T a, T b) {
    const T sum = a + b;
    return std::isinf(sum) ? (a / 2) + (b / 2) : sum / 2;
  }

  char kind_ = 'i';
  Unsigned inversion_ = 0;
  Unsigned magnitude_ = 0;
  Unsigned shift_ = 0;
  Bits first_nan_ = last_code;
  Bits lower_zero_ = 0;
  Bits upper_zero_ = 0;
};

}  // namespace lanewise::sorting

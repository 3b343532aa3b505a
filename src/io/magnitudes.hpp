#pragma once

#include <algorithm>
#include <cmath>

#include "io/cfl.hpp"

namespace lanewise::io {

/// Squared in double, where no float overflows or vanishes. `std::abs` is as safe, and several times slower.
inline float magnitude(Complex64 value) {
  const double real = value.real();
  const double imaginary = value.imag();
  return static_cast<float>(std::sqrt(real * real + imaginary * imaginary));
}

/// What a picture format stores.
struct Magnitudes {
  /// As in a .cfl.
  Shape dimensions;
  Array<float> values;

  explicit Magnitudes(const CflArray& array)
      : dimensions(array.dimensions), values({element_count(array.dimensions)}) {
    std::transform(array.data, array.data + values.size(), values.data(), magnitude);
  }

  /// The place among the stored images of a slice of a volume. Volumes count along every dimension past the
  /// image's but the slices'.
  [[nodiscard]] Index frame_at(Index slice, Index volume) const {
    const Index between_slices =
        element_count({dimensions.begin() + 3, dimensions.begin() + dimension::slice});
    return ((volume / between_slices * dimensions[dimension::slice] + slice) * between_slices) +
           (volume % between_slices);
  }
};

}  // namespace lanewise::io

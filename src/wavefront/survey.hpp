#pragma once

#include <bit>
#include <cstdint>

#include "core/portable.hpp"
#include "lanewise/device.hpp"

namespace lanewise::wavefront {

/// Orders as |value| does, with NaN above infinity.
template <class T>
LANEWISE_INLINE std::uint64_t magnitude_bits(T value) {
  return std::bit_cast<std::uint64_t>(static_cast<double>(value)) & (~std::uint64_t{0} >> 1);
}

/// On a GPU, raises `largest` to the largest `magnitude_bits` of the values.
template <class T>
struct Survey {
  const T* values;
  Index count;
  unsigned long long* largest;
};

/// On a GPU, sets every score.
struct FillScores {
  std::int32_t* scores;
  Index count;
  std::int32_t value;
};

}  // namespace lanewise::wavefront

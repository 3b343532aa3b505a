#pragma once

#include <array>
#include <cstdint>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// For each set of lanes, as bits, those lanes in order.
template <class T>
inline constexpr auto compress_orders = [] {
  std::array<std::array<hwy::MakeSigned<T>, lane_count<T>>, 1 << lane_count<T>> orders{};
  for (std::size_t bits = 0; bits < orders.size(); ++bits) {
    for (int lane = 0, kept = 0; lane < lane_count<T>; ++lane) {
      if ((bits >> lane) % 2 == 1) orders[bits][kept++] = lane;
    }
  }
  return orders;
}();

/// Moves the lanes where `mask` is true to the front. Highway's own copies its table to the stack on every
/// call, when g++ compiles it.
template <class T>
LANEWISE_INLINE Lane<T> compress(Lane<T> value, Mask<T> mask) {
#if HWY_STATIC_TARGET <= HWY_AVX3
  if constexpr (sizeof(T) == 8) {
    value.raw.raw = _mm512_mask_compress_pd(value.raw.raw, mask.raw.raw, value.raw.raw);
  } else {
    value.raw.raw = _mm512_mask_compress_ps(value.raw.raw, mask.raw.raw, value.raw.raw);
  }
  return value;
#else
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Tag<T>{}, mask.raw, bits.data());
  return hn::TableLookupLanes(value.raw, hn::SetTableIndices(Tag<T>{}, compress_orders<T>[bits[0]].data()));
#endif
}

}  // namespace lanewise::LANEWISE_TARGET

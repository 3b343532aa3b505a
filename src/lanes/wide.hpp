// Double precision for every lane of a narrower type.
#pragma once

#include <array>
#include <type_traits>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T>
inline constexpr int wide_count = lane_count<T> / lane_count<double>;

/// As many doubles as a Lane<T> has lanes.
template <class T>
using Wide = std::array<Lane<double>, wide_count<T>>;

template <class T>
LANEWISE_INLINE Wide<T> load_wide(const double* from) {
  Wide<T> wide;
  LANEWISE_UNROLL
  for (std::size_t i = 0; i < wide.size(); ++i) wide[i] = load(from + (i * lane_count<double>));
  return wide;
}

template <class T>
LANEWISE_INLINE void store_wide(double* to, const Wide<T>& wide) {
  LANEWISE_UNROLL
  for (std::size_t i = 0; i < wide.size(); ++i) store(to + (i * lane_count<double>), wide[i]);
}

template <class T>
LANEWISE_INLINE Wide<T> wide_zeros() {
  Wide<T> wide;
  LANEWISE_UNROLL
  for (int i = 0; i < wide_count<T>; ++i) wide[i] = 0.0;
  return wide;
}

template <class T>
LANEWISE_INLINE Lane<T> narrow(const Wide<T>& wide) {
#ifdef __CUDACC__
  return static_cast<T>(wide[0]);
#else
  if constexpr (std::is_same_v<T, double>) {
    return wide[0];
  } else {
    const hn::Half<Tag<T>> half;
    return hn::Combine(Tag<T>{}, hn::DemoteTo(half, wide[1].raw), hn::DemoteTo(half, wide[0].raw));
  }
#endif
}

template <class T>
LANEWISE_INLINE void add_widened(Wide<T>& total, Lane<T> value) {
#ifdef __CUDACC__
  total[0] += value;
#else
  if constexpr (std::is_same_v<T, double>) {
    total[0] += value;
  } else {
    const hn::Half<Tag<T>> half;
    total[0] += hn::PromoteTo(Tag<double>{}, hn::LowerHalf(half, value.raw));
    total[1] += hn::PromoteTo(Tag<double>{}, hn::UpperHalf(half, value.raw));
  }
#endif
}

}  // namespace lanewise::LANEWISE_TARGET

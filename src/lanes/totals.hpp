// Totals for `reduce_lanes`.
#pragma once

#include <array>
#include <limits>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Lanes accumulate in T, and their totals in double.
template <class T, int count>
struct Sums {
  using Partial = std::array<Lane<T>, count>;
  std::array<double, count> values{};

  LANEWISE_INLINE void operator+=(const Sums& other) {
    for (int i = 0; i < count; ++i) values[i] += other.values[i];
  }
  LANEWISE_INLINE void operator+=(const Partial& partial) {
    for (int i = 0; i < count; ++i) values[i] += sum_lanes(partial[i]);
  }
};

/// Of numbers that are not negative.
template <class T, int count>
struct Maxima {
  using Partial = std::array<Lane<T>, count>;
  std::array<T, count> values{};

  LANEWISE_INLINE void operator+=(const Maxima& other) {
    for (int i = 0; i < count; ++i) values[i] = max(values[i], other.values[i]);
  }
  LANEWISE_INLINE void operator+=(const Partial& partial) {
    for (int i = 0; i < count; ++i) values[i] = max(values[i], max_lanes(partial[i]));
  }
};

/// |value|, with infinity for a NaN, which a maximum would drop.
template <class T>
LANEWISE_INLINE Lane<T> magnitude_or_infinity(Lane<T> value) {
  const Lane<T> infinity = std::numeric_limits<T>::infinity();
  return select(abs(value) < infinity, abs(value), infinity);
}

}  // namespace lanewise::LANEWISE_TARGET

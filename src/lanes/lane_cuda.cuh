#pragma once

#include <cmath>

#include "lanes/complex.hpp"

namespace lanewise::cuda {

template <class T>
using Lane = T;
template <class T>
using Mask = bool;
template <class T>
inline constexpr int lane_count = 1;

template <class T>
LANEWISE_INLINE T load(const T* from, int /*active*/ = 1) {
  return *from;
}

template <class T>
LANEWISE_INLINE void store(T* to, const T& value, int /*active*/ = 1) {
  *to = value;
}

template <class T>
LANEWISE_INLINE T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}

LANEWISE_INLINE bool all(bool mask) {
  return mask;
}

LANEWISE_INLINE bool any(bool mask) {
  return mask;
}

LANEWISE_INLINE int count_true(bool mask) {
  return mask ? 1 : 0;
}

template <class T>
LANEWISE_INLINE bool first_lanes(int active) {
  return active > 0;
}

template <class T>
LANEWISE_INLINE T sum_lanes(T value) {
  return value;
}

template <class T>
LANEWISE_INLINE T max_lanes(T value) {
  return value;
}

template <class T>
LANEWISE_INLINE T round_even(T value) {
  return std::rint(value);
}

using ::max;
using ::min;
using std::abs;
using std::copysign;
using std::fma;
using std::sqrt;

}  // namespace lanewise::cuda

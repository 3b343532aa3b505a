// <cmath> for lanes of float and double, right to a few roundings over the whole range, with its infinities
// and NaNs. A CPU calls glibc's vector functions, or else the scalar ones lane by lane. Highway's own are
// wrong for large arguments.
#pragma once

#include <array>
#include <cmath>
#include <type_traits>

#include "lanes/extrema.hpp"
#include "lanes/lane.hpp"
#include "lanes/vector_math.hpp"

namespace lanewise::LANEWISE_TARGET {

#ifdef __CUDACC__

#define LANEWISE_UNARY(name) using std::name;
#define LANEWISE_BINARY(name) using std::name;

#else

template <class T>
[[gnu::noinline]] Lane<T> lane_by_lane(T (*scalar)(T, T), Lane<T> a, Lane<T> b) {
  std::array<T, lane_count<T>> left;
  std::array<T, lane_count<T>> right;
  store(left.data(), a);
  store(right.data(), b);
  for (int i = 0; i < lane_count<T>; ++i) left[i] = scalar(left[i], right[i]);
  return load(left.data());
}

template <class T, class... Lanes>
LANEWISE_INLINE Lane<T> call_vector_function(void* function, Lanes... arguments) {
  Lane<T> result;
  using Raw = decltype(result.raw.raw);
  result.raw.raw = reinterpret_cast<Raw (*)(decltype(arguments.raw.raw)...)>(function)(arguments.raw.raw...);
  return result;
}

#define LANEWISE_UNARY(name)                                                                        \
  using std::name;                                                                                  \
  template <class T>                                                                                \
  Lane<T> name(Lane<T> a) {                                                                         \
    static void* const vector = find_vector_function(#name, 1, Target::LANEWISE_TARGET, sizeof(T)); \
    if (vector != nullptr) return call_vector_function<T>(vector, a);                               \
    return lane_by_lane<T>([](T x, T /*unused*/) { return std::name(x); }, a, a);                   \
  }

#define LANEWISE_BINARY(name)                                                                       \
  using std::name;                                                                                  \
  template <class T>                                                                                \
  Lane<T> name(Lane<T> a, std::type_identity_t<Lane<T>> b) {                                        \
    static void* const vector = find_vector_function(#name, 2, Target::LANEWISE_TARGET, sizeof(T)); \
    if (vector != nullptr) return call_vector_function<T>(vector, a, b);                            \
    return lane_by_lane<T>([](T x, T y) { return std::name(x, y); }, a, b);                         \
  }                                                                                                 \
  template <class T>                                                                                \
  Lane<T> name(std::type_identity_t<T> a, Lane<T> b) {                                              \
    return name(Lane<T>(a), b);                                                                     \
  }

#endif

LANEWISE_ELEMENTARY_FUNCTIONS(LANEWISE_UNARY)
LANEWISE_BINARY(pow)
LANEWISE_BINARY(atan2)

#undef LANEWISE_UNARY
#undef LANEWISE_BINARY

}  // namespace lanewise::LANEWISE_TARGET

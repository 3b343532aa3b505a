// What lets one function body compile for the host and for a CUDA thread.
#pragma once

#include <utility>

#ifdef __CUDACC__
#define LANEWISE_HD __host__ __device__
#define LANEWISE_INLINE __host__ __device__ __forceinline__
#define LANEWISE_UNROLL _Pragma("unroll")
#else
#define LANEWISE_HD
#define LANEWISE_INLINE [[gnu::always_inline]] inline
#define LANEWISE_UNROLL _Pragma("GCC unroll 32")
#endif

namespace lanewise {

template <class T>
LANEWISE_INLINE constexpr T ceil_div(T value, std::type_identity_t<T> step) {
  return (value + step - 1) / step;
}

template <class T>
LANEWISE_INLINE constexpr T round_up(T value, std::type_identity_t<T> step) {
  return ceil_div(value, step) * step;
}

/// The remainder in [0, period).
template <class T>
LANEWISE_INLINE constexpr T wrap(T value, std::type_identity_t<T> period) {
  const T rest = value % period;
  return rest < 0 ? rest + period : rest;
}

/// Evenly spaced elements, no more than 2³¹ apart in all.
template <class T>
struct Strided {
  T* first;
  int stride;

  // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): a GPU is quicker in 32 bits
  LANEWISE_INLINE T& operator[](int i) const { return first[i * stride]; }
};

/// Calls `body` with the compile-time constant among `Values` that equals `value`.
template <int... Values, class Body>
LANEWISE_INLINE void with_constant(int value, Body&& body) {
  (void)((value == Values && (body(std::integral_constant<int, Values>{}), true)) || ...);
}

}  // namespace lanewise

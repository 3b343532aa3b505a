// How many planets a kernel is compiled for, and the loops over them.
#pragma once

#include <array>

#include "orbits/job.hpp"
#include "orbits/vector.hpp"

// A function that stays out of line, with all that it calls inlined.
#ifdef __CUDACC__
#define LANEWISE_OUTLINED __host__ __device__ __noinline__
#else
#define LANEWISE_OUTLINED [[gnu::noinline, gnu::flatten]]
#endif

namespace lanewise::LANEWISE_TARGET::orbit {

using namespace orbits::engine;
using orbits::Status;

inline constexpr bool on_gpu = lane_count<double> == 1;

/// Every loop is unrolled, so the state can stay in registers. Relativity and transits are left out. A
/// splitting has one kick to a step, unless it is `staged`: it then follows its scheme, with compensated
/// sums.
template <int planets, bool staged = false>
struct Fixed {
  static constexpr bool is_staged = staged;
  static constexpr int capacity = planets;
  static constexpr bool is_fixed = true;
  /// Every loop is so already.
  static constexpr bool unrolls_pairs = false;
  static constexpr int count = planets;

  LANEWISE_INLINE explicit Fixed(int /*count*/ = planets) {}
};

/// The state is in memory. With `unrolls`, the pair loop alone is unrolled, where the planets are few.
template <int most, bool unrolls>
struct Variable {
  static constexpr int capacity = most;
  static constexpr bool is_fixed = false;
  static constexpr bool is_staged = true;
  static constexpr bool unrolls_pairs = unrolls;
  int count;

  LANEWISE_INLINE explicit Variable(int planets) : count(planets) {}
};

template <class T, class Size>
using PerPlanet = std::array<T, Size::capacity>;

/// For a loop that is never unrolled.
using Rolled = Variable<1, false>;

template <class Size, class Body>
LANEWISE_INLINE void each_in(int first, int end, const Body& body) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the pragmas differ
  if constexpr (Size::is_fixed) {
    LANEWISE_UNROLL
    for (int i = first; i < end; ++i) body(i);
  } else {
#ifdef __CUDACC__
#pragma unroll 1
#else
#pragma GCC unroll 1
#endif
    for (int i = first; i < end; ++i) body(i);
  }
}

template <class Size, class Body>
LANEWISE_INLINE void each_planet(const Size& size, const Body& body) {
  each_in<Size>(0, size.count, body);
}

/// body(inner, outer)
template <class Size, class Body>
LANEWISE_INLINE void each_pair(const Size& size, const Body& body) {
  each_planet(size, [&](int inner) {
    // A constant trip count lets a compiler unroll the inner loop before the outer one.
    each_in<Size>(Size::is_fixed ? 0 : inner + 1, size.count, [&](int outer) {
      if (outer > inner) body(inner, outer);
    });
  });
}

/// Calls `body` with a `Fixed` size where `size` allows one, and else with `size`.
template <class Size, class Body>
LANEWISE_INLINE void with_unrolled_pairs(const Size& size, const Body& body) {
  if constexpr (!Size::unrolls_pairs) {
    body(size);
  } else if (size.count > most_unrolled) {
    if constexpr (Size::capacity > most_unrolled) body(size);
  } else {
    with_constant<2, 3, 4, 5, 6, 7, 8, 9>(size.count,
                                          [&](auto count) { body(Fixed<decltype(count)::value>()); });
  }
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

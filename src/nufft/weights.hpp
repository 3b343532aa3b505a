#pragma once

#include <array>
#include <bit>

#include "lanes/lane.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::LANEWISE_TARGET {

/// The lanes that hold a window's taps.
template <class T, int width>
using Taps = std::array<Lane<T>, ceil_div(width, lane_count<T>)>;

/// The window's taps at each of several arguments, by Horner's rule.
template <int width, class T, std::size_t count>
LANEWISE_INLINE std::array<Taps<T, width>, count> window_taps(const nufft::Window<T>& window,
                                                              const std::array<T, count>& x) {
  constexpr int vectors = ceil_div(width, lane_count<T>);
  std::array<Taps<T, width>, count> taps;
  const auto for_each_tap = [&](int term, const auto& update) {
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const Lane<T> coefficient = load(&window.coefficients[term][v * lane_count<T>]);
      LANEWISE_UNROLL
      for (std::size_t i = 0; i < count; ++i) update(taps[i][v], x[i], coefficient);
    }
  };
  for_each_tap(0, [](Lane<T>& tap, T /*at*/, Lane<T> coefficient) { tap = coefficient; });
  for (int term = 1; term < window.terms; ++term) {
    for_each_tap(term, [](Lane<T>& tap, T at, Lane<T> coefficient) { tap = (tap * at) + coefficient; });
  }
  return taps;
}

/// Calls body(width, group, first, groups) with compile-time `width` and `group`, for runs of groups that
/// cover the members. Each group is a power of two, and as large as it can be.
template <class T, class Body>
void for_each_member_group(const nufft::GridTransfer<T>& job, const Body& body) {
  nufft::with_width<T>(job.window.width, [&](auto width) {
    constexpr int largest = nufft::members_per_pass<T>(lane_count<T> == 1, decltype(width)::value);
    for (int first = 0; first < job.members;) {
      const int size = static_cast<int>(std::bit_floor<unsigned>(std::min(job.members - first, +largest)));
      const int groups = (job.members - first) / size;
      with_constant<1, 2, 4, 8>(size, [&](auto group) {
        if constexpr (decltype(group)::value <= largest) body(width, group, first, groups);
      });
      first += groups * size;
    }
  });
}

}  // namespace lanewise::LANEWISE_TARGET

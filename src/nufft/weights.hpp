#pragma once

#include <array>
#include <bit>

#include "lanes/lane.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T, int width>
using Taps = std::array<Lane<T>, width>;

/// The window's taps along `axes` axes, for a sample in each lane, by Horner's rule.
template <int width, class T, std::size_t axes>
LANEWISE_INLINE std::array<Taps<T, width>, axes> window_taps(const nufft::Window<T>& window,
                                                             const std::array<Lane<T>, axes>& x) {
  std::array<Taps<T, width>, axes> taps;
  LANEWISE_UNROLL
  for (int tap = 0; tap < width; ++tap) {
    LANEWISE_UNROLL
    for (std::size_t axis = 0; axis < axes; ++axis) taps[axis][tap] = window.coefficients[0][tap];
  }
  for (int term = 1; term < window.terms; ++term) {
    LANEWISE_UNROLL
    for (int tap = 0; tap < width; ++tap) {
      const Lane<T> coefficient = window.coefficients[term][tap];
      LANEWISE_UNROLL
      for (std::size_t axis = 0; axis < axes; ++axis)
        taps[axis][tap] = (taps[axis][tap] * x[axis]) + coefficient;
    }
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

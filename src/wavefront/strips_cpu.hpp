// What the two CPU kernels share.
#pragma once

#include "wavefront/lane_bits_cpu.hpp"
#include "wavefront/sweep.hpp"
#include "wavefront/workers.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T>
LANEWISE_INLINE Lane<T> mask_band(Lane<T> cost, Lane<T> diagonal, Lane<T> low, Lane<T> high) {
  return select(diagonal >= low && diagonal <= high, cost, std::numeric_limits<T>::infinity());
}

/// As `pack_rows`. Rows of bits are made a vector of letters at a time.
template <class Rule>
LANEWISE_INLINE void pack_lane(const Rule& rule, const typename Rule::Element* data,
                               const wavefront::Member& member, int first_row, int rows,
                               typename Rule::Value* to, int lanes) {
  if constexpr (Rule::steps_per_row == 1) {
    wavefront::pack_rows(rule, data, member, first_row, rows, to, lanes);
  } else {
    for (int row = 0; row < rows; ++row, to += Index{rule.channels} * lanes) {
      const int first = std::min((first_row + row) * Rule::steps_per_row, member.length);
      store_bit_planes(data + member.first_step + first, member.length - first, rule.channels, to, lanes);
    }
  }
}

/// Sorting by length has scattered a group's sequences, and their cache misses should overlap.
template <class Element>
void prefetch_group(const Element* data, const wavefront::Member* members, int lanes, int width) {
  for (const wavefront::Member& member : std::span(members, lanes)) {
    __builtin_prefetch(data + (member.first_step * width));
    __builtin_prefetch(data + ((member.first_step + member.length) * width));
  }
}

/// A few rows at a time, which stay in the cache until every lane has written to them.
template <class Rule>
[[gnu::noinline]] void pack_group(const Rule& rule, const typename Rule::Element* data,
                                  const wavefront::Member* xs, int rows, typename Rule::Value* to) {
  constexpr int lanes = Rule::cpu_pairs.vectors * lane_count<typename Rule::Value>;
  constexpr int at_a_time = 16;
  prefetch_group(data, xs, lanes, wavefront::step_width(rule));
  for (int row = 0; row < rows; row += at_a_time, to += Index{at_a_time} * rule.channels * lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      pack_lane(rule, data, xs[lane], row, std::min(at_a_time, rows - row), to + lane, lanes);
    }
  }
}

}  // namespace lanewise::LANEWISE_TARGET

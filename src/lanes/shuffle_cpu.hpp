// Shuffles with a pattern known at compile time, each chosen to be one instruction where the CPU has one.
#pragma once

#include <utility>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T>
LANEWISE_INLINE Lane<T> reversed(Lane<T> a) {
  return shuffle(a, a, [](int i) { return lane_count<T> - 1 - i; });
}

/// `unzip` of runs of `run` lanes, within each block of `block` lanes.
template <int run, int block, class T>
LANEWISE_INLINE void unzip_runs(Lane<T>& a, Lane<T>& b) {
  static constexpr auto even = [](int i) {
    const int from = (i % block / run * 2 * run) + (i % run);
    return (from / block * lane_count<T>)+(i / block * block) + (from % block);
  };
  const Lane<T> first = shuffle(a, b, even);
  b = shuffle(a, b, [](int i) { return even(i) + run; });
  a = first;
}

/// Transposes squares of `block / run` runs, between vectors that are `run` apart.
template <int run, int block, class T, std::size_t count>
LANEWISE_INLINE void transpose_runs(std::array<Lane<T>, count>& rows) {
  LANEWISE_UNROLL
  for (int apart = run; apart < block; apart *= 2) {
    LANEWISE_UNROLL
    for (int i = 0; i + apart < static_cast<int>(count); ++i) {
      if ((i & apart) == 0) unzip_runs<run, block>(rows[i], rows[i + apart]);
    }
  }
}

/// First within 16 bytes and then between them, since x86 has short instructions for just those.
template <class T>
LANEWISE_INLINE void transpose(std::array<Lane<T>, lane_count<T>>& rows) {
  constexpr int block = 16 / sizeof(T);
  transpose_runs<1, block>(rows);
  if constexpr (block < lane_count<T>) transpose_runs<block, lane_count<T>>(rows);
}

}  // namespace lanewise::LANEWISE_TARGET

// Edit distances of short texts on the CPU, which take less time than grouping them by length would.
#pragma once

#include <cstdint>

#include "wavefront/sweep.hpp"

namespace lanewise::wavefront {

inline constexpr int longest_word = 256;

/// How short texts run on the CPU: not as words, a pair at a time, or with one side along the lanes.
enum class Words : std::uint8_t { no, pairs, xs_in_lanes, ys_in_lanes };

Words choose_words(std::span<const Member> xs, std::span<const Member> ys, Pairing pairing, double cells);

/// Kernel: one pair at a time.
struct WordPairs {
  Side<std::uint32_t> xs;
  Side<std::uint32_t> ys;
  Pairing pairing;
  std::int32_t* distances;
};

/// Kernel: every x with every y, with an x in each lane. An x that is longer than a cell runs alone.
struct WordGrid {
  static constexpr int most_letters = 256;

  Side<std::uint32_t> xs;
  Side<std::uint32_t> ys;
  /// Every symbol is below this.
  int letters;
  Board<std::int32_t> board;
};

}  // namespace lanewise::wavefront

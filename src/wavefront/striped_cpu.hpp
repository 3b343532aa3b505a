// A strip of one local alignment, in Farrar's way. Every lane is in the same column, so scores are loaded and
// not transposed. A gap that runs from one lane into the next is added afterwards, which is quick only while
// scores are low.
#pragma once

#include "lanes/registers_cpu.hpp"
#include "wavefront/lane_bits_cpu.hpp"
#include "wavefront/rules.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Each lane holds `rows` neighbouring rows, and the top lane is the last.
class StripedStrip {
 public:
  using T = std::int8_t;
  using Rule = wavefront::AffineBytes;
  /// Enough to outweigh the gaps between lanes, while a column stays in the first cache.
  static constexpr int rows = 4096 / lane_count<T>;

  /// `xs` is [row][lane]. `side` is [row][value][lane], and holds the column before the next.
  StripedStrip(const Rule& rule, const T* xs, T* side) : rule_(rule), side_(side) {
    for (int letter = 0; letter < rule.letters; ++letter) {
      for (int r = 0; r < rows; ++r)
        profile_[letter][r] = rule.compare_letter(load(xs + (r * lanes)), letter);
    }
  }

  /// `line` is [column][value]: the row above, which becomes the strip's last. Returns the best score, at
  /// once if it overflows.
  [[gnu::noinline]] T sweep(std::span<const T> ys, T* line, T corner) const {
    const Rule rule = rule_;
    T* const side = side_;
    V best = rule.floor;
    for (const T y : ys) {
      const V* const costs = profile_[static_cast<std::uint8_t>(y)].data();
      Cell north_west{shift_lanes(load(at(side, rows - 1, Rule::best)), V(corner))};
      Cell cell{rule.floor, shift_lanes(V(rule.floor), V(line[Rule::gap_down]))};
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        const Cell west{load(at(side, r, Rule::best)), rule.floor, load(at(side, r, Rule::gap_across))};
        cell = rule.cell(cell, west, north_west, costs[r]);
        north_west = west;
        best = max(best, cell[Rule::best]);
        store(at(side, r, Rule::best), cell[Rule::best]);
        store(at(side, r, Rule::gap_across), cell[Rule::gap_across]);
      }
      if (any(best > V(rule.ceiling))) break;
      corner = line[Rule::best];
      line[Rule::gap_down] = hn::GetLane(carry_gaps(rule, side, cell[Rule::gap_down]).raw);
      line[Rule::best] = *at(side, rows - 1, Rule::best);
      line += Rule::passed_down;
    }
    std::array<T, lanes> bests;
    store(bests.data(), in_register(best));
    return std::ranges::max(bests);
  }

 private:
  using V = Lane<T>;
  using Cell = Rule::Cell<V>;
  static constexpr Index lanes = lane_count<T>;

  LANEWISE_INLINE static T* at(T* side, Index row, Rule::Part part) {
    return side + (((row * Rule::values) + part) * lanes);
  }

  /// Takes the gaps that are `leaving` each lane down the next, until none beats what a cell opens itself.
  /// Returns those that then leave.
  LANEWISE_INLINE static V carry_gaps(const Rule& rule, T* side, V leaving) {
    const V floor = rule.floor;
    for (V gap = leaving;; leaving = max(leaving, gap)) {
      gap = shift_lanes(gap, floor);
      for (int r = 0; r < rows; ++r) {
        const V score = load(at(side, r, Rule::best));
        store(at(side, r, Rule::best), max(score, gap));
        gap = max(gap + V(rule.extend), floor);
        if (!any(gap > max(score + V(rule.open), floor))) return leaving;
      }
    }
  }

  /// [letter of y][row]
  std::array<std::array<V, rows>, wavefront::table_side> profile_;
  Rule rule_;
  T* side_;
};

}  // namespace lanewise::LANEWISE_TARGET

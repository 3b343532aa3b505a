// A cell rule fills a table whose cell (i, j) depends on its north, west and north-west neighbours, and on
// step i of x and step j of y. It derives from `Rule`, and adds these, marked LANEWISE_INLINE. V is a lane.
//
//   Cell<Value> edge(int i, int j)                     row 0 and column 0, which lie before the first steps
//   Cost compare(V x, V y)                             whatever `cell` needs to know of the two steps
//   Cost add_channel(Cost cost, V x, V y, int channel) optional: folds in each channel after the first
//   Cell<V> cell(Cell<V> north, Cell<V> west, Cell<V> north_west, Cost cost)
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "core/portable.hpp"
#include "lanewise/device.hpp"

#ifdef __CUDACC__
#define LANEWISE_ROLLED _Pragma("unroll 1")
#else
#define LANEWISE_ROLLED _Pragma("GCC unroll 1")
#endif

namespace lanewise::wavefront {

/// No sequence is longer, so sums of two lengths fit an int.
inline constexpr int longest_sequence = 1 << 29;

/// What a CPU keeps in registers: several vectors, to hide each one's latency, by several rows.
struct Blocking {
  int vectors;
  int rows;
};

/// Each cell holds `count` values of type T. The members are defaults, which a rule may hide.
template <class T, int count = 1>
struct Rule {
  using Value = T;
  /// What sequences hold.
  using Element = T;
  using Score = T;
  template <class V>
  using Cell = std::array<V, count>;

  static constexpr int values = count;
  /// How many of a cell's values, from the first, the row below reads.
  static constexpr int passed_down = count;
  static constexpr int steps_per_row = 1;
  /// A step is one letter, from which the rule makes every channel.
  static constexpr bool reads_letters = false;
  /// Costs come from a substitution matrix.
  static constexpr bool substitutes = false;
  /// The largest first value of any cell is kept, and is the total if `takes_best`.
  static constexpr bool tracks_best = false;
  /// The total is a sum over the last column.
  static constexpr bool sums_rows = false;
  /// Costs outside the band are infinite. Otherwise a band only spares tiles.
  static constexpr bool masks_band = false;

  /// The forms in which the rule is compiled: see `Plan`.
  static constexpr bool has_grid = true;
  static constexpr bool has_list = true;
  /// It runs only for pairs alone, as a `StripedStrip`.
  static constexpr bool is_striped = false;
  static constexpr Blocking cpu_pairs{2, 4};
  static constexpr Blocking cpu_tile{2, 4};
  static constexpr int gpu_pair_rows = count * sizeof(T) <= 4 ? 16 : 8;
  static constexpr int gpu_tile_rows = 4;
  /// The channels of x that a GPU thread keeps in registers. There are never fewer.
  static constexpr int gpu_held_channels = 1;

  int channels = 1;
  int radius = longest_sequence;
  /// Longer sequences stay out of the grid.
  int longest = longest_sequence;
  bool takes_best = false;
  /// Whether x and y may change places.
  bool symmetric = false;

  LANEWISE_INLINE Value row_value(const Element* x, int length, int row, int channel) const {
    return row < length ? x[(Index{row} * channels) + channel] : Value{};
  }

  /// Takes in a cell of the last column. x has `steps_left` steps from its row on, at least one.
  template <class Total>
  LANEWISE_INLINE static void gather(Total& total, const Cell<Value>& cell, int steps_left) {
    if (steps_left == 1) total = cell[0];  // NOLINT(bugprone-signed-char-misuse): a score, and no character
  }

  template <class Total>
  LANEWISE_INLINE static Total score(Total total, int /*columns*/) {
    return total;
  }
};

template <class Rule, class V>
using CellOf = std::array<V, Rule::values>;

// NOLINTBEGIN(readability-static-accessed-through-instance): a rule's functions may be either
template <class Rule, class V>
inline constexpr bool has_channels =
    requires(const Rule& rule, V x) { rule.add_channel(rule.compare(x, x), x, x, 1); };
// NOLINTEND(readability-static-accessed-through-instance)

/// The elements in one step of a sequence.
template <class Rule>
LANEWISE_INLINE int step_width(const Rule& rule) {
  return Rule::reads_letters ? 1 : rule.channels;
}

template <class Rule>
LANEWISE_INLINE constexpr int rows_of(int steps) {
  return ceil_div(steps, int{Rule::steps_per_row});
}

/// Before any row is gathered. It is also the total of an empty x.
template <class Rule>
LANEWISE_INLINE typename Rule::Score first_total(const Rule& rule, int columns) {
  return Rule::sums_rows ? 0 : rule.edge(0, columns)[0];
}

/// The total of an empty y.
template <class Rule>
typename Rule::Score edge_total(const Rule& rule, int m) {
  typename Rule::Score total = first_total(rule, 0);
  for (int row = 0; row < rows_of<Rule>(m); ++row) {
    rule.gather(total, rule.edge(row + 1, 0), m - (row * Rule::steps_per_row));
  }
  return total;
}

/// The cells with low ≤ j − i ≤ high, counted in steps.
struct Band {
  int low;
  int high;

  LANEWISE_INLINE Band(int m, int n, int radius)
      : low((n < m ? n - m : 0) - radius), high((n > m ? n - m : 0) + radius) {}

  /// Of steps [first, end) of x.
  LANEWISE_INLINE int first_column(int first) const { return first + low > 0 ? first + low : 0; }
  LANEWISE_INLINE int end_column(int end, int n) const { return end + high < n ? end + high : n; }
  /// Whether it holds every diagonal from `least` to `most`.
  LANEWISE_INLINE bool holds(int least, int most) const { return least >= low && most <= high; }
};

template <class V, class T, std::size_t count>
LANEWISE_INLINE std::array<V, count> broadcast(const std::array<T, count>& cell) {
  std::array<V, count> lanes;
  LANEWISE_UNROLL
  for (std::size_t k = 0; k < count; ++k) lanes[k] = V(cell[k]);
  return lanes;
}

/// The costs of `count` cells, whose steps' channels are x(cell, channel) and y(cell, channel). The first
/// `held` channels of x come from `held_x`, with constant arguments, and there may be `more`.
template <int count, int held = 1, bool more = true, class Rule, class Held, class X, class Y>
LANEWISE_INLINE auto compare_all(const Rule& rule, const Held& held_x, const X& x, const Y& y) {
  using V = decltype(x(0, 0));
  std::array<decltype(rule.compare(x(0, 0), y(0, 0))), count> costs;
  LANEWISE_UNROLL
  for (int i = 0; i < count; ++i) costs[i] = rule.compare(held_x(i, 0), y(i, 0));
  if constexpr (has_channels<Rule, V>) {
    LANEWISE_UNROLL
    for (int c = 1; c < held; ++c) {
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i) costs[i] = rule.add_channel(costs[i], held_x(i, c), y(i, c), c);
    }
    const int channels = more ? rule.channels : held;
    LANEWISE_ROLLED
    for (int c = held; c < channels; ++c) {
      LANEWISE_UNROLL
      for (int i = 0; i < count; ++i) costs[i] = rule.add_channel(costs[i], x(i, c), y(i, c), c);
    }
  }
  return costs;
}

/// Moves a column of cells one step east. `cost(row)` gives the new cells' costs.
template <class Rule, class V, std::size_t rows, class Cost>
LANEWISE_INLINE void advance(const Rule& rule, std::array<CellOf<Rule, V>, rows>& column,
                             CellOf<Rule, V> north, CellOf<Rule, V> north_west, const Cost& cost) {
  LANEWISE_UNROLL
  for (int row = 0; row < int{rows}; ++row) {
    north = rule.cell(north, column[row], north_west, cost(row));
    LANEWISE_UNROLL
    for (int k = 0; k < Rule::values; ++k) {
      north_west[k] = column[row][k];
      column[row][k] = north[k];
    }
  }
}

}  // namespace lanewise::wavefront

// A pair in each lane. The table is swept in strips of a few rows, which stay in registers.
#pragma once

#include "lanes/registers_cpu.hpp"
#include "wavefront/strips_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// One thread's sweeps of groups. In the grid, every lane has the same y.
template <class Rule, bool in_grid>
class GroupSweep {
 public:
  using T = typename Rule::Value;
  using Score = typename Rule::Score;
  using Member = wavefront::Member;
  using Column = std::conditional_t<in_grid, typename Rule::Element, T>;
  static constexpr int vectors = Rule::cpu_pairs.vectors;
  static constexpr int strip_rows = std::min(Rule::cpu_pairs.rows, vector_registers / 4);
  static constexpr int lanes = vectors * lane_count<T>;
  /// Rows of bits are too tall to waste, so the last strip may have one or two.
  static constexpr int short_strip_rows = Rule::steps_per_row > 1 ? 2 : 0;

  static int packed_rows(int length) {
    const int count = wavefront::rows_of<Rule>(length);
    return count % strip_rows <= short_strip_rows ? count : round_up(count, strip_rows);
  }

  /// `xs` has a member for each lane, and so has `ys` outside the grid. False if most lanes overflowed.
  bool run(const Rule& rule, const Member* xs, const T* rows, int longest_x, const Member* ys,
           const Column* columns) {
    xs_ = xs;
    ys_ = ys;
    rows_ = rows;
    columns_ = columns;
    line_ = line_memory_.reserve(Index{ys[0].length} * Rule::passed_down * lanes);
    written_ = 0;
    for (int lane = 0; lane < lanes; ++lane) totals_[lane] = wavefront::first_total(rule, y_of(lane).length);
    if constexpr (Rule::tracks_best) best_.fill(rule.edge(0, 0)[0]);
    if constexpr (Rule::masks_band) find_bands(rule);

    const int count = wavefront::rows_of<Rule>(longest_x);
    for (int row = 0; row < count; row += strip_rows) {
      const bool is_last = row + strip_rows >= count;
      if constexpr (short_strip_rows > 0) {
        if (count - row <= short_strip_rows) {
          count - row == 1 ? sweep_strip<1>(rule, row, true) : sweep_strip<2>(rule, row, true);
          break;
        }
      }
      sweep_strip<strip_rows>(rule, row, is_last);
      if constexpr (in_grid && sizeof(T) == 1 && Rule::substitutes) {
        if (2 * count_true(load(best_.data()) > V(rule.ceiling)) > lanes) return false;
      }
    }
    return true;
  }

  [[nodiscard]] Score score(const Rule& rule, int lane) const {
    return rule.score(totals_[lane], y_of(lane).length);
  }

 private:
  using V = Lane<T>;
  using Cell = wavefront::CellOf<Rule, V>;
  template <int rows>
  using Strip = std::array<std::array<Cell, rows>, vectors>;
  static constexpr int width = lane_count<T>;
  static constexpr bool may_tabulate = in_grid && Rule::reads_letters;

  [[nodiscard]] const Member& y_of(int lane) const { return ys_[in_grid ? 0 : lane]; }

  void find_bands(const Rule& rule) {
    widest_ = narrowest_ = wavefront::Band(xs_[0].length, ys_[0].length, rule.radius);
    for (int lane = 0; lane < lanes; ++lane) {
      const int used = xs_[lane].index < 0 ? 0 : lane;
      const wavefront::Band band(xs_[used].length, y_of(used).length, rule.radius);
      lows_[lane] = static_cast<T>(band.low);
      highs_[lane] = static_cast<T>(band.high);
      widest_.low = std::min(widest_.low, band.low);
      widest_.high = std::max(widest_.high, band.high);
      narrowest_.low = std::max(narrowest_.low, band.low);
      narrowest_.high = std::min(narrowest_.high, band.high);
    }
  }

  /// Cell i is row i / vectors of vector i % vectors.
  LANEWISE_INLINE static V x_at(const T* strip, int channels, int i, int c) {
    return load(strip + (((Index{i / vectors} * channels) + c) * lanes) + (i % vectors * width));
  }

  /// `y` points to a step.
  LANEWISE_INLINE static V y_at(const Column* y, int i, int c) {
    const Index channel = Rule::reads_letters ? 0 : c;
    if constexpr (in_grid) {
      return V(y[channel]);
    } else {
      return load(y + (channel * lanes) + (i % vectors * width));
    }
  }

  template <int rows>
  LANEWISE_INLINE static auto compare(const Rule& rule, const T* strip, const Column* y) {
    const auto x = [&](int i, int c) { return x_at(strip, rule.channels, i, c); };
    if constexpr (in_grid && Rule::substitutes) {
      std::array<V, std::size_t{rows} * vectors> costs;
      LANEWISE_UNROLL
      for (int i = 0; i < rows * vectors; ++i) costs[i] = rule.compare_letter(x(i, 0), *y);
      return costs;
    } else {
      return wavefront::compare_all<rows * vectors>(rule, x, x, [&](int i, int c) { return y_at(y, i, c); });
    }
  }

  /// The strip's costs against every letter, if there are few enough to pay for it.
  template <int rows>
  const T* tabulate(const Rule& rule, const T* strip) {
    constexpr int most_letters = 128;
    if (!Rule::substitutes && rule.letters > std::min(most_letters, ys_[0].length / 2)) return nullptr;
    T* const profile = profile_memory_.reserve(Index{rule.letters} * rows * lanes);
    T* to = profile;
    for (int number = 0; number < rule.letters; ++number) {
      const auto letter = static_cast<Column>(number);
      const auto costs = compare<rows>(rule, strip, &letter);
      LANEWISE_UNROLL
      for (int i = 0; i < rows * vectors; ++i, to += width) store(to, costs[i]);
    }
    return profile;
  }

  /// Moves `j` on to `stop`, and hands `sweep_column` the costs of each column.
  template <int rows, class SweepColumn>
  LANEWISE_INLINE void compare_columns(const Rule& rule, const T* strip, const Column* columns,
                                       wavefront::Band narrowest, int first_row, int& j, int stop,
                                       const SweepColumn& sweep_column) const {
    const Index step = Index{wavefront::step_width(rule)} * (in_grid ? 1 : lanes);
    const int end_inside = Rule::masks_band ? std::min(stop, first_row + narrowest.high + 1) : stop;
    while (j < stop) {
      const bool is_inside = !Rule::masks_band || narrowest.holds(j - first_row - rows + 1, j - first_row);
      if constexpr (!Rule::reads_letters) {
        if (is_inside && rule.channels == 1) {
          // Each cost is made as its cell needs it, to spare registers. It is rounded as below.
          for (; j < end_inside; ++j) {
            const Column* const y = columns + (j * step);
            sweep_column(
                [&](int i) { return in_register(rule.compare(x_at(strip, 1, i, 0), y_at(y, i, 0))); });
          }
          continue;
        }
      }
      auto costs = compare<rows>(rule, strip, columns + (j * step));
      if constexpr (Rule::masks_band) {
        if (!is_inside) mask(costs, j - first_row);
      }
      sweep_column([&](int i) { return costs[i]; });
      ++j;
    }
  }

  template <int rows>
  [[gnu::flatten, gnu::noinline]] void sweep_strip(const Rule& shared_rule, int first_row, bool is_last) {
    // Copies, which the stores below cannot be thought to change.
    const Rule rule = shared_rule;
    const Column* const columns = columns_;
    T* const line = line_;
    const int written = written_;
    const wavefront::Band narrowest = narrowest_;
    const T* const strip = rows_ + (Index{first_row} * rule.channels * lanes);
    const T* profile = nullptr;
    if constexpr (may_tabulate) profile = tabulate<rows>(rule, strip);
    const auto on_line = [&](int j, int k, int v) {
      return line + (((Index{j} * Rule::passed_down) + k) * lanes) + (v * width);
    };

    int j = Rule::masks_band ? widest_.first_column(first_row) : 0;
    const int end = Rule::masks_band ? widest_.end_column(first_row + rows, ys_[0].length) : ys_[0].length;
    Strip<rows> cells;
    std::array<Cell, vectors> north_west;
    std::array<V, vectors> best;
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      LANEWISE_UNROLL
      for (int r = 0; r < rows; ++r) cells[v][r] = wavefront::broadcast<V>(rule.edge(first_row + r + 1, 0));
      north_west[v] = wavefront::broadcast<V>(rule.edge(first_row, 0));
      if (j > 0 && j <= written) north_west[v][0] = load(on_line(j - 1, 0, v));
      best[v] = in_grid && Rule::tracks_best ? load(&best_[v * width]) : V(rule.edge(0, 0)[0]);
    }

    const auto sweep_column = [&](const auto& cost) {
      std::array<Cell, vectors> north;
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        north[v] = wavefront::broadcast<V>(rule.edge(0, j + 1));
      }
      if (j < written) {
        LANEWISE_UNROLL
        for (int i = 0; i < vectors * Rule::passed_down; ++i)
          north[i % vectors][i / vectors] = load(on_line(j, i / vectors, i % vectors));
      }
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        wavefront::advance(rule, cells[v], north[v], north_west[v],
                           [&](int r) { return cost((r * vectors) + v); });
        LANEWISE_UNROLL
        for (int k = 0; k < Rule::passed_down; ++k) north_west[v][k] = north[v][k];
        LANEWISE_UNROLL
        for (int r = 0; r < (Rule::tracks_best ? rows : 0); ++r) best[v] = max(best[v], cells[v][r][0]);
      }
      if (is_last) return;
      LANEWISE_UNROLL
      for (int i = 0; i < vectors * Rule::passed_down; ++i)
        store(on_line(j, i / vectors, i % vectors), cells[i % vectors][rows - 1][i / vectors]);
    };
    const auto sweep_to = [&](int stop) {
      if constexpr (may_tabulate) {
        for (; profile != nullptr && j < stop; ++j) {
          const T* const costs = profile + (Index{columns[j]} * rows * lanes);
          sweep_column([&](int i) { return load(costs + (i * width)); });
        }
      }
      if constexpr (!may_tabulate || !Rule::substitutes) {
        compare_columns<rows>(rule, strip, columns, narrowest, first_row, j, stop, sweep_column);
      }
    };

    // Lanes end in turn, from the last, which has the shortest y.
    for (int lanes_left = lanes; lanes_left > 0;) {
      const int length = y_of(lanes_left - 1).length;
      sweep_to(std::min(length, end));
      int first_lane = in_grid ? 0 : lanes_left - 1;
      while (first_lane > 0 && ys_[first_lane - 1].length == length) --first_lane;
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        if (Rule::tracks_best) store(&best_[v * width], best[v]);
        LANEWISE_UNROLL
        for (int i = 0; i < rows * Rule::values; ++i) {
          store(&ends_[i][v * width], cells[v][i / Rule::values][i % Rule::values]);
        }
      }
      gather<rows>(rule, first_row, is_last, first_lane, lanes_left);
      lanes_left = first_lane;
    }
    written_ = end;
  }

  template <class Costs>
  LANEWISE_INLINE void mask(Costs& costs, int top_diagonal) const {
    LANEWISE_UNROLL
    for (int i = 0; i < int{std::tuple_size_v<Costs>}; ++i) {
      const int row = i / vectors;
      const int lane = i % vectors * width;
      costs[i] =
          mask_band(costs[i], V(static_cast<T>(top_diagonal - row)), load(&lows_[lane]), load(&highs_[lane]));
    }
  }

  template <int rows>
  LANEWISE_INLINE void gather(const Rule& rule, int first_row, bool is_last, int first_lane, int end_lane) {
    if (Rule::tracks_best && rule.takes_best) {
      if (in_grid && !is_last) return;
      for (int lane = first_lane; lane < end_lane; ++lane)
        totals_[lane] = std::max<Score>(totals_[lane], best_[lane]);
      return;
    }
    for (int lane = first_lane; lane < end_lane; ++lane) {
      const int steps_left = xs_[lane].length - (first_row * Rule::steps_per_row);
      const int count = wavefront::rows_of<Rule>(steps_left);
      for (int r = Rule::sums_rows ? 0 : std::max(0, count - 1); r < std::min(rows, count); ++r) {
        wavefront::CellOf<Rule, T> cell;
        for (int k = 0; k < Rule::values; ++k) cell[k] = ends_[(r * Rule::values) + k][lane];
        rule.gather(totals_[lane], cell, steps_left - (r * Rule::steps_per_row));
      }
    }
  }

  alignas(64) std::array<std::array<T, lanes>, strip_rows * Rule::values> ends_{};
  std::array<T, lanes> best_{};
  std::array<T, lanes> lows_{};
  std::array<T, lanes> highs_{};
  std::array<Score, lanes> totals_{};
  wavefront::Band widest_{0, 0, 0};
  wavefront::Band narrowest_{0, 0, 0};
  const Member* xs_ = nullptr;
  const Member* ys_ = nullptr;
  const T* rows_ = nullptr;
  const Column* columns_ = nullptr;
  /// The row above the strip: [column][value][lane]. Past `written_` it is the table's edge.
  T* line_ = nullptr;
  int written_ = 0;
  wavefront::Scratch<T> line_memory_;
  wavefront::Scratch<T> profile_memory_;
};

}  // namespace lanewise::LANEWISE_TARGET

// One pair. Threads share the tiles of each anti-diagonal. Within a tile each lane holds a few rows, and
// runs one column behind the lane above it, unless the rule is striped.
#pragma once

#include "wavefront/skewed_scores_cpu.hpp"
#include "wavefront/striped_cpu.hpp"
#include "wavefront/strips_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class Rule>
class TiledSweep {
 public:
  using T = typename Rule::Value;
  using Score = typename Rule::Score;
  using Element = typename Rule::Element;
  static constexpr int vectors = Rule::is_striped ? 1 : Rule::cpu_tile.vectors;
  static constexpr int rows = Rule::is_striped ? StripedStrip::rows : Rule::cpu_tile.rows;
  static constexpr int lanes = vectors * lane_count<T>;
  static constexpr int strip_rows = lanes * rows;
  static constexpr int strip_steps = strip_rows * Rule::steps_per_row;

  void load_pair(const Rule& rule, const Element* x, int m, const Element* y, int n) {
    rule_ = &rule;
    m_ = m;
    n_ = n;
    strips_ = ceil_div(m, strip_steps);
    row_width_ = Rule::substitutes ? 1 : rule.channels;
    rows_ = rows_memory_.reserve(Index{strips_} * strip_rows * row_width_);
    for (int row = 0; row < strips_ * strip_rows; ++row) {
      if constexpr (Rule::substitutes) {
        rows_[place(row, 1)] = static_cast<T>(rule.letter_at(x, m, row));
      } else {
        pack_lane(rule, x, {.length = m}, row, 1, rows_ + place(row, row_width_), lanes);
      }
    }
    const int width = wavefront::step_width(rule);
    plane_ = Index{n} + lanes + overrun;
    columns_ = columns_memory_.reserve(plane_ * width);
    std::fill_n(columns_, plane_ * width, Column{});
    for (int c = 0; c < width; ++c) {
      for (Index j = 0; j < n; ++j)
        columns_[(c * plane_) + lanes + j] = static_cast<Column>(y[(j * width) + c]);
    }
  }

  Score run(const Context& context, int radius, wavefront::Checkpoints<Rule>* checkpoints = nullptr) {
    band_ = wavefront::Band(m_, n_, radius);
    reset_edges();
    // Several tiles a thread in each direction keep most waves full.
    const int parts = context.threads() == 1 ? 1 : 4 * context.threads();
    tile_strips_ = std::clamp(strips_ / (2 * parts), 1, std::max(1, 1024 / strip_rows));
    tile_columns_ = std::clamp(ceil_div(n_, parts), 16 * lanes, 1 << 15);
    if (checkpoints != nullptr) make_room(*checkpoints);
    if (n_ > 0) sweep_waves(context, checkpoints);
    return rule_->score(total(), n_);
  }

 private:
  using V = Lane<T>;
  using Cell = wavefront::CellOf<Rule, V>;
  using Scalars = wavefront::CellOf<Rule, T>;
  static constexpr int width = lane_count<T>;
  static constexpr int passed = Rule::passed_down;
  using Column = std::conditional_t<Rule::substitutes, std::int8_t, T>;
  /// The columns past the last that may be read.
  static constexpr int overrun = Rule::substitutes ? 2 * lane_count<std::int8_t> : lanes;

  /// Of a row's first value, where rows have `count` each. The top lane is the last, so that the lanes' steps
  /// of y lie in order.
  static Index place(int row, int count) {
    const Index strip = row / strip_rows;
    return ((((strip * rows) + (row % rows)) * count) * lanes) + (lanes - 1 - (row % strip_rows / rows));
  }

  [[nodiscard]] int first_column(int strip) const { return band_.first_column(strip * strip_steps); }
  [[nodiscard]] int end_column(int strip) const { return band_.end_column((strip + 1) * strip_steps, n_); }
  [[nodiscard]] int tile_rows() const { return ceil_div(strips_, tile_strips_); }
  [[nodiscard]] int first_tile(int row) const { return first_column(row * tile_strips_) / tile_columns_; }
  [[nodiscard]] int end_tile(int row) const {
    return ceil_div(end_column(std::min(strips_, (row + 1) * tile_strips_) - 1), tile_columns_);
  }

  [[nodiscard]] Scalars side_cell(int row) const {
    Scalars cell;
    for (int k = 0; k < Rule::values; ++k) cell[k] = side_[place(row, Rule::values) + (k * lanes)];
    return cell;
  }

  [[nodiscard]] Scalars line_cell(int column) const {
    Scalars cell{};
    std::copy_n(line_ + (Index{column} * passed), passed, cell.begin());
    return cell;
  }

  /// The cell north-west of a strip's top cell in `column`, where it is about to go on.
  [[nodiscard]] Scalars corner(int strip, int column) const {
    if (column == 0) return rule_->edge(strip * strip_rows, 0);
    return column <= first_column(strip) ? line_cell(column - 1) : corners_[strip];
  }

  void reset_edges() {
    side_ = side_memory_.reserve(Index{strips_} * strip_rows * Rule::values);
    for (int row = 0; row < strips_ * strip_rows; ++row) {
      const Scalars cell = rule_->edge(row + 1, 0);
      for (int k = 0; k < Rule::values; ++k) side_[place(row, Rule::values) + (k * lanes)] = cell[k];
    }
    line_ = line_memory_.reserve(Index{n_} * passed);
    for (int j = 0; j < n_; ++j)
      std::copy_n(rule_->edge(0, j + 1).begin(), passed, line_ + (Index{j} * passed));
    corners_.resize(strips_);
    best_.assign(strips_, rule_->edge(0, 0)[0]);
  }

  void make_room(wavefront::Checkpoints<Rule>& checkpoints) {
    tile_strips_ = checkpoints.side / strip_rows;
    tile_columns_ = checkpoints.side;
    checkpoints.rows.resize(tile_rows());
    for (int row = 0; row < tile_rows(); ++row) {
      checkpoints.rows[row].first = first_tile(row);
      checkpoints.rows[row].tiles.resize(end_tile(row) - first_tile(row));
    }
  }

  [[nodiscard]] Score total() const {
    Score total = wavefront::first_total(*rule_, n_);
    if (Rule::tracks_best && rule_->takes_best) {
      for (const T best : best_) total = std::max<Score>(total, best);
      return total;
    }
    const int count = wavefront::rows_of<Rule>(m_);
    for (int row = Rule::sums_rows ? 0 : std::max(0, count - 1); row < count; ++row) {
      rule_->gather(total, side_cell(row), m_ - (row * Rule::steps_per_row));
    }
    return total;
  }

  /// Tile (row, column) runs in wave row + column, so a × b tiles take a + b − 1 waves.
  void sweep_waves(const Context& context, wavefront::Checkpoints<Rule>* checkpoints) {
    if (strips_ == 0) return;
    wavefront::Workers workers(context);
    const int waves = tile_rows() + ceil_div(n_, tile_columns_) - 1;
    const double columns = std::min(tile_columns_, end_column(0));
    const double tile_steps = columns * tile_strips_ * rows * vectors * row_width_;
    for (int wave = 0, first_row = 0, end_row = 0; wave < waves; ++wave) {
      while (end_row < tile_rows() && end_row + first_tile(end_row) <= wave) ++end_row;
      while (first_row < end_row && first_row + end_tile(first_row) <= wave) ++first_row;
      const auto sweep_tiles = [&](Index first, Index end, int /*thread*/) {
        for (auto row = static_cast<int>(first_row + first); row < first_row + end; ++row) {
          auto* const kept = checkpoints != nullptr ? &checkpoints->rows[row] : nullptr;
          sweep_tile(row, wave - row, kept != nullptr ? &kept->tiles[wave - row - kept->first] : nullptr);
        }
      };
      if (waves > 1) workers.report(wave, waves);
      workers.share_out(end_row - first_row, tile_steps * (end_row - first_row), sweep_tiles, false);
      if constexpr (Rule::substitutes) {
        if (rule_->takes_best && total() > rule_->ceiling) return;
      }
    }
  }

  void sweep_tile(int row, int column, wavefront::Checkpoint<Rule>* checkpoint) {
    const int first_strip = row * tile_strips_;
    const int end_strip = std::min(strips_, first_strip + tile_strips_);
    const int first = column * tile_columns_;
    const int end = std::min(n_, first + tile_columns_);
    if (checkpoint != nullptr) {
      checkpoint->top.resize(end - first + 1);
      checkpoint->top[0] = corner(first_strip, first);
      for (int j = first; j < end; ++j) checkpoint->top[j - first + 1] = line_cell(j);
      checkpoint->left.resize(Index{end_strip - first_strip} * strip_rows);
      for (int i = 0; Scalars& cell : checkpoint->left) cell = side_cell((first_strip * strip_rows) + i++);
    }
    for (int strip = first_strip; strip < end_strip; ++strip) {
      const int from = std::max(first, first_column(strip));
      const int to = std::min(end, end_column(strip));
      if constexpr (Rule::is_striped) {
        sweep_striped(strip, from, to);
      } else if (from < to) {
        sweep_strip(strip, from, to);
      }
      if (checkpoint != nullptr) checkpoint->best = std::max(checkpoint->best, best_[strip]);
    }
  }

  void sweep_striped(int strip, int first, int end) {
    const T above = corner(strip, first)[0];
    corners_[strip] = line_cell(end - 1);
    const Index place = Index{strip} * strip_rows;
    const StripedStrip striped(*rule_, rows_ + place, side_ + (place * Rule::values));
    const std::span<const T> ys(columns_ + lanes + first, end - first);
    best_[strip] = std::max(best_[strip], striped.sweep(ys, line_ + (Index{first} * passed), above));
  }

  [[gnu::flatten, gnu::noinline]] void sweep_strip(int strip, int first, int end) {
    // Copies, which the stores below cannot be thought to change.
    const Rule rule = *rule_;
    const wavefront::Band band = band_;
    const Index plane = plane_;
    const Column* const columns = columns_;
    T* const line = line_;
    const T* const xs = rows_ + (Index{strip} * strip_rows * row_width_);
    T* const side = side_ + (Index{strip} * strip_rows * Rule::values);
    const auto on_side = [&](int v, int r, int k) {
      return side + (((r * Rule::values) + k) * lanes) + (v * width);
    };

    std::array<std::array<Cell, rows>, vectors> cells;
    std::array<Cell, vectors> north_west;
    std::array<V, vectors> lags;
    V best = best_[strip];
    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      LANEWISE_UNROLL
      for (int i = 0; i < rows * Rule::values; ++i) {
        cells[v][i / Rule::values][i % Rule::values] = load(on_side(v, i / Rule::values, i % Rule::values));
      }
      north_west[v] = wavefront::broadcast<V>(corner(strip, first));
      lags[v] = V(static_cast<T>(lanes - 1 - (v * width))) - V(hn::Iota(Tag<T>{}, 0));
    }
    corners_[strip] = line_cell(end - 1);

    // The top lane is in column t. While `ramping`, some lanes are yet to start or have ended.
    const auto step = [&](int t, auto costs, auto ramping) {
      if constexpr (Rule::masks_band) {
        if (const int top = t - (strip * strip_rows); !band.holds(top - strip_rows - lanes + 2, top)) {
          LANEWISE_UNROLL
          for (int i = 0; i < rows * vectors; ++i) {
            const int row = i / vectors;
            const V behind = (lags[i % vectors] * T{rows + 1}) + static_cast<T>(row);
            costs[i] = mask_band(costs[i], behind, V(static_cast<T>(top - band.high)),
                                 V(static_cast<T>(top - band.low)));
          }
        }
      }
      LANEWISE_UNROLL
      for (int v = 0; v < vectors; ++v) {
        Cell north = wavefront::broadcast<V>(Scalars{});
        LANEWISE_UNROLL
        for (int k = 0; k < passed; ++k) {
          const V above = v + 1 < vectors ? cells[std::min(v + 1, vectors - 1)][rows - 1][k]
                                          : V(line[(Index{ramping ? std::min(t, end - 1) : t} * passed) + k]);
          north[k] = shift_lanes(cells[v][rows - 1][k], above);
        }
        const std::array<Cell, rows> before = cells[v];
        wavefront::advance(rule, cells[v], north, north_west[v],
                           [&](int r) { return costs[(r * vectors) + v]; });
        LANEWISE_UNROLL
        for (int k = 0; k < passed; ++k) north_west[v][k] = north[k];
        if constexpr (ramping) {
          const Mask<T> active = lags[v] < V(static_cast<T>(std::min(t - first + 1, int{lanes}))) &&
                                 !(lags[v] < V(static_cast<T>(std::max(t - end + 1, 0))));
          LANEWISE_UNROLL
          for (int i = 0; i < rows * Rule::values; ++i) {
            V& value = cells[v][i / Rule::values][i % Rule::values];
            value = select(active, value, before[i / Rule::values][i % Rule::values]);
          }
        }
        LANEWISE_UNROLL
        for (int r = 0; r < (Rule::tracks_best ? rows : 0); ++r) best = max(best, cells[v][r][0]);
      }
      if (const Index done = t - lanes + 1; !ramping || done >= first) {
        LANEWISE_UNROLL
        for (int k = 0; k < passed; ++k) line[(done * passed) + k] = hn::GetLane(cells[0][rows - 1][k].raw);
      }
    };
    const int last_step = end + lanes - 1;
    const auto run_steps = [&](int from, int to, const auto& costs_at) {
      for (int t = from; t < to;) {
        if (t < first + lanes - 1 || t >= end) {
          step(t, costs_at(t), std::true_type{});
          ++t;
        } else {
          for (const int stop = std::min(to, end); t < stop; ++t) step(t, costs_at(t), std::false_type{});
        }
      }
    };
    if constexpr (Rule::substitutes) {
      SkewedScores<T, lanes, rows> scores(rule.table, rule.letters, xs);
      for (int from = first; from < last_step; from += scores.steps) {
        scores.prepare(columns + from + 1);
        run_steps(from, std::min(from + scores.steps, last_step), [&](int t) { return scores.at(t - from); });
      }
    } else {
      const auto x_at = [&](int i, int c) {
        return load(xs + (((Index{i / vectors} * rule.channels) + c) * lanes) + (i % vectors * width));
      };
      run_steps(first, last_step, [&](int t) {
        return wavefront::compare_all<rows * vectors>(rule, x_at, x_at, [&](int i, int c) {
          return load(columns + (Rule::reads_letters ? 0 : c * plane) + t + 1 + (i % vectors * width));
        });
      });
    }

    LANEWISE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      LANEWISE_UNROLL
      for (int i = 0; i < rows * Rule::values; ++i) {
        store(on_side(v, i / Rule::values, i % Rule::values), cells[v][i / Rule::values][i % Rule::values]);
      }
    }
    if constexpr (Rule::tracks_best) {
      std::array<T, width> bests;
      store(bests.data(), best);
      best_[strip] = std::ranges::max(bests);
    }
  }

  const Rule* rule_ = nullptr;
  int m_ = 0;
  int n_ = 0;
  int strips_ = 0;
  int tile_strips_ = 1;
  int tile_columns_ = 1;
  wavefront::Band band_{0, 0, 0};
  T* rows_ = nullptr;
  int row_width_ = 1;
  /// [channel][step], with room for the lanes to run past both ends.
  Column* columns_ = nullptr;
  Index plane_ = 0;
  /// The latest cell of each row, and of each column.
  T* side_ = nullptr;
  T* line_ = nullptr;
  std::vector<Scalars> corners_;
  /// Of each strip so far.
  std::vector<T> best_;
  wavefront::Scratch<T> rows_memory_;
  wavefront::Scratch<Column> columns_memory_;
  wavefront::Scratch<T> side_memory_;
  wavefront::Scratch<T> line_memory_;
};

}  // namespace lanewise::LANEWISE_TARGET

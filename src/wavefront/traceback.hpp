// Walks back through a table that is never held whole: the sweep keeps the edges of tiles, and only the tiles
// that the path crosses are filled in again.
#pragma once

#include "core/memory.hpp"
#include "wavefront/sweep.hpp"

namespace lanewise::wavefront {

/// `Cost` is a function of a step of x and a step of y, counted from 0.
template <class Rule, class Cost>
class Traceback {
 public:
  using Cell = CellOf<Rule, typename Rule::Value>;
  struct Neighbours {
    Cell here;
    Cell north;
    Cell west;
    Cell north_west;
  };

  Traceback(const Context& context, const Rule& rule, const typename Rule::Element* x, int m,
            const typename Rule::Element* y, int n, Cost cost)
      : context_(&context), rule_(rule), cost_(cost), m_(m), n_(n) {
    const double band_width = std::min<double>(n, (2.0 * rule.radius) + std::abs(m - n));
    const int side =
        round_up(std::clamp(static_cast<int>(std::min<double>(m, band_width)) / 128, 1, 4096), 256);
    const double tiles = (1 + (static_cast<double>(m) / side)) * (2 + (band_width / side));
    const double cells = (2 * side * tiles) + (static_cast<double>(side) * side);
    require_memory(context, static_cast<Index>(cells * sizeof(Cell)), "tracing this pair");
    checkpoints_.side = side;
    run_on_cpu(context, Trace<Rule>{rule, x, m, y, n, &checkpoints_});
  }

  [[nodiscard]] typename Rule::Score score() const { return checkpoints_.score; }

  /// Of steps i and j. It is quick if neither is above the last call's.
  Neighbours around(int i, int j) {
    if (i < first_row_ || i >= end_row_ || j < first_column_ || j >= end_column_) fill_up_to(i, j);
    const Cell* const here = &cell(i, j);
    return {
        .here = *here, .north = *(here - pitch()), .west = *(here - 1), .north_west = *(here - pitch() - 1)};
  }

  /// The steps of a cell whose first value is the score, which is the largest.
  std::array<int, 2> find_best() {
    const int side = checkpoints_.side;
    for (int row = 0; row < std::ssize(checkpoints_.rows); ++row) {
      for (int column = 0; column < std::ssize(checkpoints_.rows[row].tiles); ++column) {
        if (checkpoints_.rows[row].tiles[column].best != score()) continue;
        fill_up_to(std::min(m_, (row + 1) * side) - 1, std::min(n_, (column + 1) * side) - 1);
        for (int i = first_row_; i < end_row_; ++i) {
          for (int j = first_column_; j < end_column_; ++j) {
            if (cell(i, j)[0] == score()) return {i, j};
          }
        }
      }
    }
    return {-1, -1};
  }

 private:
  [[nodiscard]] Index pitch() const { return end_column_ - first_column_ + 1; }
  Cell& cell(int i, int j) { return cells_[((i - first_row_ + 1) * pitch()) + (j - first_column_ + 1)]; }

  void fill_up_to(int last_row, int last_column) {
    context_->report("tracing", m_ - 1 - last_row, m_);
    const int side = checkpoints_.side;
    const auto& row = checkpoints_.rows[last_row / side];
    const Checkpoint<Rule>& edges = row.tiles[(last_column / side) - row.first];
    first_row_ = last_row / side * side;
    first_column_ = last_column / side * side;
    end_row_ = last_row + 1;
    end_column_ = last_column + 1;
    cells_.resize(std::max<Index>(std::ssize(cells_), (end_row_ - first_row_ + 1) * pitch()));
    std::copy_n(edges.top.begin(), pitch(), cells_.begin());
    const Rule rule = rule_;
    const Index width = pitch();
    for (int i = first_row_; i < end_row_; ++i) {
      Cell* const cells = &cell(i, first_column_ - 1);
      Cell west = cells[0] = edges.left[i - first_row_];
      for (int k = 1, j = first_column_; k < width; ++k, ++j) {
        cells[k] = west = rule.cell(cells[k - width], west, cells[k - width - 1], cost_(i, j));
      }
    }
  }

  const Context* context_;
  Rule rule_;
  Cost cost_;
  int m_;
  int n_;
  Checkpoints<Rule> checkpoints_;
  /// Part of one tile, with its top and left edges.
  std::vector<Cell> cells_;
  int first_row_ = 0;
  int end_row_ = 0;
  int first_column_ = 0;
  int end_column_ = 0;
};

}  // namespace lanewise::wavefront

#pragma once

#include <algorithm>
#include <cstring>

#include "lanes/lane.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::LANEWISE_TARGET {

/// How the rows of a window lie in a box.
struct WindowRows {
  bool is_line;
  int planes;
  int row_pitch;
  int plane_pitch;
};

/// One tile and its margin, with the members of a group side by side in each cell.
template <class T, int group>
class Box {
 public:
  static constexpr int lanes = lane_count<T>;
  /// Real numbers in a cell.
  static constexpr int parts = 2 * group;

  Box(const nufft::Tiling& tiling, T* cells) : tiling_(tiling), cells_(cells), pitch_(pitch(tiling)) {}

  /// With room for the vectors that run past the end of the last row.
  static Index size(const nufft::Tiling& tiling) {
    return round_up(((Index{tiling.box[0]} * tiling.box[1] * pitch(tiling)) + (Index{2} * parts * lanes)),
                    lanes);
  }

  [[nodiscard]] WindowRows window_rows() const {
    return {.is_line = tiling_.taps[1] == 1,
            .planes = tiling_.taps[0],
            .row_pitch = pitch_,
            .plane_pitch = plane_pitch()};
  }
  [[nodiscard]] int plane_pitch() const { return pitch_ * tiling_.box[1]; }
  [[nodiscard]] T* at(const std::array<std::uint8_t, 4>& cell) const {
    return cells_ + (cell[0] * plane_pitch()) + (cell[1] * pitch_) + (cell[2] * parts);
  }

  void clear() const { std::memset(cells_, 0, size(tiling_) * sizeof(T)); }

  void add_to(Complex<T>* grids, int tile) const {
    for_each_run(tile, [grids, step = tiling_.cells()](const T* cells, Index at, int active) {
      std::array<Lane<T>, parts> vectors;
      LANEWISE_UNROLL
      for (int v = 0; v < parts; ++v) vectors[v] = load(cells + (v * lanes));
      deal(vectors);
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) {
        Complex<T>* target = grids + (m * step) + at;
        store(target, load(target, active) + Complex<Lane<T>>{vectors[2 * m], vectors[(2 * m) + 1]}, active);
      }
    });
  }

  void fill_from(const Complex<T>* grids, int tile) const {
    for_each_run(tile, [grids, step = tiling_.cells()](T* cells, Index at, int active) {
      std::array<Lane<T>, parts> vectors;
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) {
        const Complex<Lane<T>> value = load(grids + (m * step) + at, active);
        vectors[2 * m] = value.re;
        vectors[(2 * m) + 1] = value.im;
      }
      collect(vectors);
      // Whole vectors: what runs past the row is zero, and the next row overwrites it.
      LANEWISE_UNROLL
      for (int v = 0; v < parts; ++v) store(cells + (v * lanes), vectors[v]);
    });
  }

 private:
  /// Odd in cells, so that rows do not share cache sets.
  static int pitch(const nufft::Tiling& tiling) { return (tiling.box[2] | 1) * parts; }

  /// Calls visit(cells, index in the grid, count) for runs of up to a vector of cells that do not wrap.
  template <class Visit>
  void for_each_run(int tile, const Visit& visit) const {
    const auto origin = tiling_.origin(tile);
    const auto grid = tiling_.grid;
    const std::array along{tile / (tiling_.tiles[1] * tiling_.tiles[2]),
                           tile / tiling_.tiles[2] % tiling_.tiles[1], tile % tiling_.tiles[2]};
    const auto reach = [&](int axis) {
      return tiling_.start(axis, along[axis] + 1) - origin[axis] + tiling_.taps[axis] - 1;
    };
    const std::array extent{reach(0), reach(1), reach(2)};
    const auto wrapped = [&](int axis, int i) {
      return origin[axis] + i - (origin[axis] + i < grid[axis] ? 0 : grid[axis]);
    };
    for (int z = 0; z < extent[0]; ++z) {
      for (int y = 0; y < extent[1]; ++y) {
        const Index row = ((Index{wrapped(0, z)} * grid[1]) + wrapped(1, y)) * grid[2];
        T* cells = cells_ + (z * plane_pitch()) + (y * pitch_);
        for (int x = 0; x < extent[2];) {
          const int active = std::min({lanes, extent[2] - x, grid[2] - wrapped(2, x)});
          visit(cells + (x * parts), row + wrapped(2, x), active);
          x += active;
        }
      }
    }
  }

  nufft::Tiling tiling_;
  T* cells_;
  int pitch_;
};

}  // namespace lanewise::LANEWISE_TARGET

// A CPU thread works on a tile of problems that stays in its first cache. Each pass evaluates f over the tile
// and then advances every search, so that many independent vectors are in flight.
#pragma once

#include <span>

#include "roots/batch.hpp"

namespace lanewise::roots {

inline constexpr int tile_size = 256;
/// The most lanes that a vector has.
inline constexpr int widest_vector = 16;
/// A spare vector keeps rows from falling in the same cache sets.
inline constexpr int row_stride = tile_size + widest_vector;

inline constexpr int point_row = 0;
inline constexpr int other_end_row = 1;
inline constexpr int search_rows = 7;
/// Each problem's place in the tile when it began.
inline constexpr int origin_row = search_rows;
inline constexpr int value_row = origin_row + 1;
inline constexpr int first_parameter_row = value_row + 1;

/// One column for each problem. Whole vectors may be read and written, past `count`.
template <class T>
struct Tile {
  T* rows;
  int count;

  [[nodiscard]] T* row(int index) const { return rows + (Index{index} * row_stride); }
};

/// Kernel, on the calling thread: advances each search by its value. Problems that end are written to
/// `results`, and the others close up to leave no lane idle.
template <class T>
struct AdvanceTile {
  Tile<T>* tile;
  /// The rows that move with a problem.
  std::span<const int> carried;
  int evaluations;
  Limits<T> limits;
  Results<T> results;
  Index* converged;
};

}  // namespace lanewise::roots

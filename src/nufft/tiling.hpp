// Samples are sorted by the tile of the grid in which their window starts, so that a tile and the margin
// that its windows reach can be worked on in cache or shared memory.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/memory.hpp"
#include "lanes/complex.hpp"
#include "lanes/dispatch.hpp"
#include "nufft/window.hpp"

namespace lanewise::nufft {

/// One array of coordinates for each axis; null for an axis of length 1.
template <class T>
struct Coordinates {
  std::array<const T*, 3> along{};
  /// Turns a coordinate into cycles per pixel.
  std::array<double, 3> scale{};
  Index count = 0;
};

template <class T>
struct Sample {
  /// The window's argument along each axis.
  std::array<T, 3> x;
  /// Its place in the caller's order.
  std::uint32_t source;
  /// The first cell of the window, within the tile.
  std::array<std::uint8_t, 4> cell;
};

/// A run of sorted samples in one tile. Crowded tiles have several on a GPU.
struct Batch {
  int tile;
  int first;
  int count;
  /// The samples of the colours before its own, in a repeatable order on a GPU.
  int after = 0;
};

/// Where a sample's window starts along one axis.
struct Spot {
  /// The window's argument.
  double x;
  /// Within the tile.
  int cell;
  int tile;
};

LANEWISE_INLINE bool is_past_nyquist(double frequency) {
  return std::abs(frequency) > 0.5;
}

struct Tiling {
  std::array<int, 3> grid;
  /// 1 or even, and equal to within a cell, so that tiles of like parity never touch even as the grid wraps.
  std::array<int, 3> tiles;
  /// The window's width, or 1 along an axis of length 1.
  std::array<int, 3> taps;
  /// The cells of the largest tile and its margin.
  std::array<int, 3> box;
  /// The reciprocals of `grid` and `tiles`. Dividing through them is exact, half a unit away from every tie.
  std::array<double, 3> per_cell;
  std::array<double, 3> per_tile;

  [[nodiscard]] LANEWISE_HD int count() const { return tiles[0] * tiles[1] * tiles[2]; }
  [[nodiscard]] LANEWISE_HD Index cells() const { return Index{grid[0]} * grid[1] * grid[2]; }

  [[nodiscard]] LANEWISE_INLINE int start(int axis, int tile) const {
    return static_cast<int>(((static_cast<double>(tile) * grid[axis]) + (tiles[axis] - 0.5)) *
                            per_tile[axis]);
  }

  [[nodiscard]] LANEWISE_INLINE std::array<int, 3> origin(int tile) const {
    return {start(0, tile / (tiles[1] * tiles[2])), start(1, tile / tiles[2] % tiles[1]),
            start(2, tile % tiles[2])};
  }

  /// For a frequency in cycles per pixel, which wraps round as the transform does. Zero is at the grid's
  /// centre. It works in double, or the phase would be wrong by the grid's size times the rounding error.
  [[nodiscard]] LANEWISE_INLINE Spot locate(int axis, double frequency) const {
    const double left = ((frequency - std::rint(frequency) + 0.5) * grid[axis]) - (0.5 * taps[axis]);
    const double first = std::ceil(left);
    const int cell = static_cast<int>(first) + (first < 0 ? grid[axis] : 0);
    const auto tile = static_cast<int>(((static_cast<double>(cell) * tiles[axis]) + 0.5) * per_cell[axis]);
    return {.x = (2 * (first - left)) - 1, .cell = cell - start(axis, tile), .tile = tile};
  }
};

template <class T>
struct SortedSamples {
  Buffer<Sample<T>> samples;
  /// On a CPU one for each tile, in order. On a GPU in a `TileOrder`, with empty ones between.
  Buffer<Batch> batches;
};

/// Kernel
template <class T>
struct SortSamples {
  Tiling tiling;
  Coordinates<T> points;
  /// Leaves out the samples past the Nyquist limit.
  bool band_limited;
  bool repeatable;
  SortedSamples<T>* sorted;
};

/// What spreading and interpolation share. Member m has its samples at m·count and its grid at m·cells.
template <class T>
struct GridTransfer {
  Tiling tiling;
  Window<T> window;
  const Sample<T>* samples;
  const Batch* batches;
  Index batch_count;
  Index count;
  int members;
};

/// Kernel: adds each sample's window, times its value, to the grids.
template <class T>
struct Spread : GridTransfer<T> {
  const Complex<T>* values;
  Complex<T>* grids;
  bool repeatable;
};

/// Kernel: the adjoint of `Spread`.
template <class T>
struct Interpolate : GridTransfer<T> {
  const Complex<T>* grids;
  Complex<T>* values;
};

/// The members that share one evaluation of the windows: a cell of all of them fills a cache line on a CPU,
/// and a window's row of them fills a warp on a GPU.
template <class T>
constexpr int members_per_pass(bool on_gpu, int width) {
  if (on_gpu && width > 8) return 1;
  return (on_gpu ? 32 : 64) / static_cast<int>(sizeof(Complex<T>));
}

}  // namespace lanewise::nufft

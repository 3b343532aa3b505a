#pragma once

#include <algorithm>

#include "nufft/tiling.hpp"

namespace lanewise::nufft {

/// The order in which a GPU takes the tiles: colour by colour, where no two tiles of a colour reach the same
/// cell. Each axis is cut into runs of tiles, and a tile's colour is its place in its runs.
class TileOrder {
 public:
  /// Unless `coloured`, there is one colour, and the order is the tiles' own.
  TileOrder(const Tiling& tiling, bool coloured) : tiles_(tiling.tiles) {
    for (int axis = 0; axis < 3; ++axis) {
      const int narrowest = tiling.grid[axis] / tiles_[axis];
      const int period = coloured ? 1 + ceil_div(tiling.taps[axis] - 1, narrowest) : 1;
      runs_[axis] = std::max(tiles_[axis] / period, 1);
      colours_[axis] = ceil_div(tiles_[axis], runs_[axis]);
      per_colour_ *= runs_[axis];
    }
  }

  /// Short runs leave some ranks with no tile.
  [[nodiscard]] unsigned ranks() const { return per_colour_ * colours_[0] * colours_[1] * colours_[2]; }

  [[nodiscard]] LANEWISE_INLINE unsigned rank(int tile) const {
    const std::array<int, 3> at{tile / (tiles_[1] * tiles_[2]), tile / tiles_[2] % tiles_[1],
                                tile % tiles_[2]};
    unsigned colour = 0;
    unsigned within = 0;
    for (int axis = 0; axis < 3; ++axis) {
      // The first runs take a tile more than the rest.
      const int length = tiles_[axis] / runs_[axis];
      const int longer = tiles_[axis] % runs_[axis];
      const int run = std::max(at[axis] / (length + 1), (at[axis] - longer) / length);
      colour = (colour * colours_[axis]) + at[axis] - (run * length) - std::min(run, longer);
      within = (within * runs_[axis]) + run;
    }
    return (colour * per_colour_) + within;
  }

  [[nodiscard]] LANEWISE_INLINE unsigned first_of_colour(unsigned rank) const {
    return rank - (rank % per_colour_);
  }

 private:
  std::array<int, 3> tiles_;
  std::array<int, 3> runs_{};
  std::array<int, 3> colours_{};
  unsigned per_colour_ = 1;
};

}  // namespace lanewise::nufft

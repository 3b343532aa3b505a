#include "nufft/tile_order.hpp"

#include <gtest/gtest.h>

#include <set>

namespace lanewise::test {
namespace {

nufft::Tiling square_tiling(int cells, int tiles, int width) {
  return {.grid = {1, cells, cells},
          .tiles = {1, tiles, tiles},
          .taps = {1, width, width},
          .box = {},
          .per_cell = {},
          .per_tile = {1, 1.0 / tiles, 1.0 / tiles}};
}

/// Counts each cell that the tile's windows reach and that was reached before.
int count_overlaps(const nufft::Tiling& tiling, int tile, std::set<std::array<unsigned, 3>>& reached,
                   unsigned colour) {
  const auto origin = tiling.origin(tile);
  const int rows_end = tiling.start(1, (tile / tiling.tiles[2]) + 1) + tiling.taps[1] - 1;
  const int columns_end = tiling.start(2, (tile % tiling.tiles[2]) + 1) + tiling.taps[2] - 1;
  const auto cells = static_cast<unsigned>(tiling.grid[2]);
  int overlaps = 0;
  for (int row = origin[1]; row < rows_end; ++row) {
    for (int column = origin[2]; column < columns_end; ++column)
      overlaps += reached.insert({colour, row % cells, column % cells}).second ? 0 : 1;
  }
  return overlaps;
}

TEST(TileOrder, NoTwoTilesOfAColourReachTheSameCell) {
  for (const int width : {2, 5, 7, 8}) {
    for (int cells = 16; cells < 72; cells += 3) {
      const int tiles = round_up(ceil_div(cells, width == 8 ? 7 : 8), 2);
      const nufft::Tiling tiling = square_tiling(cells, tiles, width);
      const nufft::TileOrder order(tiling, true);
      std::set<unsigned> ranks;
      std::set<std::array<unsigned, 3>> reached;
      for (int tile = 0; tile < tiling.count(); ++tile) {
        const unsigned rank = order.rank(tile);
        ASSERT_TRUE(rank < order.ranks() && ranks.insert(rank).second);
        ASSERT_EQ(count_overlaps(tiling, tile, reached, order.first_of_colour(rank)), 0)
            << cells << " cells, width " << width;
      }
    }
  }
}

TEST(TileOrder, IsTheTilesOwnWithoutColours) {
  const nufft::Tiling tiling = square_tiling(50, 8, 7);
  const nufft::TileOrder order(tiling, false);
  EXPECT_EQ(order.ranks(), 64);
  for (int tile = 0; tile < tiling.count(); ++tile) EXPECT_EQ(order.rank(tile), tile);
}

}  // namespace
}  // namespace lanewise::test

// Decides which pairs share a vector, and which run alone as tiles.
#pragma once

#include <span>
#include <vector>

#include "lanewise/device.hpp"

namespace lanewise::wavefront {

/// One sequence. An idle lane has no index.
struct Member {
  Index first_step = 0;
  int length = 0;
  int index = -1;
};

struct Pair {
  Member row;
  Member column;
};

/// A rule's kernels on one target.
struct Limits {
  /// Pairs that run together, and the steps of x that they take at a time.
  int lanes;
  int strip_steps;
  /// Likewise for a pair alone.
  int tile_lanes;
  int tile_steps;
  /// A cell's time in a tile, over its time in a full group.
  double tile_slowness;
  /// Longer sequences run alone.
  int longest;
  /// Threads, or warps that fill a GPU.
  int workers;
  /// Which side of the grid lies along the lanes.
  bool lanes_hold_rows;
  bool has_groups;
};

struct Plan {
  /// The grid: each group of `lanes` against each of `others`, which is the same in every lane. Both run from
  /// the longest to the shortest, and the last group is filled with idle members.
  std::vector<Member> lanes;
  std::vector<Member> others;
  /// Other pairs that run a lane each. In each group the columns run from the longest to the shortest.
  std::vector<Member> group_rows;
  std::vector<Member> group_columns;
  std::vector<Pair> alone;
};

/// Takes into the grid what suits it, and returns the other pairs. If `mirrored`, rows and columns are the
/// same sequences, and only one of (i, j) and (j, i) is planned: in the grid, lane i against others up to i.
std::vector<Pair> plan_grid(Plan& plan, std::span<const Member> rows, std::span<const Member> columns,
                            bool mirrored, const Limits& limits);
void plan_list(Plan& plan, std::vector<Pair> pairs, const Limits& limits);

double total_length(std::span<const Member> members);
int longest_of(std::span<const Member> members);

}  // namespace lanewise::wavefront

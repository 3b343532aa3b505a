// The engine's two kernels, and their planning.
#pragma once

#include <cmath>

#include "lanes/dispatch.hpp"
#include "lanewise/sequences.hpp"
#include "wavefront/plan.hpp"
#include "wavefront/rule.hpp"

namespace lanewise::wavefront {

/// Sequences on the context's device.
template <class Element>
struct Side {
  const Element* data;
  std::span<const Member> members;

  [[nodiscard]] bool is(const Side& other) const {
    return data == other.data && members.data() == other.members.data();
  }
};

/// Where scores go.
template <class Score>
struct Board {
  Score* data;
  Index row_stride;
  Index column_stride;
  /// The score of (i, j) is that of (j, i) too.
  bool mirrored = false;

  static Board of(Score* data, Index ys, Pairing pairing) {
    return pairing == Pairing::all ? Board{data, ys, 1} : Board{data, 1, 0};
  }

  LANEWISE_INLINE Score& at(int row, int column) const {
    return data[(row * row_stride) + (column * column_stride)];
  }

  LANEWISE_INLINE void put(int row, int column, Score score) const {
    at(row, column) = score;
    if (mirrored) at(column, row) = score;
  }
};

/// Scores the pairs of a plan.
template <class Rule>
struct Sweep {
  Rule rule;
  const typename Rule::Element* rows;
  const typename Rule::Element* columns;
  Board<typename Rule::Score> board;
  Plan plan{};
  /// Passes over the groups of the grid in which few scores equal this.
  std::optional<typename Rule::Score> only_where{};
};

/// The edges of a square tile, from which its cells can be made again.
template <class Rule>
struct Checkpoint {
  /// The first is the corner.
  std::vector<CellOf<Rule, typename Rule::Value>> top;
  std::vector<CellOf<Rule, typename Rule::Value>> left;
  typename Rule::Value best{};
};

template <class Rule>
struct Checkpoints {
  struct Row {
    /// Tiles outside the band are left out.
    int first = 0;
    std::vector<Checkpoint<Rule>> tiles;
  };
  /// A multiple of 256.
  int side = 0;
  std::vector<Row> rows{};
  typename Rule::Score score{};
};

/// Sweeps one pair on the CPU, and keeps its checkpoints.
template <class Rule>
struct Trace {
  Rule rule;
  const typename Rule::Element* x;
  int m;
  const typename Rule::Element* y;
  int n;
  Checkpoints<Rule>* checkpoints;
};

template <class Rule>
Limits limits_for(const Context& context, const Rule& rule) {
  constexpr int steps = Rule::steps_per_row;
  constexpr int value_bytes = sizeof(typename Rule::Value);
  // The longest group takes about a second, between two chances to cancel.
  const auto longest = [&](double with_one_channel) {
    return std::min(rule.longest, static_cast<int>(with_one_channel / std::sqrt(step_width(rule))));
  };
  if (context.on_gpu()) {
    return {.lanes = 32,
            .strip_steps = Rule::gpu_pair_rows * steps,
            .tile_lanes = 32,
            .tile_steps = 32 * Rule::gpu_tile_rows * steps,
            .tile_slowness = Rule::substitutes ? 3.0 : 2.0,
            .longest = longest(4096),
            .workers = 1024,
            .lanes_hold_rows = false,
            .has_groups = !Rule::substitutes};
  }
  const int lanes = vector_bytes(context.target()) / value_bytes;
  return {.lanes = lanes * Rule::cpu_pairs.vectors,
          .strip_steps = Rule::sums_rows ? steps : Rule::cpu_pairs.rows * steps,
          .tile_lanes = lanes * Rule::cpu_tile.vectors,
          .tile_steps = lanes * Rule::cpu_tile.vectors * Rule::cpu_tile.rows * steps,
          .tile_slowness = Rule::has_list ? 1.2 : 4.0 / value_bytes,
          .longest = longest(36000),
          .workers = context.threads(),
          .lanes_hold_rows = true,
          .has_groups = true};
}

/// A rule with no list leaves some pairs of the grid unscored. One with no grid takes matched pairs only.
template <class Rule>
Sweep<Rule> plan_sweep(const Context& context, const Rule& rule, Side<typename Rule::Element> rows,
                       Side<typename Rule::Element> columns, Pairing pairing, typename Rule::Score* scores) {
  const Limits limits = limits_for(context, rule);
  const Index xs = std::ssize(rows.members);
  const Index ys = std::ssize(columns.members);
  auto board = Board<typename Rule::Score>::of(scores, ys, pairing);
  Plan plan;
  std::vector<Pair> listed;
  if (pairing == Pairing::matched) {
    listed.resize(xs);
    for (Index i = 0; i < xs; ++i) listed[i] = Pair{rows.members[i], columns.members[i]};
  } else {
    // With ys in the lanes, a group's scores share a row of the result.
    const bool ys_in_lanes = ys >= std::min(xs, Index{8} * limits.lanes);
    if (rule.symmetric && ys_in_lanes == limits.lanes_hold_rows) {
      std::swap(rows, columns);
      std::swap(board.row_stride, board.column_stride);
    }
    // A mirrored score misses the cache, which takes longer than a short pair does.
    constexpr double least_length = Rule::sums_rows ? 48 : 12;
    board.mirrored = rule.symmetric && rows.is(columns) &&
                     total_length(rows.members) >= least_length * static_cast<double>(xs);
    listed = plan_grid(plan, rows.members, columns.members, board.mirrored, limits);
  }
  if (Rule::has_list) plan_list(plan, std::move(listed), limits);
  return Sweep<Rule>{rule, rows.data, columns.data, board, std::move(plan)};
}

/// Lays a sequence out along one lane: [row][channel][lane].
template <class Rule>
LANEWISE_INLINE void pack_rows(const Rule& rule, const typename Rule::Element* data, const Member& member,
                               int first_row, int rows, typename Rule::Value* to, int lanes) {
  const auto* x = data + (member.first_step * step_width(rule));
  const int length = member.length;
  const Rule own = rule;  // which the stores cannot be thought to change
  for (int row = first_row; row < first_row + rows; ++row) {
    for (int c = 0; c < own.channels; ++c, to += lanes) *to = own.row_value(x, length, row, c);
  }
}

template <class Element, class Packed>
LANEWISE_INLINE void pack_columns(const Element* data, const Member& member, int width, int columns,
                                  Packed* to, int lanes) {
  const Element* y = data + (member.first_step * width);
  const Index filled = Index{member.length} * width;
  for (Index i = 0; i < filled; ++i) to[i * lanes] = y[i];
  for (Index i = filled; i < Index{columns} * width; ++i) to[i * lanes] = Packed{};
}

/// Where each group starts when their steps lie end to end, and where the last one ends.
template <class Size>
std::vector<Index> group_starts(std::span<const Member> members, int lanes, const Size& size_for_length) {
  std::vector<Index> starts{0};
  for (; !members.empty(); members = members.subspan(std::min<std::size_t>(lanes, members.size()))) {
    const int longest = longest_of(members.first(std::min<std::size_t>(lanes, members.size())));
    starts.push_back(starts.back() + size_for_length(longest));
  }
  return starts;
}

}  // namespace lanewise::wavefront

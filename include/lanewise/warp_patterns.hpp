// The model of warp.hpp on tables, with the patterns that `lanewise warp` shows. Arrays lie on the CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "lanewise/array.hpp"
#include "lanewise/warp.hpp"

namespace lanewise::warp {

enum class Walk : std::uint8_t { rows, columns, diagonals, anti_diagonals };

/// Reads "rows", "columns", "diagonals" or "anti-diagonals".
Walk parse_walk(std::string_view name);

/// (access, lane): the elements of a row-major tile, a line at a time. A line longer than `lanes` takes
/// several accesses. Lanes go down the rows, and anti-diagonal d is where row + column = d.
Array<Index> tile_accesses(Index rows, Index columns, Walk walk, int lanes);

struct BankReport {
  /// (access, lane), after padding. Both hold `idle` for an idle lane.
  Array<Index> elements;
  Array<Index> banks;
  std::vector<BankConflicts> by_access;
  BankConflicts total;
};

/// Elements that are in rows of `columns`, with `padding` more after each.
struct RowLayout {
  Index columns = 1;
  Index padding = 0;
};

/// `elements` is (access, lane), and its shape replaces `memory.lanes`.
BankReport report_banks(const Memory& memory, const View<const Index>& elements, const RowLayout& layout = {},
                        const Execution& execution = {});
std::optional<int> smallest_padding(const Memory& memory, const View<const Index>& elements, Index columns,
                                    const Execution& execution = {});

/// (wave, lane): an n × n wavefront with a lane on each row. It takes 2n − 1 waves, unless `waves` is fewer.
Array<bool> wavefront_activity(Index n, std::optional<Index> waves = {});
/// (instruction, lane): `if (s < 0) if (t > 0) { a = x; b = x + h; }`, where the lanes cut [0, 1] into steps
/// of h, and s and t are x² − 0.5 at the ends of a step.
Array<bool> multisection_activity(Index lanes);

struct ActivityReport {
  std::vector<Utilisation> by_lane;
  Utilisation total;
};

/// `activity` is (cycle, lane).
ActivityReport report_activity(const View<const bool>& activity);

}  // namespace lanewise::warp

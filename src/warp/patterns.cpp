#include <algorithm>
#include <bit>

#include "core/require.hpp"
#include "lanewise/warp_patterns.hpp"

namespace lanewise::warp {
namespace {

constexpr Index most_lanes = 1024;
constexpr Index most_cells = Index{1} << 26;
/// Keeps every address in bytes, padded, within 64 bits.
constexpr Index largest_element = Index{1} << 32;

void require_between(std::string_view name, Index value, Index least, Index most) {
  require(value >= least && value <= most, "{} is {}; expected {} to {}", name, value, least, most);
}

template <class T>
void require_table(std::string_view name, const View<const T>& table, std::string_view rows) {
  require(table.rank() == 2 && table.shape[1] > 0 && !table.device.is_cuda(),
          "{} has shape {} on {}; expected ({}, lane) on the CPU, with at least one lane", name, table.shape,
          to_string(table.device), rows);
}

template <class T>
T at(const View<const T>& table, Index row, Index lane) {
  return table.data[(row * table.strides[0]) + (lane * table.strides[1])];
}

Memory checked(Memory memory, const View<const Index>& elements, Index columns) {
  require_table("elements", elements, "access");
  require_between("the number of accesses", elements.shape[0], 0, most_cells);
  require_between("the number of lanes", elements.shape[1], 1, most_lanes);
  require_between("the number of banks", memory.banks, 1, max_banks);
  require_between("the element's width", memory.element_bytes, 1, 1024);
  require(memory.bank_bytes <= 64 && std::has_single_bit<unsigned>(std::max(memory.bank_bytes, 0)),
          "the bank's width is {}; expected a power of two up to 64", memory.bank_bytes);
  require_between("columns", columns, 1, largest_element);
  for (Index access = 0; access < elements.shape[0]; ++access) {
    for (Index lane = 0; lane < elements.shape[1]; ++lane)
      require_between("an element", at(elements, access, lane), idle, largest_element);
  }
  memory.lanes = static_cast<int>(elements.shape[1]);
  return memory;
}

Cell cell_of(Index element, Index columns) {
  return element == idle ? Cell{idle, idle} : Cell{element / columns, element % columns};
}

void report(const Execution& execution, Index access, const View<const Index>& elements) {
  if (execution.progress)
    execution.progress({.stage = "accesses", .done = access, .total = elements.shape[0]});
}

struct Line {
  Index first;
  Index step;
  Index length;
};

Line line_of(Index rows, Index columns, Walk walk, Index i) {
  if (walk == Walk::rows) return {.first = i * columns, .step = 1, .length = columns};
  if (walk == Walk::columns) return {.first = i, .step = columns, .length = rows};
  const Index top = std::max<Index>(0, i - (columns - 1));
  const Index length = std::min(i + 1, rows) - top;
  if (walk == Walk::anti_diagonals)
    return {.first = (top * columns) + i - top, .step = columns - 1, .length = length};
  return {.first = (top * columns) + (columns - 1) - (i - top), .step = columns + 1, .length = length};
}

template <class Activity>
Array<bool> tabulate(Index cycles, Index lanes, const Activity& is_active) {
  require(lanes <= most_cells / cycles, "{} cycles of {} lanes are too many; expected at most {} in all",
          cycles, lanes, most_cells);
  Array<bool> table({cycles, lanes});
  for (Index i = 0; i < cycles * lanes; ++i) table.data()[i] = is_active(i % lanes, i / lanes);
  return table;
}

}  // namespace

Walk parse_walk(std::string_view name) {
  constexpr std::array<std::string_view, 4> names{"rows", "columns", "diagonals", "anti-diagonals"};
  const auto* const found = std::ranges::find(names, name);
  require(found != names.end(), "walk is '{}'; expected rows, columns, diagonals or anti-diagonals", name);
  return static_cast<Walk>(found - names.begin());
}

Array<Index> tile_accesses(Index rows, Index columns, Walk walk, int lanes) {
  require_between("rows", rows, 1, 4096);
  require_between("columns", columns, 1, 4096);
  require_between("the number of lanes", lanes, 1, most_lanes);
  const Index straight_lines = walk == Walk::rows ? rows : columns;
  const Index lines = walk == Walk::rows || walk == Walk::columns ? straight_lines : rows + columns - 1;
  std::vector<Index> elements;
  for (Index i = 0; i < lines; ++i) {
    const Line line = line_of(rows, columns, walk, i);
    for (Index j = 0; j < line.length || j % lanes != 0; ++j)
      elements.push_back(j < line.length ? line.first + (j * line.step) : idle);
  }
  return to_array(View(elements.data(), {std::ssize(elements) / lanes, lanes}));
}

BankReport report_banks(const Memory& memory, const View<const Index>& elements, const RowLayout& layout,
                        const Execution& execution) {
  const Memory model = checked(memory, elements, layout.columns);
  require_between("padding", layout.padding, 0, 1 << 16);
  BankReport result{.elements = Array<Index>(elements.shape),
                    .banks = Array<Index>(elements.shape),
                    .by_access = {},
                    .total = {}};
  for (Index access = 0; access < elements.shape[0]; ++access) {
    Index* const padded = result.elements.data() + (access * model.lanes);
    Index* const banks = result.banks.data() + (access * model.lanes);
    for (int lane = 0; lane < model.lanes; ++lane) {
      padded[lane] =
          cell_of(at(elements, access, lane), layout.columns).element(layout.columns + layout.padding);
      banks[lane] = padded[lane] == idle ? idle : model.bank_of(padded[lane]);
    }
    result.total +=
        result.by_access.emplace_back(bank_conflicts(model, [&](int lane) { return padded[lane]; }));
    report(execution, access, elements);
  }
  return result;
}

std::optional<int> smallest_padding(const Memory& memory, const View<const Index>& elements, Index columns,
                                    const Execution& execution) {
  const Memory model = checked(memory, elements, columns);
  return smallest_padding(model, columns, static_cast<int>(elements.shape[0]), [&](int access, int lane) {
    if (lane == 0) report(execution, access, elements);
    return cell_of(at(elements, access, lane), columns);
  });
}

Array<bool> wavefront_activity(Index n, std::optional<Index> waves) {
  require_between("the number of lanes", n, 1, most_cells);
  require_between("waves", waves.value_or(1), 1, (2 * n) - 1);
  return tabulate(waves.value_or((2 * n) - 1), n,
                  [&](Index lane, Index wave) { return wave >= lane && wave < lane + n; });
}

Array<bool> multisection_activity(Index lanes) {
  require_between("the number of lanes", lanes, 1, most_cells);
  const auto f = [&](Index step) {
    const double x = static_cast<double>(step) / static_cast<double>(lanes);
    return (x * x) - 0.5;
  };
  return tabulate(4, lanes, [&](Index lane, Index instruction) {
    return instruction == 0 || (f(lane) < 0 && (instruction == 1 || f(lane + 1) > 0));
  });
}

ActivityReport report_activity(const View<const bool>& activity) {
  require_table("activity", activity, "cycle");
  ActivityReport result;
  for (Index lane = 0; lane < activity.shape[1]; ++lane) {
    result.total += result.by_lane.emplace_back(utilisation(
        1, activity.shape[0], [&](Index /*only*/, Index cycle) { return at(activity, cycle, lane); }));
  }
  return result;
}

}  // namespace lanewise::warp

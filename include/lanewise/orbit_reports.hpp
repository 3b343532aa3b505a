#pragma once

#include <cstdio>
#include <functional>
#include <limits>
#include <variant>

#include "lanewise/orbit_files.hpp"
#include "lanewise/plot.hpp"
#include "lanewise/stability_map.hpp"

// Tables and pictures of runs.
namespace lanewise::orbits {

struct Column {
  std::string name;
  std::variant<std::vector<double>, std::vector<Index>, std::vector<std::string>> values;
};

/// Takes a table a block of rows at a time. There is at least one block, which may be empty.
using TableSink = std::function<void(const std::vector<Column>&)>;
using TableSource = std::function<void(const TableSink&)>;

enum class Subject : std::uint8_t { results, events, initial, final, snapshots, transits, velocities };

Subject parse_subject(std::string_view name);

/// Which rows to give. A filter that is empty lets everything through.
struct Query {
  /// Unset: the events if `events` is given, or else the snapshots if there are any, or else the final
  /// states.
  std::optional<Subject> subject{};
  /// From the first to the last of each pair.
  std::vector<std::pair<Index, Index>> systems{};
  /// More systems, by name.
  std::vector<std::string> names{};
  std::vector<int> bodies{};
  /// Only systems that stopped for one of these reasons.
  std::vector<Status> events{};
  /// Both are included, with a margin for rounding.
  double earliest = -std::numeric_limits<double>::infinity();
  double latest = std::numeric_limits<double>::infinity();
  /// If set, states are given as elements.
  std::optional<Convention> convention{};
  std::vector<Element> elements{Element::a,    Element::e,    Element::inc,
                                Element::node, Element::peri, Element::mean_anomaly};
};

/// Rows come by system, and then in the order of the run. Any subject but `initial`.
void tabulate(const Outcome& outcome, const Query& query, const TableSink& sink,
              const Execution& execution = {});
/// Likewise from a run file. The records of a finished one are read a block at a time.
void tabulate(const Path& run, const Query& query, const TableSink& sink, const Execution& execution = {});
/// A row for each cell.
void tabulate(const StabilityMap& map, const TableSink& sink);

/// As CSV, with every digit. Text that a spreadsheet would take for a formula follows an apostrophe.
void print_table(const TableSource& source, std::FILE* stream);
/// Likewise to a file, whole or not at all.
void write_table(const Path& path, const TableSource& source);

struct PlotChoice {
  /// "orbits", "ttv", or an element's name. An angle is in degrees unless its name ends in _rad.
  std::string show = "orbits";
  Index system = 0;
  /// Empty: every planet.
  std::vector<int> bodies{};
  Frame frame = Frame::jacobi;
};

/// The orbits in their invariable plane, an element against time, or transit times less their straight line.
io::Plot plot(const Outcome& outcome, const PlotChoice& choice);
io::Plot plot(const StabilityMap& map);

}  // namespace lanewise::orbits

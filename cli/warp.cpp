#include <fmt/format.h>

#include <algorithm>

#include "console.hpp"
#include "lanewise/warp_patterns.hpp"

namespace lanewise::cli {
namespace {

/// Larger tables are cut short.
constexpr Index most_lines = 256;
constexpr Index most_cycles_drawn = 128;

struct WarpSettings {
  std::string subject;
  warp::Memory memory;
  std::optional<int> lanes;
  Shape tile;
  std::optional<warp::Walk> walk;
  std::optional<Index> padding;
  std::optional<Index> stride;
  std::vector<Index> elements;
  std::optional<Index> waves;
  std::vector<Index> cycles;

  [[nodiscard]] int lane_count() const { return lanes.value_or(32); }
};

Options options_for(WarpSettings& settings) {
  const auto set_subject = [&](const std::string& name) {
    if (name != "banks" && name != "wavefront" && name != "multisection" && name != "jobs")
      throw InvalidArgument(fmt::format("found '{}'; expected banks, wavefront, multisection or jobs", name));
    settings.subject = name;
  };
  return {
      {"SUBJECT", "WORD", "banks, or the activity of a wavefront, a multisection or jobs", set_subject,
       Count::required},
      {"--lanes", "N", "Lanes in the warp [32]", set_number(settings.lanes, 1)},
      {"--tile", "ROWSxCOLUMNS", "banks: walk over a row-major tile", set_list(settings.tile, Index{1})},
      {"--walk", "LINES", "banks: rows, columns, diagonals or anti-diagonals [columns]",
       [&](const std::string& name) { settings.walk = warp::parse_walk(name); }},
      {"--padding", "N", "banks: elements added to each row of the tile [0]",
       set_number(settings.padding, Index{0})},
      {"--stride", "N", "banks: one access, in which lane i takes element N*i",
       set_number(settings.stride, Index{0})},
      {"--elements", "E[,E...]", "banks: one access, with each lane's element or -1",
       set_list(settings.elements, Index{warp::idle})},
      {"--banks", "N", "banks: how many there are [32]", set_number(settings.memory.banks, 1)},
      {"--bank-bytes", "N", "banks: the width of each [4]", set_number(settings.memory.bank_bytes, 1)},
      {"--element-bytes", "N", "banks: the width of an element [4]",
       set_number(settings.memory.element_bytes, 1)},
      {"--waves", "N", "wavefront: the first N waves [all]", set_number(settings.waves, Index{1})},
      {"--cycles", "C[,C...]", "jobs: how long each takes", set_list(settings.cycles, Index{0})},
  };
}

void check(const WarpSettings& settings) {
  const auto require = [](bool condition, const char* message) {
    if (!condition) throw InvalidArgument(message);
  };
  const auto patterns = std::ranges::count(
      std::array{!settings.tile.empty(), settings.stride.has_value(), !settings.elements.empty()}, true);
  require(patterns == (settings.subject == "banks" ? 1 : 0),
          "banks needs one of --tile, --stride and --elements, which the other subjects do not take");
  require(settings.tile.size() <= 2, "--tile has more than two lengths; expected ROWSxCOLUMNS");
  require(!settings.tile.empty() || (!settings.walk && !settings.padding),
          "--walk and --padding need --tile");
  require(settings.elements.empty() || !settings.lanes, "--elements gives the lanes, so --lanes cannot");
  require(settings.subject == "wavefront" || !settings.waves, "--waves is for a wavefront");
  require((settings.subject == "jobs") != settings.cycles.empty(),
          "jobs needs --cycles, which the other subjects do not take");
  require(settings.stride.value_or(0) <= 1 << 20, "--stride is too long; expected at most 1048576");
  require(std::ranges::all_of(settings.cycles, [](Index cycles) { return cycles <= 1'000'000'000; }),
          "--cycles has a job too long; expected at most 1000000000");
}

Array<Index> accesses_of(const WarpSettings& settings) {
  if (!settings.tile.empty()) {
    return warp::tile_accesses(settings.tile.front(), settings.tile.back(),
                               settings.walk.value_or(warp::Walk::columns), settings.lane_count());
  }
  if (!settings.stride) return to_array(View(settings.elements.data(), {1, std::ssize(settings.elements)}));
  Array<Index> row = warp::tile_accesses(1, settings.lane_count(), warp::Walk::rows, settings.lane_count());
  std::for_each_n(row.data(), row.size(), [&](Index& element) { element *= *settings.stride; });
  return row;
}

void print_rest(Index count, std::string_view things) {
  if (count > most_lines) fmt::print("... and {} more {}\n", count - most_lines, things);
  fmt::print("\n");
}

void print_accesses(const warp::BankReport& report) {
  const Index lanes = report.elements.shape()[1];
  const auto digits = [](const Array<Index>& table) {
    return std::to_string(*std::max_element(table.data(), table.data() + table.size())).size();
  };
  const std::size_t width = std::max(digits(report.elements), digits(report.banks));
  const auto cells = [&](const Array<Index>& table, Index access) {
    std::string text;
    std::for_each_n(table.data() + (access * lanes), lanes, [&](Index value) {
      text += fmt::format(" {:>{}}", value == warp::idle ? "." : std::to_string(value), width);
    });
    return text.substr(0, text.find_last_not_of(". ") + 1);
  };
  for (Index access = 0; access < std::min(std::ssize(report.by_access), most_lines); ++access) {
    const warp::BankConflicts& conflicts = report.by_access[access];
    fmt::print("access {}: {}\n  address{}\n  bank   {}\n", access,
               conflicts.none() ? "no conflict" : fmt::format("{}-way conflict", conflicts.ways),
               cells(report.elements, access), cells(report.banks, access));
  }
  print_rest(std::ssize(report.by_access), "accesses");
}

void show_banks(const WarpSettings& settings) {
  const Array<Index> elements = accesses_of(settings);
  const Index columns = settings.tile.empty() ? 1 : settings.tile.back();
  const warp::BankReport report = warp::report_banks(
      settings.memory, elements, {.columns = columns, .padding = settings.padding.value_or(0)});
  print_accesses(report);
  Table summary{{"passes", std::to_string(report.total.passes)},
                {"ideal passes", std::to_string(report.total.ideal_passes)},
                {"conflicts", std::to_string(report.total.count())}};
  if (!settings.tile.empty()) {
    const std::optional<int> padding = warp::smallest_padding(settings.memory, elements, columns);
    summary.emplace_back("smallest padding", padding ? std::to_string(*padding) : "none removes them");
  }
  print_table(stdout, summary);
}

void print_utilisation(const warp::Utilisation& utilisation) {
  print_table(stdout, {{"busy lane-cycles", std::to_string(utilisation.busy)},
                       {"all lane-cycles", std::to_string(utilisation.total)},
                       {"utilisation", fmt::format("{:.6g}", utilisation.share())}});
}

/// A line for each lane, and on it a mark for each cycle.
void show_activity(const Array<bool>& activity, std::string_view cycle) {
  const warp::ActivityReport report = warp::report_activity(activity);
  const Index cycles = activity.shape()[0];
  const Index lanes = activity.shape()[1];
  fmt::print("lane  busy    at each {}\n", cycle);
  for (Index lane = 0; lane < std::min(lanes, most_lines); ++lane) {
    std::string marks;
    for (Index i = 0; i < std::min(cycles, most_cycles_drawn); ++i)
      marks += activity.data()[(i * lanes) + lane] ? '#' : '.';
    fmt::print("{:4}  {:.4f}  {}{}\n", lane, report.by_lane[lane].share(), marks,
               cycles > most_cycles_drawn ? " ..." : "");
  }
  print_rest(lanes, "lanes");
  print_utilisation(report.total);
}

void show_jobs(const std::vector<Index>& cycles, Index lanes) {
  const auto of_jobs = [&](Index first, Index count) {
    return warp::lockstep_utilisation(count, lanes, [&](Index job) { return cycles[first + job]; });
  };
  fmt::print("warp  busy    cycles in each lane\n");
  for (Index first = 0; first < std::ssize(cycles); first += lanes) {
    const Index count = std::min(lanes, std::ssize(cycles) - first);
    fmt::print("{:4}  {:.4f}  {}\n", first / lanes, of_jobs(first, count).share(),
               fmt::join(cycles.begin() + first, cycles.begin() + first + count, " "));
  }
  fmt::print("\n");
  print_utilisation(of_jobs(0, std::ssize(cycles)));
}

int run(const WarpSettings& settings) {
  if (settings.subject == "banks") {
    show_banks(settings);
  } else if (settings.subject == "wavefront") {
    show_activity(warp::wavefront_activity(settings.lane_count(), settings.waves), "wave");
  } else if (settings.subject == "multisection") {
    show_activity(warp::multisection_activity(settings.lane_count()),
                  "of: if (s < 0), if (t > 0), a = x, b = x + h");
  } else {
    show_jobs(settings.cycles, settings.lane_count());
  }
  return exit_success;
}

}  // namespace

Command warp_command() {
  const auto settings = std::make_shared<WarpSettings>();
  return {.name = "warp",
          .summary = "Show a warp's bank conflicts, or how busy its lanes are",
          .examples =
              "  lanewise warp banks --tile 7x7 --walk anti-diagonals --banks 8\n"
              "  lanewise warp banks --stride 2 --element-bytes 8\n"
              "  lanewise warp wavefront --lanes 8 --waves 8\n"
              "  lanewise warp multisection\n"
              "  lanewise warp jobs --cycles 3,9,4,4,5,5 --lanes 2",
          .options = options_for(*settings),
          .check = [=] { check(*settings); },
          .run = [=] { return run(*settings); }};
}

}  // namespace lanewise::cli

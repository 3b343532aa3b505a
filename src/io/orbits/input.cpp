// Tells the formats apart, and reads observations.
#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/text.hpp"
#include "io/format.hpp"
#include "io/orbits/enabled.hpp"
#include "io/orbits/readers.hpp"
#include "io/orbits/run_reader.hpp"

namespace lanewise::orbits {
namespace {

using namespace files;

Systems read_last_states(const Path& path, const Execution& execution) {
  const RunReader file(path);
  require(file.is_finished(), "the run is not finished; resume it first");
  Outcome outcome = file.outcome(execution);
  return {.ensemble = std::move(outcome.result.ensemble), .labels = std::move(outcome.labels)};
}

Systems read_any(const Path& path, const ReadOptions& options, const Execution& execution) {
  std::string start = io::InputFile(path).read_text(0, 4096);
  if (start.starts_with(byte_order_mark)) start.erase(0, byte_order_mark.size());
  const auto refuse_catalogue_options = [&] {
    require(options.hosts.empty() && options.copies == 1,
            "is no catalogue, so it has no hosts or copies to choose");
  };
  const auto words = split(start, " \t\r\n");
  const bool is_swarm = !words.empty() && words.front() == swarm_signature;
  const io::Format format = io::format_by_extension(path).value_or(io::Format::csv);
  const bool is_array = format == io::Format::npy || io::has_variables(format);
  if (is_swarm || is_array || is_run_name(path) || is_ttvfast(start)) {
    refuse_catalogue_options();
    if (is_array) return (format == io::Format::npy ? read_npy : read_variables)(path, options, execution);
    if (!is_swarm && !is_run_name(path)) return read_ttvfast(path, options, execution);
    require(!options.frame, "holds positions and velocities, for which no frame is named");
    return is_swarm ? read_swarm(path) : read_last_states(path, execution);
  }
  io::CsvOptions csv = options.csv;
  csv.known_columns = {"m", "mass", "hostname", "pl_hostname"};
  const io::CsvTable table(path, csv);
  if (is_catalogue(table)) return read_catalogue(table, path, options, execution);
  refuse_catalogue_options();
  return read_table(table, path, options, execution);
}

/// Three columns of a table of observations, by their names or, with no header, at `places`.
std::array<std::vector<double>, 3> observed_columns(const io::CsvTable& table, const Path& path,
                                                    std::array<std::optional<int>, 3> columns,
                                                    std::optional<std::array<int, 3>> places,
                                                    std::string_view expected) {
  std::array<std::vector<double>, 3> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool has_header = table.names().front() != "column 1" ||
                            table.names().back() != fmt::format("column {}", table.columns());
    const std::optional<int> column = !has_header && places ? places->at(i) : columns.at(i);
    if (!column) fail<FileError>("{}: expected the columns {}", path.string(), expected);
    values.at(i) = table.numbers(*column);
  }
  for (Index row = 0; row < table.rows(); ++row) {
    require<FileError>(values[2][row] > 0, "{}, line {}: sigma is {}; expected a positive number",
                       path.string(), table.line(row), values[2][row]);
  }
  return values;
}

std::optional<int> find_sigma(const io::CsvTable& table) {
  return find_any(table, {"sigma", "error", "err", "uncertainty", "unc", "errvel", "rv_err", "time_err"});
}

}  // namespace

Systems read_systems(const Path& path, const ReadOptions& options, const Execution& execution) try {
  Systems systems = read_any(path, options, execution);
  const Ensemble& ensemble = systems.ensemble;
  require(options.gravity.value_or(ensemble.gravity) == ensemble.gravity, "has G = {}, but {} was given",
          ensemble.gravity, options.gravity.value_or(0));
  for (const double time : ensemble.time)
    require(options.time.value_or(time) == time || std::isnan(time), "is at time {}, but {} was given", time,
            options.time.value_or(0));
  validate(Enabled(systems).ensemble());
  return systems;
} catch (const InvalidArgument& error) {
  fail<FileError>("{}: {}", path.string(), error.what());
}

std::vector<Observations::TransitTime> read_transit_times(const Path& path, const io::CsvOptions& csv) {
  const io::CsvTable table(path, csv);
  const int last = table.columns() - 1;
  const auto [bodies, times, sigmas] =
      observed_columns(table, path,
                       {find_any(table, {"body", "planet"}),
                        find_any(table, {"time", "t", "tc", "transit_time"}), find_sigma(table)},
                       last == 2 || last == 3 ? std::optional(std::array{0, last - 1, last}) : std::nullopt,
                       "body, time and sigma; or, with no header, body, an optional epoch, time and sigma");
  std::vector<Observations::TransitTime> transits;
  for (Index row = 0; const double body : bodies) {
    require<FileError>(body >= 1 && body < max_bodies && body == std::floor(body),
                       "{}, line {}: the body is {}; expected a planet's number, counted from 1",
                       path.string(), table.line(row), body);
    transits.push_back({.body = static_cast<int>(body), .time = times[row], .sigma = sigmas[row]});
    ++row;
  }
  return transits;
}

std::vector<Observations::RadialVelocity> read_radial_velocities(const Path& path,
                                                                 const io::CsvOptions& csv) {
  const io::CsvTable table(path, csv);
  const auto [times, velocities, sigmas] = observed_columns(
      table, path,
      {find_any(table, {"time", "t", "bjd", "jd"}), find_any(table, {"velocity", "rv", "vel", "mnvel"}),
       find_sigma(table)},
      table.columns() == 3 ? std::optional(std::array{0, 1, 2}) : std::nullopt, "time, velocity and sigma");
  std::vector<Observations::RadialVelocity> observed;
  observed.reserve(times.size());
  for (Index row = 0; row < table.rows(); ++row)
    observed.push_back({times[row], velocities[row], sigmas[row]});
  return observed;
}

}  // namespace lanewise::orbits

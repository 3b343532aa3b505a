#pragma once

#include "console.hpp"
#include "interrupts.hpp"
#include "lanewise/orbit_reports.hpp"

// What the commands under `lanewise orbits` share.
namespace lanewise::cli {

/// Any finite number.
double parse_real(std::string_view text);
/// The words between commas.
std::vector<std::string_view> comma_list(std::string_view text);
bool has_extension(const io::Path& path, std::initializer_list<std::string_view> extensions);
/// Appends a name that has one of these extensions.
Setter add_path(std::vector<io::Path>& target, std::vector<std::string_view> extensions);

struct OrbitInput {
  /// Unset: the example.
  std::optional<io::Path> path;
  orbits::ReadOptions read;

  [[nodiscard]] Options options();
  [[nodiscard]] std::vector<io::Path> paths() const;
  [[nodiscard]] orbits::Systems load(const Execution& execution) const;
};

struct OrbitIntegration {
  std::optional<double> until;
  std::optional<double> orbit_count;
  orbits::Options settings;
  bool names_method = false;
  /// Whether any of its options was given.
  bool is_described = false;

  [[nodiscard]] Options options();
  [[nodiscard]] bool has_end() const { return until || orbit_count; }
  /// Throws if there are two ends, or none where one is `needed`.
  void check(bool needed) const;
  /// With no end given, after `default_orbits`.
  [[nodiscard]] std::vector<double> ends(const orbits::Ensemble& ensemble, double default_orbits,
                                         const Execution& execution) const;
};

/// Writes a table to each of the .csv files among `outputs`, or to stdout if there are no outputs.
void deliver_table(const std::vector<io::Path>& outputs, const Execution& execution,
                   const std::function<void(const orbits::TableSink&, const Execution&)>& source);
/// Draws in each of the .svg and .png files among `outputs`.
void deliver_plot(const std::vector<io::Path>& outputs, const Execution& execution,
                  const std::function<io::Plot()>& source);
Table summary_of(const orbits::Result& result, const Execution& execution);

Command orbits_run_command();
Command orbits_map_command();
Command orbits_transits_command();
Command orbits_query_command();
Command orbits_plot_command();

}  // namespace lanewise::cli

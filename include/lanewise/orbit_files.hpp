#pragma once

#include <filesystem>
#include <string>

#include "lanewise/csv.hpp"
#include "lanewise/orbit_elements.hpp"

namespace lanewise::orbits {

using Path = std::filesystem::path;

/// What files say of systems besides their motion. Each vector may be empty.
struct Labels {
  std::vector<std::string> system_names{};
  /// (system, body)
  std::vector<std::string> body_names{};
  /// Only systems from Swarm-NG's files have these.
  std::vector<Index> swarm_ids{};
  /// 0 active, 1 finished, −1 disabled or stopped.
  std::vector<int> swarm_states{};
  /// (system, attribute)
  std::vector<double> system_attributes{};
  /// (system, body, attribute), without the first, which is the radius.
  std::vector<double> body_attributes{};

  /// As in Swarm-NG, a system that its file disables is carried along, and neither checked nor integrated.
  [[nodiscard]] bool is_disabled(Index system) const {
    return !swarm_ids.empty() && swarm_states[system] < 0;
  }
};

/// The status of a disabled system.
inline constexpr Status disabled{255};

/// `to_string`, which knows `disabled` too.
std::string_view status_name(Status status);
Status parse_status(std::string_view name);

struct Systems {
  Ensemble ensemble{};
  Labels labels{};
  /// What the reader decided or left out, for the user to see.
  std::vector<std::string> notes{};
};

Systems select(const Systems& systems, std::span<const Index> indices);

/// What a file may leave unsaid. One that contradicts the file is refused.
struct ReadOptions {
  /// Of elements. For TTVFast's files it may also be "cartesian".
  std::optional<std::string> frame{};
  std::optional<AngleUnit> angles{};
  /// Unset: 1.
  std::optional<double> gravity{};
  /// Unset: 0.
  std::optional<double> time{};
  io::CsvOptions csv{};

  /// For a catalogue: the stars to take, or all.
  std::vector<std::string> hosts{};
  /// How many times each star's phases are drawn.
  Index copies = 1;
  std::uint64_t seed = 0;
  /// Of a star whose mass the catalogue lacks, in solar masses.
  double star_mass = 1;
};

/// Reads a table of states or elements, a NASA Exoplanet Archive download, a file of Swarm-NG or TTVFast,
/// NumPy's arrays, or the last states in a run file.
Systems read_systems(const Path& path, const ReadOptions& options = {}, const Execution& execution = {});
/// Writes states as .csv, .npy or Swarm-NG's .txt, whole or not at all.
void write_systems(const Path& path, const Systems& systems, const Execution& execution = {});
/// Throws unless `write_systems` can write these systems under this name.
void check_systems_name(const Path& path, const Ensemble& ensemble);
/// Throws if an output cannot be written, is named twice, or would replace one of `inputs`.
void check_destinations(const std::vector<Path>& outputs, const std::vector<Path>& inputs);

/// A table of body, time and sigma. The first planet is body 1.
std::vector<Observations::TransitTime> read_transit_times(const Path& path, const io::CsvOptions& csv = {});
/// A table of time, velocity and sigma.
std::vector<Observations::RadialVelocity> read_radial_velocities(const Path& path,
                                                                 const io::CsvOptions& csv = {});

/// A result, with what it takes to label it.
struct Outcome {
  Result result{};
  Labels labels{};
  std::vector<double> radial_velocity_times{};
};

Outcome integrate(const Systems& systems, std::span<const double> until, const Options& options = {},
                  const Execution& execution = {});
Outcome fit(const Systems& systems, const Observations& observations, const Options& options = {},
            const Execution& execution = {});

/// Times `interval` apart from the start of a run to its end, or else `intervals` + 1 of them.
std::vector<double> even_times(const Ensemble& ensemble, std::span<const double> until,
                               std::optional<double> interval, Index intervals);

struct Recording {
  Path path;
  /// Between checkpoints. Unset: a second, or as much longer as keeps their cost to 2% of the run.
  std::optional<double> checkpoint_seconds{};
  /// If the file holds this run finished, its result is read, and any other finished run is refused.
  bool keep_finished = false;
};

bool is_run_name(const Path& path);
bool is_finished_run(const Path& path);
/// Integrates into an HDF5 run file, in bounded memory. The outcome has no records: they are in the file.
/// If the file holds this run unfinished, it goes on from its checkpoint; another unfinished run is refused.
/// A run that is cancelled saves a checkpoint first.
Outcome integrate(const Systems& systems, std::span<const double> until, const Options& options,
                  const Recording& recording, const Execution& execution = {});
/// Finishes the run in a file, with the input and the settings that are stored there.
Outcome resume(const Recording& recording, const Execution& execution = {});
/// With the records of every system, or of one. An unfinished run is read as of its last checkpoint.
Outcome read_run(const Path& path, std::optional<Index> system = {}, const Execution& execution = {});

}  // namespace lanewise::orbits

// What a run file holds, for both its writer and its reader. docs/orbit-files.md describes it.
#pragma once

#include "io/orbits/table_file.hpp"

namespace lanewise::orbits::files {

using io::hdf5::Type;

inline constexpr std::string_view format_name = "lanewise orbits";
inline constexpr double format_version = 1;

/// What an unfinished file vouches for. It is the last thing that a checkpoint writes, in one piece.
struct Commit {
  /// Of snapshots and of transits.
  std::array<Index, 2> rows{};
  /// Which of the two checkpoints holds.
  Index slot = 0;
  /// 0 before the first.
  Index checkpoint_size = 0;
};

enum Stream : std::uint8_t { snapshot_stream, transit_stream };

inline Table commit_table() {
  return {
      "commit",
      1,
      {{"snapshots", Type::int64}, {"transits", Type::int64}, {"slot", Type::int64}, {"size", Type::int64}}};
}

inline Table checkpoint_table(Index slot, Index size) {
  return {slot == 0 ? "checkpoint/0" : "checkpoint/1", size, {{"", Type::float64}}};
}

/// The rows of both begin with the system.
inline Table stream_table(Stream stream, Index rows, int bodies) {
  if (stream == snapshot_stream) {
    return {"snapshots",
            rows,
            {{"system", Type::int64},
             {"time", Type::float64},
             {"position", Type::float64, {bodies, 3}},
             {"velocity", Type::float64, {bodies, 3}}}};
  }
  static_assert(sizeof(Transit) == 40);
  return {"transits",
          rows,
          {{"system", Type::int64},
           {"body", Type::int32},
           {"epoch", Type::int32},
           {"time", Type::float64},
           {"separation", Type::float64},
           {"speed", Type::float64}}};
}

/// What a finished file's rows are sorted by: the system, and for transits the body. It is below
/// systems · bodies.
Index sorting_key(Stream stream, const double* row, int bodies);
/// Rows of one key stay in the order of the run.
std::vector<Index> sorting_order(Stream stream, std::span<const double> rows, int bodies);

/// Records move this many bytes at a time.
inline constexpr Index block_bytes = 8 << 20;

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, double>) return Type::float64;
  if constexpr (std::is_same_v<T, Index>) return Type::int64;
  return sizeof(T) == 1 ? Type::uint8 : Type::int32;
}

/// How many rows an array has. One that is empty is not stored.
enum class Rows : std::uint8_t { each, each_or_none, each_or_one, any };

/// The lists call `visit(name, vector, rows, shape of a row)`. A length of −1 is whatever fits.
template <class SystemsType, class Until, class OptionsType, class Visit>
void for_each_input(SystemsType& systems, Until& until, OptionsType& options, Visit& visit) {
  auto& ensemble = systems.ensemble;
  auto& labels = systems.labels;
  const Index bodies = ensemble.bodies;
  visit("input/mass", ensemble.mass, Rows::each, {bodies});
  visit("input/position", ensemble.position, Rows::each, {bodies, 3});
  visit("input/velocity", ensemble.velocity, Rows::each, {bodies, 3});
  visit("input/radius", ensemble.radius, Rows::each_or_none, {bodies});
  visit("input/time", ensemble.time, Rows::each_or_one, {});
  visit("input/bodies", ensemble.body_counts, Rows::each_or_none, {});
  visit("input/system_names", labels.system_names, Rows::each_or_none, {});
  visit("input/body_names", labels.body_names, Rows::each_or_none, {bodies});
  visit("input/swarm_ids", labels.swarm_ids, Rows::each_or_none, {});
  visit("input/swarm_states", labels.swarm_states, labels.swarm_ids.empty() ? Rows::each_or_none : Rows::each,
        {});
  visit("input/system_attributes", labels.system_attributes, Rows::each_or_none, {-1});
  visit("input/body_attributes", labels.body_attributes, Rows::each_or_none, {bodies, -1});
  visit("settings/until", until, Rows::each_or_one, {});
  visit("settings/step", options.step, Rows::any, {});
  visit("settings/snapshot_times", options.snapshot_times, Rows::any, {});
  visit("settings/radial_velocity_times", options.radial_velocity_times, Rows::any, {});
}

template <class ResultType, class Visit>
void for_each_result(ResultType& result, const Options& options, Visit& visit) {
  const Index bodies = result.ensemble.bodies;
  const Index times = std::ssize(options.radial_velocity_times);
  visit("results/position", result.ensemble.position, Rows::each, {bodies, 3});
  visit("results/velocity", result.ensemble.velocity, Rows::each, {bodies, 3});
  visit("results/time", result.ensemble.time, Rows::each_or_one, {});
  visit("results/status", result.status, Rows::each, {});
  visit("results/event_bodies", result.event_bodies, Rows::each, {2});
  visit("results/trusted", result.trusted, Rows::each, {});
  visit("results/energy_error", result.energy_error, Rows::each, {});
  visit("results/angular_momentum_error", result.angular_momentum_error, Rows::each, {});
  visit("results/step", result.step, Rows::each, {});
  visit("results/steps", result.steps, Rows::each, {});
  if (options.megno) visit("results/megno", result.megno, Rows::each, {});
  if (times > 0) visit("results/radial_velocity", result.radial_velocity, Rows::each, {times});
}

/// Calls `visit(name, value)` for the settings that are single numbers.
template <class OptionsType, class Visit>
void for_each_setting(OptionsType& options, const Visit& visit) {
  visit("step_factor", options.step_factor);
  visit("corrector", options.corrector);
  visit("speed_of_light", options.speed_of_light);
  visit("min_distance", options.stops.min_distance);
  visit("hill_radii", options.stops.hill_radii);
  visit("max_distance", options.stops.max_distance);
  visit("escape_distance", options.stops.escape_distance);
  visit("orbit_crossing", options.stops.orbit_crossing);
  visit("collisions", options.stops.collisions);
  visit("energy_tolerance", options.energy_tolerance);
  visit("megno", options.megno);
  visit("transits", options.transits);
}

/// Whether a system stopped before its end.
inline bool is_event(Status status) {
  return status >= Status::encounter && status <= Status::numerical_failure;
}

}  // namespace lanewise::orbits::files

// What passes between the leader of a shared run and its workers. A worker borrows some systems for a moment,
// and hands them back as far as it got, so the leader always holds a checkpoint of the whole run.
#pragma once

#include "orbits/problem.hpp"
#include "ranks/crew.hpp"
#include "ranks/message.hpp"

namespace lanewise::orbits::engine {

/// A worker's answer to the leader's first message, which is the device that one process would have used.
struct Offer {
  /// The systems that fill its lanes once, and the most that it takes.
  Index least = 0;
  Index most = 0;
  /// Empty for a CPU.
  std::string gpu{};
};

struct Lease {
  Ensemble ensemble{};
  std::vector<double> until{};
  Options options{};
  /// These two are the whole run's.
  int most_planets = 0;
  Layout layout{};
  /// Laid out as a checkpoint of these systems.
  std::vector<double> state{};
  double seconds = 0;
};

struct Return {
  std::vector<double> state{};
  /// Their systems count within the lease.
  Records records{};
};

/// Integrates leases until it is dismissed. Once cancelled, it answers them with an empty message.
void work_on_leases(const ranks::Line& line, const Execution& execution);

void append(Records& all, const Records& more);

}  // namespace lanewise::orbits::engine

namespace lanewise::ranks {

template <>
struct Members<orbits::Ensemble> {
  static auto of(auto& ensemble) {
    auto& [systems, bodies, mass, position, velocity, radius, time, body_counts, gravity] = ensemble;
    return std::tie(systems, bodies, mass, position, velocity, radius, time, body_counts, gravity);
  }
};

template <>
struct Members<orbits::Options> {
  static auto of(auto& options) {
    auto& [method, step, factor, corrector, light, stops, tolerance, megno, transits, snapshots, velocities] =
        options;
    return std::tie(method, step, factor, corrector, light, stops, tolerance, megno, transits, snapshots,
                    velocities);
  }
};

template <>
struct Members<orbits::engine::Offer> {
  static auto of(auto& offer) {
    auto& [least, most, gpu] = offer;
    return std::tie(least, most, gpu);
  }
};

template <>
struct Members<orbits::engine::Lease> {
  static auto of(auto& lease) {
    auto& [ensemble, until, options, most_planets, layout, state, seconds] = lease;
    return std::tie(ensemble, until, options, most_planets, layout, state, seconds);
  }
};

template <>
struct Members<orbits::engine::Return> {
  static auto of(auto& returned) {
    auto& [state, records] = returned;
    auto& [transits, snapshots] = records;
    auto& [system, time, position, velocity] = snapshots;
    return std::tie(state, transits, system, time, position, velocity);
  }
};

}  // namespace lanewise::ranks

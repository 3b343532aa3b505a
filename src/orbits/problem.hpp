#pragma once

#include <span>
#include <vector>

#include "orbits/job.hpp"

namespace lanewise::orbits::engine {

/// How a method is used by default, and what it resolves. Angles are those that an orbit turns in a step.
struct MethodTraits {
  /// In the period of a circular orbit as fast as the fastest pericentre passage. 0: the step adapts.
  double default_steps;
  /// The squared angles above which a result is untrusted: for a pair of planets, and about the star.
  double pair_strain;
  double star_strain;
  /// The shortest passage of two planets that is resolved, in steps.
  double shortest_passage;
  double transit_reach;
  /// A step's time, against Wisdom-Holman's.
  double cost;
};

/// A run's checked arguments, and the plan that follows from them. The plan's pointers are left to the run.
struct Problem {
  Problem(const Ensemble& systems, std::span<const double> ends, const Options& settings,
          const Observations& seen = {});

  [[nodiscard]] double until_of(Index system) const { return until[until.size() == 1 ? 0 : system]; }
  [[nodiscard]] bool is_hermite() const {
    return options.method == Method::hermite || options.method == Method::hermite_adaptive;
  }
  [[nodiscard]] bool collides() const { return options.stops.collisions && !ensemble->radius.empty(); }
  /// Roughly what one step of one system takes on one CPU core.
  [[nodiscard]] double step_seconds(int planets) const;
  /// Differs, all but surely, between problems whose runs differ.
  [[nodiscard]] std::uint64_t fingerprint() const;

  const Ensemble* ensemble;
  std::vector<double> until;
  Options options;
  MethodTraits traits;
  int most_planets = 1;
  Plan plan;
  std::vector<Sample> samples;
  /// By body and time. Body b's are those from `observed_from[b]` to `observed_from[b + 1]`.
  std::vector<ObservedTransit> observed_transits;
  std::vector<Index> observed_from;
  bool fits = false;
  /// Σ 1/σ² over the radial velocities if their offset is free, and else 0.
  double offset_weight = 0;
};

void check_observations(const Ensemble& ensemble, const Observations& observations);

/// Folds the bits of `values` into a checksum.
std::uint64_t mix(std::uint64_t sum, std::span<const double> values);

}  // namespace lanewise::orbits::engine

#pragma once

#include "lanewise/orbit_files.hpp"

namespace lanewise::orbits::files {

/// Systems as the integrators get them. A disabled one may hold anything, so a harmless one stands in for it,
/// and is given no time to move.
class Enabled {
 public:
  /// `systems` must outlive it.
  explicit Enabled(const Systems& systems);

  [[nodiscard]] const Ensemble& ensemble() const {
    return disabled_.empty() ? systems_->ensemble : stand_ins_;
  }
  [[nodiscard]] std::vector<double> until(std::span<const double> wanted) const;
  /// Without those of the stand-ins.
  [[nodiscard]] Records kept(Records records) const;
  /// With the disabled systems back in their places.
  [[nodiscard]] Outcome outcome(Result result, const Options& options) const;

 private:
  const Systems* systems_;
  std::vector<Index> disabled_;
  Ensemble stand_ins_;
};

/// Sets the states that Swarm-NG's format gives to finished and stopped systems.
void mark_stopped(Outcome& outcome);

}  // namespace lanewise::orbits::files

// Ensembles made from other ensembles, and the example.
#include "core/require.hpp"
#include "lanewise/orbit_elements.hpp"
#include "orbits/elements_rows.hpp"

namespace lanewise::orbits {

Ensemble select(const Ensemble& ensemble, std::span<const Index> indices) {
  const Index rows = ensemble.systems;
  for (const Index system : indices)
    require(system >= 0 && system < rows, "there is no system {}; expected 0 to {}", system, rows - 1);
  return {.systems = std::ssize(indices),
          .bodies = ensemble.bodies,
          .mass = take_rows(ensemble.mass, rows, indices),
          .position = take_rows(ensemble.position, rows, indices),
          .velocity = take_rows(ensemble.velocity, rows, indices),
          .radius = take_rows(ensemble.radius, rows, indices),
          .time = ensemble.time.size() == 1 ? ensemble.time : take_rows(ensemble.time, rows, indices),
          .body_counts = take_rows(ensemble.body_counts, rows, indices),
          .gravity = ensemble.gravity};
}

Ensemble ensemble_of(const Snapshots& snapshots, const Ensemble& ensemble) {
  Ensemble rows = select(ensemble, snapshots.system);
  require(snapshots.time.size() == snapshots.system.size() &&
              snapshots.position.size() == rows.position.size() &&
              snapshots.velocity.size() == rows.velocity.size(),
          "the snapshots are not those of an ensemble of {} bodies", ensemble.bodies);
  rows.position = snapshots.position;
  rows.velocity = snapshots.velocity;
  rows.time = snapshots.time;
  return rows;
}

Ensemble example_system() {
  return from_elements({.systems = 1, .bodies = 3, .mass = {1, 3e-4, 3e-4}, .gravity = gravity_au_day},
                       {{Element::period, {10, 20.8}},
                        {Element::e, {0.04, 0.06}},
                        {Element::inc, {90, 90}},
                        {Element::peri, {0, 180}},
                        {Element::mean_anomaly, {0, 40}}},
                       {.frame = Frame::jacobi, .angles = AngleUnit::degrees});
}

}  // namespace lanewise::orbits

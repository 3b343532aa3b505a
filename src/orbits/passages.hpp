// A fast passage of two planets can fall between evaluations of the force, and leave no trace in the strain
// or the energy. Looking for one at every step would slow every run, so a system is only sampled until its
// orbits cross or a pair comes near, and watched from then on.
#pragma once

#include "orbits/screen.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

/// For the lanes in `due`: makes the strain infinite at an unresolved passage, and gives the next cell to
/// look at.
template <class System>
LANEWISE_INLINE Number look_for_passages(const Plan& plan, System& bodies, Number h, Number cell,
                                         Number next_look, Flags due) {
  constexpr double watched = -1;
  constexpr double cells_between_samples = 32;
  Flags near = next_look == Number{watched};
  if (any(due && !near)) {
    Crossing crossing;
    bodies.each_in_jacobi([&](Number mu, const Motion<Number>& orbit) {
      const Flags crosses = crossing.add(mu, orbit);
      near = near || crosses;
    });
  }

  PerPlanet<Motion<Number>, typename System::Size> planets;
  bodies.each_from_star([&](int i, const Motion<Number>& planet) { planets[i] = planet; });
  const Number time = h * plan.cell_reach();
  const Number passage = h * plan.shortest_passage;
  // Whatever passes within the cell has a squared distance over speed below this, with room to spare.
  const Number notice = fma(time, time, passage * passage) * 1.5;
  Flags missed(false);
  each_pair(bodies.size, [&](int i, int j) {
    const Point d = planets[j].x - planets[i].x;
    const Point u = planets[j].v - planets[i].v;
    const Number d2 = dot(d, d);
    const Number u2 = dot(u, u);
    const Flags close = d2 < u2 * notice;
    if (any(close)) [[unlikely]] {
      const Number miss2 = d2 - closing_within(dot(d, u), u2, time);
      // A deflection of less than a few millionths of a radian does not count.
      const Number reach = (bodies.mass[i] + bodies.mass[j]) * 1e6 * reciprocal(u2);
      missed = missed || (close && miss2 < min(u2 * passage * passage, reach * reach) && reach > 0.0);
      near = near || close;
    }
  });
  bodies.strain = select(due && missed, Number{infinity}, bodies.strain);
  const Number next =
      select(missed, Number{infinity}, select(near, Number{watched}, cell + cells_between_samples));
  return select(due, next, next_look);
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

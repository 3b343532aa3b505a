// Finds the first stop in a stretch of time, by moving on no further than the soonest that one could come.
#pragma once

#include "orbits/screen.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

struct Prospect {
  /// No stop comes sooner.
  Number safe = infinity;
  Flags stopped{false};
  Number status = 0.0;
  Number first = -1.0;
  Number second = -1.0;

  LANEWISE_INLINE void stop_if(Flags now, Status reason, int inner, int outer) {
    now = now && !stopped;
    status = select(now, Number{static_cast<double>(reason)}, status);
    first = select(now, Number{static_cast<double>(inner)}, first);
    second = select(now, Number{static_cast<double>(outer)}, second);
    stopped = stopped || now;
  }

  /// A gap that opens at `rate` can close no sooner than under a constant `pull`.
  LANEWISE_INLINE void mind_gap(Number gap, Number rate, Number pull) {
    const Number root = sqrt(fma(rate, rate, (pull + pull) * gap));
    const Number time = select(rate < 0.0, (gap + gap) / (root - rate), (root + rate) / pull);
    safe = select(gap > 0.0 && time < safe, time, safe);
  }
};

/// Gaps are aimed just past their limits, so that the approach ends.
inline constexpr double overshoot = 1e-10;

/// Until it has `entered`, every integrator's state is relative to the star.
template <class System>
LANEWISE_OUTLINED Prospect prospect_of(const Plan& plan, const Pack& pack, const System& bodies,
                                       bool entered = true) {
  using Size = typename System::Size;
  Prospect prospect;
  const auto look_at_pair = [&](int inner, int outer, const Point& d, const Point& u, Number both,
                                Number tide) {
    const Number r = sqrt(dot(d, d));
    const Number pull = fma(tide, r, both / (r * r)) * 2.0;
    // Within a fifth of the pair's time scale the bound on the pull holds, and the move is accurate.
    prospect.safe = min(prospect.safe, r * 0.2 / sqrt(max(dot(u, u), pull * r * 0.5)));
    if (!plan.pair_stops) return;
    const Number limit = pack.records()[plan.layout.limit + pair_index(inner, outer)];
    prospect.stop_if(r <= limit, Status::encounter, inner, outer);
    prospect.mind_gap(fnma(limit, 1 - overshoot, r), dot(d, u) / r, pull);
  };

  PerPlanet<Motion<Number>, Size> planets;
  PerPlanet<Number, Size> tides;
  bodies.each_from_star([&](int i, const Motion<Number>& from_star) {
    const Motion<Number>& planet = entered ? from_star : bodies.state[i];
    const Number r2 = dot(planet.x, planet.x);
    planets[i] = planet;
    tides[i] = bodies.star * 2.0 / (r2 * sqrt(r2));
    look_at_pair(-1, i, planet.x, planet.v, bodies.star + bodies.mass[i], 0.0);
  });
  each_pair(bodies.size, [&](int i, int j) {
    look_at_pair(i, j, planets[j].x - planets[i].x, planets[j].v - planets[i].v,
                 bodies.mass[i] + bodies.mass[j], max(tides[i], tides[j]));
  });

  Crossing crossing;
  JacobiOrigin origin(bodies.star);
  each_planet(bodies.size, [&](int i) {
    const Motion<Number> orbit = origin.add(bodies.mass[i], planets[i]);
    const Number mu = origin.mu();
    const Number r = sqrt(dot(planets[i].x, planets[i].x));
    const Number outwards = dot(planets[i].x, planets[i].v) / r;
    const Number speed2 = dot(planets[i].v, planets[i].v);
    const Flags escapes = r >= plan.escape_distance && dot(orbit.x, orbit.v) > 0.0 &&
                          dot(orbit.v, orbit.v) * sqrt(dot(orbit.x, orbit.x)) >= mu + mu;
    prospect.stop_if(r >= plan.max_distance || escapes, Status::ejection, -1, i);
    prospect.mind_gap((plan.max_distance * (1 + overshoot)) - r, -outwards, speed2 * 2.0 / r);
    prospect.mind_gap((plan.escape_distance * (1 + overshoot)) - r, -outwards, speed2 * 2.0 / r);
    if (plan.orbit_crossing) prospect.stop_if(crossing.add(mu, orbit), Status::orbit_crossing, i - 1, i);
  });
  return prospect;
}

/// Moves the `open` lanes' true states on by up to `duration`, and calls found(lane, time, prospect) at a
/// stop.
template <class System, class Found>
LANEWISE_INLINE void seek_stop(const Plan& plan, const Pack& pack, System& bodies, Number duration,
                               Flags open, const Found& found) {
  // Each move closes a share of the distance, so only a collision of points can use these up.
  constexpr int most_moves = 2000;
  Number time = 0.0;
  for (int moves = 0; moves < most_moves; ++moves) {
    const Prospect prospect = prospect_of(plan, pack, bodies);
    each_lane(open && prospect.stopped, [&](int lane) { found(lane, in_lane(time, lane), prospect); });
    const Number left = duration - time;
    open = open && !prospect.stopped && left > 0.0 && prospect.safe > 0.0;
    if (!any(open)) return;
    bodies.move(plan, select(open, min(prospect.safe, left), Number{0.0}));
    time = select(prospect.safe < left, time + prospect.safe, duration);
  }
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

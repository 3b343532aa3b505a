// The test, at every step, of whether a stop may lie within `time` of the state. It errs only towards an
// alarm.
#pragma once

#include "orbits/bodies.hpp"
#include "orbits/pack.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

/// Finds the first planet whose pericentre lies inside the apocentre of the one before.
class Crossing {
 public:
  /// Call it for each planet, outwards.
  LANEWISE_INLINE Flags add(Number mu, const Motion<Number>& planet) {
    const Number r2 = dot(planet.x, planet.x);
    const Number radial = dot(planet.x, planet.v);
    const Number inverse_mu = reciprocal(mu);
    const Number speed2 = dot(planet.v, planet.v) * inverse_mu;
    const Number latus = fnma(radial * inverse_mu, radial, r2 * speed2);
    const Number e2 = max(fma(latus, fnma(inverse_sqrt(r2), 2.0, speed2), 1.0), Number{1e-30});
    const Number e = e2 * inverse_sqrt(e2);
    const Flags crosses = latus_ * (1.0 + e) > latus * (1.0 - e_);
    latus_ = latus;
    e_ = e;
    return crosses;
  }

 private:
  Number latus_ = -1.0;
  Number e_ = 0.0;
};

/// The distances from the origin that a body on a conic can have within `time`.
struct Shell {
  Number r;
  Number inverse_r;
  Number spread;

  LANEWISE_INLINE Shell(Number mu, const Motion<Number>& body, Number time) {
    const Number r2 = dot(body.x, body.x);
    inverse_r = rough_inverse_sqrt(r2);
    r = r2 * inverse_r;
    // |r̈| is at most max(v², μ/r)/r. It is counted twice, for its growth as r shrinks.
    const Number drift = fma(time, rough_max(dot(body.v, body.v), mu * inverse_r), abs(dot(body.x, body.v)));
    spread = fma(drift, time * inverse_r, r * 2e-4);
  }

  /// Past this the bounds no longer hold.
  [[nodiscard]] LANEWISE_INLINE Flags plunges() const { return spread > r * 0.3; }
};

/// The most that a pair on straight paths takes off its squared distance within `time`, ahead or back.
LANEWISE_INLINE Number closing_within(Number d_dot_u, Number u2, Number time) {
  const Number closing = abs(d_dot_u);
  const Number nearest = select(closing < u2 * time, closing * reciprocal(u2), time);
  return nearest * fnma(u2, nearest, closing + closing);
}

template <class Size>
class Screen {
 public:
  LANEWISE_INLINE Screen(const Plan& plan, const Pack& pack, const Size& size)
      : star_reach_(pack.tracked(&Track::star_reach)) {
    each_planet(size, [&](int i) {
      reach_[i] = plan.pair_stops ? pack.records()[plan.layout.reach + i] : Number{0.0};
    });
  }

  template <class System>
  LANEWISE_INLINE Flags alarm(const Plan& plan, const System& bodies, Number time, Flags live) const {
    Flags alarm(false);
    if (plan.distance_stops()) {
      const Flags suspect = live && shells_meet(plan, bodies, time);
      if (any(suspect)) alarm = suspect && paths_meet(plan, bodies, time);
    }
    if (plan.orbit_crossing) {
      Crossing crossing;
      bodies.each_in_jacobi([&](Number mu, const Motion<Number>& orbit) {
        const Flags crosses = crossing.add(mu, orbit);
        alarm = alarm || crosses;
      });
    }
    return alarm;
  }

 private:
  /// Planets in shells that are apart cannot meet, which settles most steps with no pair loop.
  template <class System>
  LANEWISE_INLINE Flags shells_meet(const Plan& plan, const System& bodies, Number time) const {
    Flags meet(false);
    Number inside = star_reach_;
    Number wobble = 0.0;
    each_planet(bodies.size, [&](int i) {
      const Shell shell(bodies.star, value_of(bodies.state[i]), time);
      const Number margin = shell.spread + reach_[i] + wobble;
      meet = meet || shell.plunges() || shell.r - margin < inside;
      inside = shell.r + margin;
      wobble = fma(bodies.share(i), inside, wobble);
    });
    return meet ||
           inside > (plan.max_distance < plan.escape_distance ? plan.max_distance : plan.escape_distance);
  }

  template <class System>
  LANEWISE_INLINE Flags paths_meet(const Plan& plan, const System& bodies, Number time) const {
    Flags meet(false);
    PerPlanet<Motion<Number>, Size> planets;
    // The share of a pair's squared distance that the star's tide, or an adaptive step's own pull, can take.
    PerPlanet<Number, Size> tides;
    JacobiOrigin origin(bodies.star);
    bodies.each_from_star([&](int i, const Motion<Number>& planet) {
      const Number mu = bodies.star + bodies.mass[i];
      const Shell shell(mu, planet, time);
      const Number farthest = shell.r + shell.spread;
      meet = meet || farthest > plan.max_distance;
      if (plan.escape_distance < infinity) {
        const Motion<Number> orbit = origin.add(bodies.mass[i], planet);
        const Number speed2 = dot(orbit.v, orbit.v);
        const Number depth = origin.mu() * rough_inverse_sqrt(dot(orbit.x, orbit.x));
        meet = meet || (farthest > plan.escape_distance && speed2 > depth * 1.9 &&
                        fma(speed2, time, dot(orbit.x, orbit.v)) > 0.0);
      }
      if (plan.pair_stops) meet = meet || shell.plunges() || shell.r - shell.spread < star_reach_ + reach_[i];
      const Number angle = time * shell.inverse_r;
      tides[i] = fma(angle * angle, mu * shell.inverse_r * 3.0, 4 * plan.step_factor * plan.step_factor);
      planets[i] = planet;
    });
    if (!plan.pair_stops) return meet;

    each_pair(bodies.size, [&](int i, int j) {
      const Point d = planets[j].x - planets[i].x;
      const Point u = planets[j].v - planets[i].v;
      const Number reach = reach_[i] + reach_[j];
      const Number d2 = dot(d, d);
      const Number room = fnma(reach, reach, fnma(rough_max(tides[i], tides[j]), d2, d2));
      const Number closing = abs(dot(d, u));
      if (any(room < closing * (time + time))) [[unlikely]] {
        meet = meet || room < closing_within(closing, dot(u, u), time);
      }
    });
    return meet;
  }

  Number star_reach_;
  PerPlanet<Number, Size> reach_;
};

}  // namespace lanewise::LANEWISE_TARGET::orbit

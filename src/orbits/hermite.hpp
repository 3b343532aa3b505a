// The fourth-order Hermite scheme, relative to the star: predict, then evaluate and correct twice. The
// position corrector has Kokubo and Makino's (2004) weight of 7/6, which keeps pericentres from drifting.
#pragma once

#include "orbits/bodies.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class Real, class Size>
class Hermite : public Bodies<Real, Size> {
  using Base = Bodies<Real, Size>;

 public:
  using Base::Base;
  using Base::mass;
  using Base::memory;
  using Base::size;
  using Base::star;
  using Base::state;
  using Base::strain;

  static constexpr bool adapts = true;

  [[nodiscard]] LANEWISE_INLINE static bool keeps_memory(const Plan& /*plan*/) { return true; }
  [[nodiscard]] LANEWISE_INLINE Number share(int /*i*/) const { return 0.0; }

  LANEWISE_INLINE void prepare() {}
  LANEWISE_INLINE void enter(const Plan& plan, Number /*h*/) { evaluate_apart(plan); }
  LANEWISE_INLINE void leave(const Plan& /*plan*/, Number /*h*/, bool /*corrected*/) {}

  LANEWISE_OUTLINED void move(const Plan& plan, Number time) {
    evaluate_apart(plan);
    step(plan, time);
  }

  LANEWISE_INLINE void step(const Plan& plan, Number h) {
    const Number h2 = h * h;
    const Number h3 = h2 * h;
    // All of the corrector that is known before the new acceleration and jerk are.
    PerPlanet<Motion<Real>, Size> known;
    each_planet(size, [&](int i) {
      const auto [x, v] = state[i];
      const auto [a, jerk] = memory[i];
      known[i] = {x + plus(plus(scaled(h3 * (7.0 / 120), jerk), h2 * (11.0 / 30), a), h, v),
                  plus(plus(v, h2 * (1.0 / 12), jerk), h * 0.5, a)};
      state[i] = {plus(plus(known[i].x, h3 * (13.0 / 120), jerk), h2 * (2.0 / 15), a),
                  plus(plus(known[i].v, h2 * (5.0 / 12), jerk), h * 0.5, a)};
    });
    each_in<Rolled>(0, 2, [&](int /*pass*/) {
      if constexpr (Size::is_fixed || on_gpu) {
        evaluate(plan);
      } else {
        evaluate_apart(plan);
      }
      each_planet(size, [&](int i) {
        const auto [a, jerk] = memory[i];
        state[i] = {plus(minus(known[i].x, h3 * (1.0 / 40), jerk), h2 * (2.0 / 15), a),
                    plus(minus(known[i].v, h2 * (1.0 / 12), jerk), h * 0.5, a)};
      });
    });
  }

  /// The shortest time in which a pair passes or falls: (u²/r² + G·m/r³)^−½.
  [[nodiscard]] LANEWISE_INLINE Number time_scale() const {
    Number most = 0.0;
    const auto add = [&](const Point& d, const Point& u, Number both) {
      const Number y = rough_inverse_sqrt(dot(d, d));
      most = max(most, select(both > 0.0, fma(both, y, dot(u, u)) * (y * y), Number{0.0}));
    };
    each_planet(size, [&](int i) { add(value_of(state[i].x), value_of(state[i].v), star + mass[i]); });
    each_pair(size, [&](int i, int j) {
      add(value_of(state[j].x) - value_of(state[i].x), value_of(state[j].v) - value_of(state[i].v),
          mass[i] + mass[j]);
    });
    return inverse_sqrt(most);
  }

  template <class Body>
  LANEWISE_INLINE void each_from_star(const Body& body) const {
    each_planet(size, [&](int i) { body(i, Motion<Number>{value_of(state[i].x), value_of(state[i].v)}); });
  }

  template <class Body>
  LANEWISE_INLINE void each_in_jacobi(const Body& body) const {
    JacobiOrigin origin(star);
    each_planet(size, [&](int i) {
      const Motion<Number> orbit = origin.add(mass[i], value_of(state[i]));
      body(origin.mu(), orbit);
    });
  }

 private:
  /// A unit mass at d, moving at u, pulls with a = cube·d and jerk = cube·(u − rate·d).
  struct Pull {
    Real cube;
    Real rate;
  };

  /// `relativity` is the length in the extra factor 1 + length/r.
  LANEWISE_INLINE static Pull pull_of(const Motion<Real>& other, bool relativistic = false,
                                      Number relativity = 0.0) {
    const Real y = inverse_sqrt(dot(other.x, other.x));
    const Real square = y * y;
    const Real approach = dot(other.x, other.v) * square;
    if (!relativistic) return {square * y, Number{3.0} * approach};
    const Real factor = fma(relativity, y, Number{1.0});
    return {square * y * factor, approach * (Number{4.0} - reciprocal(factor))};
  }

  /// sum + strength·(d, u − rate·d)
  LANEWISE_INLINE static Motion<Real> pulled(const Motion<Real>& sum, const Real& strength, const Real& rate,
                                             const Motion<Real>& other) {
    return {plus(sum.x, strength, other.x), plus(sum.v, strength, minus(other.v, rate, other.x))};
  }
  LANEWISE_INLINE static Motion<Real> pushed(const Motion<Real>& sum, const Real& strength, const Real& rate,
                                             const Motion<Real>& other) {
    return {minus(sum.x, strength, other.x), minus(sum.v, strength, minus(other.v, rate, other.x))};
  }

  LANEWISE_OUTLINED void evaluate_apart(const Plan& plan) { evaluate(plan); }

  /// The star's recoil and the planets' pulls are summed before the star's own, which keeps their low bits.
  LANEWISE_INLINE void evaluate(const Plan& plan) {
    PerPlanet<Pull, Size> by_star;
    Motion<Real> recoil{zero_vector<Real>(), zero_vector<Real>()};
    each_planet(size, [&](int i) {
      by_star[i] = pull_of(state[i], !Size::is_fixed && plan.relativity != 0, star * plan.relativity);
      recoil = pushed(recoil, mass[i] * by_star[i].cube, by_star[i].rate, state[i]);
    });
    sum_pairs(size, recoil, memory, strain,
              [&](int i, int j, Motion<Real>& inner, Motion<Real>& outer, Number& most) {
                const Motion<Real> apart{state[j].x - state[i].x, state[j].v - state[i].v};
                const Pull pull = pull_of(apart);
                const Real by_outer = mass[j] * pull.cube;
                const Real by_inner = mass[i] * pull.cube;
                inner = pulled(inner, by_outer, pull.rate, apart);
                outer = pushed(outer, by_inner, pull.rate, apart);
                most = rough_max(most, rough_max(value_of(by_outer), value_of(by_inner)));
              });
    Number most = 0.0;
    each_planet(size, [&](int i) {
      const Real strength = star * by_star[i].cube;
      memory[i] = pushed(memory[i], strength, by_star[i].rate, state[i]);
      most = rough_max(most, value_of(strength));
    });
    strain = rough_max(strain, most * plan.star_weight);
  }
};

}  // namespace lanewise::LANEWISE_TARGET::orbit

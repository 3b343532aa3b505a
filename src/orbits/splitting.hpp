// Wisdom and Holman's splitting in Jacobi coordinates: each planet drifts on a conic about all the mass
// inside it, and is kicked by the rest of the force. Wisdom-Holman, its correctors and SABA are `Scheme`s of
// the two.
#pragma once

#include "orbits/bodies.hpp"
#include "orbits/kepler.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class Real, class Size>
class Splitting : public Bodies<Real, Size> {
  using Base = Bodies<Real, Size>;

 public:
  using Base::Base;
  using Base::mass;
  using Base::memory;
  using Base::size;
  using Base::star;
  using Base::state;
  using Base::strain;

  static constexpr bool adapts = false;

  [[nodiscard]] LANEWISE_INLINE static bool keeps_memory(const Plan& plan) {
    return Size::is_fixed ? Size::is_staged : plan.compensated;
  }
  /// How far a planet's position moves the origin of those outside it.
  [[nodiscard]] LANEWISE_INLINE Number share(int i) const { return share_[i]; }

  LANEWISE_INLINE void prepare() {
    Number inside = star;
    each_planet(size, [&](int i) {
      inverse_inside_[i] = reciprocal(inside);
      inside += mass[i];
      mu_[i] = inside;
      share_[i] = mass[i] * reciprocal(inside);
    });
  }

  LANEWISE_INLINE void enter(const Plan& plan, Number h) {
    Motion<Real> centre{zero_vector<Real>(), zero_vector<Real>()};
    each_planet(size, [&](int i) {
      state[i] = {state[i].x - centre.x, state[i].v - centre.v};
      centre = {plus(centre.x, share_[i], state[i].x), plus(centre.v, share_[i], state[i].v)};
      memory[i] = {zero_vector<Real>(), zero_vector<Real>()};
    });
    follow(plan, plan.schemes.enter, h, true, false);
  }

  LANEWISE_INLINE void step(const Plan& plan, Number h) {
    if constexpr (!Size::is_staged) {
      kick(plan, h, false);
      drift(h, false);
    } else if constexpr (on_gpu || Size::is_fixed) {
      run_scheme(plan, plan.schemes.step, h, false, keeps_memory(plan));
    } else {
      follow(plan, plan.schemes.step, h, false, plan.compensated);
    }
  }

  LANEWISE_INLINE void leave(const Plan& plan, Number h, bool corrected) {
    follow(plan, corrected ? plan.schemes.leave : plan.schemes.bare_leave, h, true, false);
  }

  LANEWISE_INLINE void move(const Plan& plan, Number time) {
    follow(plan, plan.schemes.move, time, true, false);
  }

  template <class Body>
  LANEWISE_INLINE void each_from_star(const Body& body) const {
    Motion<Number> centre{zero_vector<Number>(), zero_vector<Number>()};
    each_planet(size, [&](int i) {
      const Point x = value_of(state[i].x);
      const Point v = value_of(state[i].v);
      body(i, i == 0 ? Motion<Number>{x, v} : Motion<Number>{x + centre.x, v + centre.v});
      centre = {plus(centre.x, share_[i], x), plus(centre.v, share_[i], v)};
    });
  }

  template <class Body>
  LANEWISE_INLINE void each_in_jacobi(const Body& body) const {
    each_planet(size, [&](int i) { body(mu_[i], value_of(state[i])); });
  }

 private:
  /// Planets whose Kepler equations are solved side by side, to hide the latency of each.
  static constexpr int group_on_gpu = Size::is_fixed ? 2 : 1;
  static constexpr int group = on_gpu ? group_on_gpu : most_unrolled;

  LANEWISE_OUTLINED void follow(const Plan& plan, const Scheme& scheme, Number h, bool drifts_first,
                                bool compensated) {
    run_scheme(plan, scheme, h, drifts_first, compensated);
  }

  LANEWISE_INLINE void run_scheme(const Plan& plan, const Scheme& scheme, Number h, bool drifts_first,
                                  bool compensated) {
    each_in<Rolled>(drifts_first ? -1 : 0, scheme.kicks, [&](int stage) {
      if (stage < 0) {
        each_planet(size, [&](int i) { inverse_r_[i] = inverse_sqrt(dot(state[i].x, state[i].x)); });
      } else {
        kick(plan, h * scheme.kick[stage], compensated);
      }
      drift(h * (stage < 0 ? scheme.first_drift : scheme.drift[stage]), compensated);
    });
  }

  /// It leaves each planet's 1/r for the drift that follows.
  LANEWISE_INLINE void kick(const Plan& plan, Number time, bool compensated) {
    PerPlanet<Vector<Real>, Size> from_star;
    Vector<Real> centre = zero_vector<Real>();
    each_planet(size, [&](int i) {
      from_star[i] = i == 0 ? state[i].x : state[i].x + centre;
      centre = plus(centre, share_[i], state[i].x);
      inverse_r_[i] = inverse_sqrt(dot(state[i].x, state[i].x));
    });

    PerPlanet<Vector<Real>, Size> pulls;
    sum_pairs(size, zero_vector<Real>(), pulls, strain,
              [&](int i, int j, Vector<Real>& inner, Vector<Real>& outer, Number& most) {
                const Vector<Real> d = from_star[j] - from_star[i];
                const Real y = inverse_sqrt(dot(d, d));
                const Real cube = (y * y) * y;
                const Real by_outer = mass[j] * cube;
                const Real by_inner = mass[i] * cube;
                inner = plus(inner, by_outer, d);
                outer = minus(outer, by_inner, d);
                most = rough_max(most, rough_max(value_of(by_outer), value_of(by_inner)));
              });

    // The bodies inside a planet recoil from the force on it and on those outside.
    const bool relativistic = !Size::is_fixed && plan.relativity != 0;
    Vector<Real> force = zero_vector<Real>();
    each_planet(size, [&](int from_outside) {
      const int i = size.count - 1 - from_outside;
      Vector<Real> a = pulls[i];
      // The first planet's drift holds all of the star's Newtonian pull.
      if (i > 0 || relativistic) {
        const Real y = inverse_sqrt(dot(from_star[i], from_star[i]));
        const Real by_star = (y * y) * (star * y);
        if (relativistic) a = minus(a, by_star * (star * plan.relativity * y), from_star[i]);
        if (i > 0) {
          a = minus(a, by_star, from_star[i]);
          strain = rough_max(strain, value_of(by_star) * plan.star_weight);
        }
      }
      // Its drift is exact, but the others' tide on it still needs its pericentre passage sampled.
      if (i == 0 && size.count > 1) {
        const Number y = value_of(inverse_r_[0]);
        strain = rough_max(strain, (y * y) * (y * (star * (plan.star_weight * 0.25))));
      }
      force = plus(force, mass[i], a);
      if (i > 0) a = plus(a, (inverse_r_[i] * inverse_r_[i]) * (mu_[i] * inverse_r_[i]), state[i].x);
      a = plus(a, inverse_inside_[i], force);
      if (compensated) {
        memory[i].v = add_compensated(state[i].v, plus(memory[i].v, time, a));
      } else {
        state[i].v = plus(state[i].v, time, a);
      }
    });
  }

  LANEWISE_INLINE void drift(Number time, bool compensated) {
    each_in<Size>(0, ceil_div(size.count, group), [&](int index) {
      const int first = index * group;
      if constexpr (group == 1) {
        drift_group<Fixed<1>>(first, 1, time, compensated);
      } else {
        drift_group<Size>(first, size.count - first < group ? size.count - first : group, time, compensated);
      }
    });
  }

  template <class Loop>
  LANEWISE_INLINE void drift_group(int first, int count, Number time, bool compensated) {
    std::array<Conic<Real>, group> conics;
    std::array<Anomaly, group> anomalies;
    std::array<Flags, group> open;
    const auto each = [&](const auto& body) {
      each_in<Loop>(0, Loop::is_fixed ? group : count, [&](int k) {
        if (k < count) body(k, first + k);
      });
    };
    each([&](int k, int i) {
      conics[k] = conic_of(mu_[i], state[i].x, state[i].v, inverse_r_[i]);
      anomalies[k].x = first_anomaly(value_of(conics[k]), value_of(inverse_r_[i]), time);
    });
    Flags any_open(false);
    each([&](int k, int /*i*/) {
      const Trial trial = improve_anomaly(value_of(conics[k]), time, anomalies[k].x);
      keep(anomalies[k], trial.anomaly);
      open[k] = trial.open;
      any_open = any_open || trial.open;
    });
    if (any(any_open)) [[unlikely]] {
      each([&](int k, int i) {
        if (!any(open[k])) return;
        const Anomaly settled = settle_anomaly(value_of(conics[k]), mu_[i], time, anomalies[k].x, open[k]);
        keep(anomalies[k], choose(open[k], settled, kept(anomalies[k])));
      });
    }
    each([&](int k, int i) {
      const Lagrange<Real> map = lagrange_of(conics[k], mu_[i], inverse_r_[i], anomalies[k]);
      const Motion<Real> old = state[i];
      const Motion<Real> base = compensated ? memory[i] : old;
      const Motion<Real> next{plus(plus(base.x, map.f, old.x), map.g, old.v),
                              plus(plus(base.v, map.g_dot, old.v), map.f_dot, old.x)};
      if (compensated) {
        memory[i] = {add_compensated(state[i].x, next.x), add_compensated(state[i].v, next.v)};
      } else {
        state[i] = next;
      }
    });
  }

  /// Without the parts that only `Dual` needs, so that they are never computed.
  LANEWISE_INLINE static Anomaly kept(const Anomaly& at) {
    return is_dual<Real> ? at : Anomaly{at.x, at.g1, at.g2, at.lag, 0.0, 0.0, 0.0};
  }
  LANEWISE_INLINE static void keep(Anomaly& to, const Anomaly& from) {
    if constexpr (is_dual<Real>) {
      to = from;
    } else {
      to.x = from.x;
      to.g1 = from.g1;
      to.g2 = from.g2;
      to.lag = from.lag;
    }
  }

  PerPlanet<Number, Size> mu_;
  PerPlanet<Number, Size> share_;
  PerPlanet<Number, Size> inverse_inside_;
  PerPlanet<Real, Size> inverse_r_;
};

}  // namespace lanewise::LANEWISE_TARGET::orbit

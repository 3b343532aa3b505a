#pragma once

#include "orbits/sizes.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class Real>
struct Motion {
  Vector<Real> x;
  Vector<Real> v;
};

/// What both families of integrators hold. Each also has:
///
///   prepare()                 once the masses are loaded
///   enter(plan, h)            from the true state at time 0, relative to the star, to the first cell's
///   step(plan, h)
///   leave(plan, h, corrected) from a cell's state to the true one at `exit_time`
///   move(plan, time)          from one true state to another
///   each_from_star(body)      body(i, Motion<Number>), outwards
template <class RealType, class SizeType>
struct Bodies {
  using Real = RealType;
  using Size = SizeType;

  Size size;
  Number star{0.0};
  Number strain{0.0};
  PerPlanet<Number, Size> mass;
  PerPlanet<Motion<Real>, Size> state;
  /// Hermite's acceleration and jerk, or what rounding has left out of a splitting's state.
  PerPlanet<Motion<Real>, Size> memory;

  LANEWISE_INLINE explicit Bodies(int planets) : size(planets) {}
};

/// Runs `body` out of line where the state is in memory, so that each loop is compiled once.
template <class Body>
LANEWISE_OUTLINED void outlined(const Body& body) {
  body();
}

/// The planets' pulls on one another: `add(inner, outer, sums, strain)` for each pair, from sums of `start`.
template <class Size, class Sum, class Add>
LANEWISE_INLINE void sum_pairs(const Size& size, const Sum& start, PerPlanet<Sum, Size>& sums, Number& strain,
                               const Add& add) {
  if (size.count == 1) sums[0] = start;
  with_unrolled_pairs(size, [&]<class Known>(const Known& known) {
    const auto sum = [&] {
      Number most = strain;
      if constexpr (Known::is_fixed) {
        PerPlanet<Sum, Known> local;
        each_planet(known, [&](int i) { local[i] = start; });
        each_pair(known, [&](int i, int j) { add(i, j, local[i], local[j], most); });
        each_planet(known, [&](int i) { sums[i] = local[i]; });
      } else {
        each_planet(known, [&](int i) { sums[i] = start; });
        each_planet(known, [&](int i) {
          Sum inner = sums[i];
          each_in<Known>(i + 1, known.count, [&](int j) { add(i, j, inner, sums[j], most); });
          sums[i] = inner;
        });
      }
      strain = most;
    };
    if constexpr (Size::is_fixed || on_gpu) {
      sum();
    } else {
      outlined(sum);
    }
  });
}

/// Turns motions relative to the star into Jacobi's, which hold for planets round a binary too.
class JacobiOrigin {
 public:
  LANEWISE_INLINE explicit JacobiOrigin(Number star) : mu_(star) {}

  /// Call it for each planet, outwards.
  LANEWISE_INLINE Motion<Number> add(Number mass, const Motion<Number>& planet) {
    const Motion<Number> orbit{planet.x - centre_.x, planet.v - centre_.v};
    mu_ += mass;
    const Number share = mass * reciprocal(mu_);
    centre_.x = plus(centre_.x, share, orbit.x);
    centre_.v = plus(centre_.v, share, orbit.v);
    return orbit;
  }

  /// Of the last planet's orbit.
  [[nodiscard]] LANEWISE_INLINE Number mu() const { return mu_; }

 private:
  Number mu_;
  Motion<Number> centre_{zero_vector<Number>(), zero_vector<Number>()};
};

}  // namespace lanewise::LANEWISE_TARGET::orbit

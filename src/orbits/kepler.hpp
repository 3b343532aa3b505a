// Two-body motion along any conic, in the universal anomaly X. With Gₖ = Xᵏ·cₖ(βX²), where cₖ are Stumpff's
// functions, the time of flight is r₀X + ηG₂ + ζG₃ and its derivative is the distance r₀ + ηG₁ + ζG₂.
#pragma once

#include <numbers>

#include "orbits/sizes.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class Real>
struct Conic {
  Real r0;
  Real eta;   ///< x·v
  Real beta;  ///< 2μ/r₀ − v²
  Real zeta;  ///< μ − βr₀
};

struct Anomaly {
  Number x;
  Number g1;
  Number g2;
  /// Lagrange's g.
  Number lag;
  /// Only the variational equations need these.
  Number g3;
  Number g4;
  Number g5;
};

/// The largest |βX²| for which the series below are good to rounding: a seventh of an orbit.
inline constexpr double series_limit = 0.8;

template <class Real>
LANEWISE_INLINE Conic<Real> conic_of(Number mu, const Vector<Real>& x, const Vector<Real>& v,
                                     const Real& inverse_r) {
  const Real r0 = dot(x, x) * inverse_r;
  const Real speed2 = dot(v, v);
  const Real beta = ((mu + mu) * inverse_r) - speed2;
  return {r0, dot(x, v), beta, mu - (beta * r0)};
}

/// The time of flight's series, reversed to fifth order.
LANEWISE_INLINE Number first_anomaly(const Conic<Number>& conic, Number inverse_r, Number time) {
  const Number s = time * inverse_r;
  const Number s2 = s * s;
  const Number z = conic.beta * s2;
  const Number a = conic.eta * (s * inverse_r) * fnma(z, 1.0 / 24, 0.5);
  const Number b = conic.zeta * (s2 * inverse_r) * fnma(z, 1.0 / 120, 1.0 / 6);
  const Number square = fma(a, fma(a, 14.0, -5.0), fnma(b, 21.0, 2.0));
  return s * fma(a, fma(a, square, fma(b, 5.0, -1.0)), fma(b, fma(b, 3.0, -1.0), 1.0));
}

/// cₖ(z) = Σ (−z)ⁿ/(k + 2n)!, in pairs of terms to shorten the chain.
template <int k>
LANEWISE_INLINE Number stumpff_series(Number z) {
  constexpr auto term = [](int n) {
    double factorial = 1;
    for (int i = 2; i <= k + (2 * n); ++i) factorial *= i;
    return 1 / factorial;
  };
  constexpr double t0 = term(0);
  constexpr double t1 = term(1);
  constexpr double t2 = term(2);
  constexpr double t3 = term(3);
  constexpr double t4 = term(4);
  constexpr double t5 = term(5);
  constexpr double t6 = term(6);
  const Number z2 = z * z;
  return fma(z2, fma(z2, fma(z2, t6, fnma(z, t5, t4)), fnma(z, t3, t2)), fnma(z, t1, t0));
}

LANEWISE_INLINE Anomaly anomaly_from(Number x, Number z, Number c4, Number c5, Number beta) {
  const Number x2 = x * x;
  const Number g3 = (x2 * x) * fnma(z, c5, 1.0 / 6);
  return {x, fnma(beta, g3, x), x2 * fnma(z, c4, 0.5), 0.0, g3, (x2 * x2) * c4, (x2 * x2) * x * c5};
}

struct Trial {
  Anomaly anomaly;
  /// It started too far from the root to be exact.
  Flags open;
  /// The series do not reach it.
  Flags wild;
};

/// Evaluates the Gₖ once, at `x`, and moves them to the root by a fourth-order step. A NaN is never open.
LANEWISE_INLINE Trial improve_anomaly(const Conic<Number>& conic, Number time, Number x) {
  const Number z = conic.beta * (x * x);
  const Anomaly at = anomaly_from(x, z, stumpff_series<4>(z), stumpff_series<5>(z), conic.beta);
  const Number g0 = fnma(conic.beta, at.g2, 1.0);
  const Number beta_g1 = conic.beta * at.g1;
  const Number shortfall = fnma(conic.zeta, at.g3, fnma(conic.eta, at.g2, fnma(conic.r0, x, time)));
  const Number inverse_r = reciprocal(fma(conic.eta, at.g1, fma(conic.zeta, at.g2, conic.r0)));
  const Number newton = shortfall * inverse_r;
  const Number bend = fma(conic.zeta, at.g1, conic.eta * g0) * inverse_r;
  const Number twist = fnma(conic.eta, beta_g1, conic.zeta * g0) * (inverse_r * (1.0 / 3));
  const Number d = fnma(newton * newton * 0.5, fma(newton, fnma(bend, bend, twist), bend), newton);

  const Number d2 = d * d * 0.5;
  const Number d1 = fnma(conic.beta * (1.0 / 3) * d, d2, d);
  const Number g1 = at.g1 + fnma(beta_g1, d2, g0 * d1);
  const Number g2 = at.g2 + fma(g0, d2, at.g1 * d1);
  const Flags wild = abs(z) > series_limit;
  return {{x + d, g1, g2, fma(conic.r0, g1, conic.eta * g2), fma(at.g1, d2, fma(at.g2, d, at.g3)),
           fma(at.g3, d, at.g4), fma(at.g4, d, at.g5)},
          rough_max(abs(newton), abs(d)) > abs(x) * 1e-4 || wild,
          wild};
}

/// The Gₖ at any X: the series at X/2ⁿ, and n doublings.
LANEWISE_INLINE Anomaly anomaly_at(Number x, Number beta) {
  const Number whole = beta * (x * x);
  Number z = select(abs(whole) < 1e30, whole, Number{infinity} - infinity);
  while (any(abs(z) > series_limit)) z = select(abs(z) > series_limit, z * 0.25, z);
  Number c4 = stumpff_series<4>(z);
  Number c5 = stumpff_series<5>(z);
  for (Flags open = abs(z) < abs(whole); any(open); open = abs(z) < abs(whole)) {
    const Number c3 = fnma(z, c5, 1.0 / 6);
    c5 = select(open, fma(c3, fnma(z, c4, 0.5), c4 + c5) * 0.0625, c5);
    c4 = select(open, c3 * fnma(z, c3, 2.0) * 0.125, c4);
    z = select(open, z * 4.0, z);
  }
  return anomaly_from(x, z, c4, c5, beta);
}

/// Newton's method in a bracket, which cannot fail since the time of flight only rises with X.
LANEWISE_INLINE Anomaly bracketed_anomaly(const Conic<Number>& conic, Number mu, Number time, Flags open) {
  const Flags bound = conic.beta > 0.0;
  const Number turn = select(bound, 2 * std::numbers::pi / sqrt(conic.beta), Number{infinity});
  const Number period = turn * mu / conic.beta;
  const Number turns = select(bound, round_even(time / period), Number{0.0});
  const Flags wraps = turns != Number{0.0};
  const Number rest = select(wraps, fnma(turns, period, time), time);
  // Going back is going forward with the velocity reversed.
  const Number sign = copysign(Number{1.0}, rest);
  const Number eta = conic.eta * sign;

  Number low = 0.0;
  Number high = turn;
  // On a hyperbola the time grows exponentially, so the search starts low and doubles.
  Number x = select(open, min(abs(rest) / conic.r0, 3.0 / sqrt(abs(conic.beta))), Number{0.0});
  Number last_change = infinity;
  for (int iteration = 0; iteration < 400 && any(open); ++iteration) {
    const Anomaly at = anomaly_at(x, conic.beta);
    const Number excess = fma(conic.zeta, at.g3, fma(eta, at.g2, fma(conic.r0, x, -abs(rest))));
    const Number newton = x - (excess / fma(eta, at.g1, fma(conic.zeta, at.g2, conic.r0)));
    low = select(excess < 0.0, x, low);
    high = select(excess < 0.0, high, x);
    const Flags useful = newton >= low && newton <= high && abs(newton - x) < last_change * 0.5;
    const Number next = select(useful, newton, select(high < infinity, (low + high) * 0.5, x + x));
    last_change = abs(next - x);
    x = select(open, next, x);
    // The step just taken has squared an error that was this small.
    open = open && last_change > x * select(useful, Number{1e-13}, Number{2e-16});
  }

  Anomaly at = anomaly_at(select(open, Number{infinity}, x * sign), conic.beta);
  at.lag = fnma(mu, at.g3, rest);
  const Number skipped = select(wraps, turns * turn, Number{0.0});
  at.x += skipped;
  at.g3 = select(wraps, at.g3 + (skipped / conic.beta), at.g3);
  at.g4 = select(wraps, ((at.x * at.x * 0.5) - at.g2) / conic.beta, at.g4);
  at.g5 = select(wraps, ((at.x * at.x * at.x * (1.0 / 6)) - at.g3) / conic.beta, at.g5);
  return at;
}

LANEWISE_INLINE Anomaly choose(Flags flags, const Anomaly& yes, const Anomaly& no) {
  return {select(flags, yes.x, no.x),     select(flags, yes.g1, no.g1), select(flags, yes.g2, no.g2),
          select(flags, yes.lag, no.lag), select(flags, yes.g3, no.g3), select(flags, yes.g4, no.g4),
          select(flags, yes.g5, no.g5)};
}

/// Goes on from a trial that ended at `x`. The result holds for the `open` lanes alone.
LANEWISE_OUTLINED inline Anomaly settle_anomaly(Conic<Number> conic, Number mu, Number time, Number x,
                                                Flags open) {
  Anomaly result{x, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0};
  Flags trying = open;
  for (int iteration = 0; iteration < 4 && any(trying); ++iteration) {
    const Trial trial = improve_anomaly(conic, time, result.x);
    result = choose(trying, trial.anomaly, result);
    open = open && !(trying && !trial.open && abs(trial.anomaly.x) < infinity);
    trying = trying && trial.open && !trial.wild;
  }
  return any(open) ? choose(open, bracketed_anomaly(conic, mu, time, open), result) : result;
}

/// x ← x + f·x + g·v, and v ← v + ḟ·x + ġ·v. Leaving out the 1 of f and ġ keeps their low bits.
template <class Real>
struct Lagrange {
  Real f;
  Real g;
  Real f_dot;
  Real g_dot;
};

template <class Real>
LANEWISE_INLINE Lagrange<Real> lagrange_of(const Conic<Real>& conic, Number mu, const Real& inverse_r0,
                                           const Anomaly& at) {
  const auto coefficients = [&](const Real& g1, const Real& g2, const Real& lag) {
    const Real inverse_r = reciprocal(fma(conic.eta, g1, fma(conic.zeta, g2, conic.r0)));
    const Real pull = -mu * inverse_r0;
    return Lagrange<Real>{pull * g2, lag, (pull * g1) * inverse_r, (-mu * g2) * inverse_r};
  };
  if constexpr (is_dual<Real>) {
    // ∂Gₖ/∂β = (k·Gₖ₊₂ − X·Gₖ₊₁)/2, and X changes so that the time of flight does not.
    const Number half_change = conic.beta.tangent * 0.5;
    const Number change1 = fnma(at.x, at.g2, at.g3) * half_change;
    const Number change2 = fnma(at.x, at.g3, at.g4 + at.g4) * half_change;
    const Number change3 = fnma(at.x, at.g4, at.g5 * 3.0) * half_change;
    const Number delay =
        fma(conic.zeta.value, change3, conic.eta.value * change2) +
        fma(at.g3, conic.zeta.tangent, fma(at.g2, conic.eta.tangent, at.x * conic.r0.tangent));
    const Number back =
        delay * reciprocal(fma(conic.eta.value, at.g1, fma(conic.zeta.value, at.g2, conic.r0.value)));
    return coefficients(Dual{at.g1, fnma(fnma(conic.beta.value, at.g2, 1.0), back, change1)},
                        Dual{at.g2, fnma(at.g1, back, change2)},
                        Dual{at.lag, -mu * fnma(at.g2, back, change3)});
  } else {
    return coefficients(at.g1, at.g2, at.lag);
  }
}

template <class Real>
LANEWISE_INLINE Conic<Number> value_of(const Conic<Real>& conic) {
  return {value_of(conic.r0), value_of(conic.eta), value_of(conic.beta), value_of(conic.zeta)};
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

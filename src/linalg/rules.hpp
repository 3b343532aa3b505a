// When a solve stops, and how it is scaled: the same for one large system and for each of many small ones.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/portable.hpp"
#include "lanewise/linalg.hpp"

namespace lanewise::linalg {

/// `Options`, with nothing left unset.
struct Rules {
  Method method;
  double tolerance;
  /// On Σ|Δx|; 0 for none.
  double total_change;
  int iterations;
  double weight;
  bool precondition;
  bool check_symmetry;

  [[nodiscard]] LANEWISE_HD bool divides_by_diagonal() const {
    return method == Method::jacobi || precondition;
  }
};

/// Relative to the diagonal. It passes a matrix that is symmetric but for rounding in single precision.
template <class Real>
inline constexpr double symmetry_tolerance = sizeof(Real) == sizeof(float) ? 1e-4 : 1e-6;

/// A relative residual that is zero to rounding.
template <class Real>
inline constexpr double negligible_residual = 1e-3 * std::numeric_limits<Real>::epsilon();

/// Tells when restarting CG from the true residual has stopped helping.
struct Restarts {
  double best = std::numeric_limits<double>::infinity();
  int in_vain = 0;

  LANEWISE_HD bool stalls_at(double residual) {
    if (!(residual < 0.9 * best)) return ++in_vain >= 3;
    best = residual;
    return false;
  }
};

/// Sweep k finds the residual of x_k, and the change to x_k+1. Once it has stopped, x_iterations is the
/// result.
struct JacobiState {
  /// Non-zero once stopped; queued kernels then do nothing.
  int stopped = 0;
  Outcome outcome{};
  double tolerance = 0;
  double total_change = 0;
  int most_iterations = 0;
  double bb = 0;
  double ceiling = 0;
  double change_ceiling = 0;
  double best = std::numeric_limits<double>::infinity();
  int best_iteration = 0;
  bool settled = false;

  /// `size` is Σ|x|.
  template <class Real>
  LANEWISE_HD void judge(double rr, double change, double size) {
    // An iteration that converges in the end may first grow, but not so far.
    constexpr double most_growth = 1e8;
    const double residual = outcome.residual = std::sqrt(rr / bb);
    const int done = outcome.iterations;
    if (done == 0) {
      ceiling = most_growth * (residual > 1 ? residual : 1);
      change_ceiling = most_growth * change;
    }
    // A row in larger units than the others swells the residual, but leaves the iterates as they are.
    const bool has_grown = residual >= ceiling && !(change < change_ceiling);
    if (residual < best) {
      best = residual;
      best_iteration = done;
    }
    const bool settles = change < total_change;
    const bool is_rounding = change <= 8 * std::numeric_limits<Real>::epsilon() * size &&
                             (change == 0 || done - best_iteration > 50 + (best_iteration / 8));
    stopped = 1;
    if (has_grown || !(residual <= std::numeric_limits<double>::max())) {
      outcome.status = done == 0 ? Status::not_finite : Status::diverged;
    } else if (settled || residual <= tolerance) {
      outcome.status = Status::converged;
    } else if (done == most_iterations) {
      outcome.status = Status::iteration_limit;
    } else if (is_rounding && !settles && tolerance + total_change > 0) {
      outcome.status = Status::stagnated;
    } else {
      stopped = 0;
      settled = settles;
      ++outcome.iterations;
    }
  }
};

/// The power of two by which b is multiplied, so that no sum of squares leaves the range. It comes as two
/// factors, since it may be out of range itself.
struct Scaling {
  int exponent = 0;

  /// From the largest magnitudes. Σr² and Σr²/diagonal, or else Σr²·diagonal, then lie either side of 1.
  LANEWISE_HD static Scaling balancing(double b, double diagonal, bool divides) {
    const int shift = diagonal > 0 ? exponent_of(diagonal) / 4 : 0;
    return Scaling{(divides ? shift : -shift) - exponent_of(b)};
  }

  /// Within a factor of two.
  LANEWISE_HD static double inverse_root(double positive) { return two_to(-exponent_of(positive) / 2); }

  [[nodiscard]] LANEWISE_HD Scaling inverse() const { return Scaling{-exponent}; }
  [[nodiscard]] LANEWISE_HD double first() const { return two_to(exponent / 2); }
  [[nodiscard]] LANEWISE_HD double second() const { return two_to(exponent - (exponent / 2)); }
  [[nodiscard]] LANEWISE_HD double of(double value) const { return value * first() * second(); }

 private:
  static constexpr int bias = 1023;
  static constexpr unsigned fraction_bits = 52;

  LANEWISE_HD static int exponent_of(double positive) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &positive, sizeof(bits));
    return static_cast<int>(bits >> fraction_bits) - bias;
  }
  LANEWISE_HD static double two_to(int power) {
    const std::uint64_t bits = static_cast<std::uint64_t>(power + bias) << fraction_bits;
    double value = 0;
    std::memcpy(&value, &bits, sizeof(bits));
    return value;
  }
};

LANEWISE_HD inline JacobiState start_jacobi(const Rules& rules, Scaling scaling, double bb) {
  JacobiState state;
  state.bb = bb;
  state.tolerance = rules.tolerance;
  state.total_change = scaling.of(rules.total_change);
  state.most_iterations = rules.iterations;
  return state;
}

/// Takes back a success if the solution, whose largest scaled magnitude is given, overflows or loses its
/// digits to underflow once the scaling is undone.
template <class Real>
LANEWISE_HD void check_range(Outcome& outcome, double largest, Scaling scaling, const Rules& rules) {
  using Limits = std::numeric_limits<Real>;
  const double unscaled = scaling.inverse().of(largest);
  const bool keeps_digits = unscaled >= Limits::min() || unscaled * rules.tolerance >= Limits::denorm_min();
  if (outcome.status != Status::converged || largest == 0 || (unscaled <= Limits::max() && keeps_digits))
    return;
  outcome.status = Status::not_finite;
  outcome.residual = std::numeric_limits<double>::infinity();
}

}  // namespace lanewise::linalg

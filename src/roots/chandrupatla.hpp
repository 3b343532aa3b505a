// Chandrupatla's method (Advances in Engineering Software 28, 1997): inverse quadratic interpolation where
// the last three points make it monotonic, and bisection elsewhere. NVRTC compiles this too.
#pragma once

#include "lanes/extrema.hpp"
#include "roots/batch.hpp"
#include "roots/pole_watch.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Begin with `next` and `x2` at the bracket's ends, and hand f(next) to `advance` until it says to stop.
template <class T>
struct Search {
  using V = Lane<T>;

  V next;
  /// The newest end of the bracket, and the other.
  V x1, f1, x2, f2;
  roots::PoleWatch<T, V> watch;

  /// `evaluations` counts this one. It is true in the lanes that must go on.
  LANEWISE_INLINE Mask<T> advance(V f, int evaluations, const roots::Limits<T>& limits) {
    if (evaluations > 2) return shrink(f, evaluations, limits) && Mask<T>(evaluations < limits.evaluations);
    if (evaluations == 1) {
      x1 = next;
      f1 = f;
      next = x2;
      return Mask<T>(true);
    }
    f2 = f;
    watch.start(smaller(), larger());
    next = midpoint();
    // Even a bracket within the tolerance takes one step, which shows whether it holds a pole.
    return is_finite() && changes_sign() && abs(f1) > limits.ftol && abs(f2) > limits.ftol &&
           width() > finest_width() && Mask<T>(evaluations < limits.evaluations);
  }

  struct Outcome {
    V x;
    /// A RootStatus.
    V status;
  };

  /// Of the lanes that have stopped.
  LANEWISE_INLINE Outcome outcome(const roots::Limits<T>& limits) const {
    const Mask<T> pole = watch.sees_pole(smaller(), larger());
    V status = select(!pole && width() <= tolerance(limits), code(RootStatus::converged),
                      code(RootStatus::max_iterations));
    status = select(pole && width() <= finest_width(), code(RootStatus::pole), status);
    status = select(changes_sign(), status, code(RootStatus::no_sign_change));
    status = select(is_nan(f1) || is_nan(f2), code(RootStatus::not_a_number), status);
    status = select(abs(f1) <= limits.ftol || abs(f2) <= limits.ftol, code(RootStatus::converged), status);
    status = select(is_finite(), status, code(RootStatus::bad_bracket));
    const Mask<T> has_x = status == code(RootStatus::converged) || status == code(RootStatus::max_iterations);
    return Outcome{select(has_x, select(is_nan(f2), x1, best()), V(limits.no_root)), status};
  }

  LANEWISE_INLINE static V code(RootStatus status) { return static_cast<T>(status); }

 private:
  LANEWISE_INLINE Mask<T> first_is_best() const { return abs(f1) <= abs(f2); }
  LANEWISE_INLINE V best() const { return select(first_is_best(), x1, x2); }
  LANEWISE_INLINE V smaller() const { return min(abs(f1), abs(f2)); }
  LANEWISE_INLINE V larger() const { return max(abs(f1), abs(f2)); }
  LANEWISE_INLINE V width() const { return abs(x2 - x1); }
  /// In halves, since the width may overflow.
  LANEWISE_INLINE V midpoint() const { return fma(x1, V(T{0.5}), x2 * T{0.5}); }
  /// Not by f1·f2, which may underflow.
  LANEWISE_INLINE Mask<T> changes_sign() const { return (f1 < T{0}) != (f2 < T{0}); }
  LANEWISE_INLINE Mask<T> is_finite() const {
    return abs(x1) <= T{roots::largest<T>} && abs(x2) <= T{roots::largest<T>};
  }
  LANEWISE_INLINE V tolerance(const roots::Limits<T>& limits) const {
    return fma(abs(best()), V(limits.rtol), V(limits.xtol));
  }
  LANEWISE_INLINE V finest_width() const {
    return fma(abs(best()), V(T{roots::finest_rtol<T>}), V(T{roots::finest_xtol<T>}));
  }

  LANEWISE_INLINE Mask<T> shrink(V f, int evaluations, const roots::Limits<T>& limits) {
    const V larger_before = larger();
    const Mask<T> crossed = (f < T{0}) != (f1 < T{0});
    const V x3 = select(crossed, x2, x1);
    const V f3 = select(crossed, f2, f1);
    x2 = select(crossed, x1, x2);
    f2 = select(crossed, f1, f2);
    x1 = next;
    f1 = f;
    watch.update(larger(), larger_before);
    // While |f| grows, no tolerance can say whether this is a root.
    const Mask<T> in_doubt = abs(f1) > abs(f3) || watch.sees_pole(smaller(), larger());
    const V goal = select(in_doubt, finest_width(), tolerance(limits));
    // A long search bisects on every other step, which bounds it at about twice bisection's length.
    next = evaluations > 64 && evaluations % 2 == 0 ? midpoint() : interpolate(x3, f3, goal * T{0.5});
    return abs(f1) > limits.ftol && width() > goal;
  }

  /// (x3, f3) is the end that x1 replaced. The point keeps `margin` from both ends.
  LANEWISE_INLINE V interpolate(V x3, V f3, V margin) const {
    // With f in units of f3 − f2, products neither overflow nor vanish, and two divisions do for six.
    const V unit = T{1} / (f3 - f2);
    const V g1 = f1 * unit;
    const V g2 = f2 * unit;
    const V phi = g1 - g2;
    const V rest = (f3 - f1) * unit;
    const V across = x2 - x1;
    const V behind = x3 - x1;
    const V span = x3 - x2;
    // φ² < ξ and (1 − φ)² < 1 − ξ, where ξ = |across / span|. An infinity or NaN makes it false.
    const Mask<T> monotonic = phi * phi * abs(span) < abs(across) && rest * rest * abs(span) < abs(behind);
    // Lagrange's form as a step from the better end, which keeps a root far smaller than the other end.
    const Mask<T> first = first_is_best();
    const V sum =
        fma(f3 * unit * across, select(first, rest, V(T{1})), select(first, g2 * behind, g1 * span) * phi);
    const V step = abs(select(first, g1, g2) * (sum / (phi * rest)));
    const V kept = select(step > margin, min(step, abs(across) - margin), margin);
    return select(monotonic, best() + copysign(kept, select(first, across, -across)), midpoint());
  }
};

}  // namespace lanewise::LANEWISE_TARGET

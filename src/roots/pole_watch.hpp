// Tells a pole from a root by how |f| at a bracket's ends changes as the bracket shrinks. Comparing the last
// |f| with the first alone would take the root of x·exp(−x²) on [−9, 10] for a pole, and miss the pole of
// cosh(x)/(x − 1) on [−100, 100].
#pragma once

#include "roots/batch.hpp"

namespace lanewise::roots {

template <class T>
LANEWISE_INLINE T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

/// V is T or its lanes. `smaller` and `larger` are |f| at the two ends.
template <class T, class V = T>
struct PoleWatch {
  /// The lowest that `larger` has been, but within 2⁻²⁰ of it, so that a fall undoes any earlier rise.
  V trough;
  /// What `smaller` passes on its way up a pole at which one end already stands. Out of reach once `larger`
  /// has fallen.
  V bar;

  LANEWISE_INLINE void start(V smaller, V larger) {
    trough = larger;
    bar = smaller * T{4};
  }

  LANEWISE_INLINE void update(V larger, V larger_before) {
    const V least = larger * T{0x1p-20};
    trough = select(larger < trough, larger, select(least > trough, least, trough));
    bar = select(larger < larger_before, V(largest<T>), bar);
  }

  /// Rounding noise about a root does not make both ends rise by 2¹².
  LANEWISE_INLINE auto sees_pole(V smaller, V larger) const {
    return larger >= trough * T{0x1p12} || smaller > bar;
  }
};

}  // namespace lanewise::roots

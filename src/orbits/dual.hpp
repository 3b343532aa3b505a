// A number with its derivative along a neighbouring orbit. An integrator run on these integrates its own
// variational equations, and its values take the same operations as without them.
#pragma once

#include "lanes/inverse.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

using Number = Lane<double>;
using Flags = Mask<double>;

struct Dual {
  Number value;
  Number tangent;

  LANEWISE_INLINE friend Dual operator+(const Dual& a, const Dual& b) {
    return {a.value + b.value, a.tangent + b.tangent};
  }
  LANEWISE_INLINE friend Dual operator-(const Dual& a, const Dual& b) {
    return {a.value - b.value, a.tangent - b.tangent};
  }
  LANEWISE_INLINE friend Dual operator-(Number a, const Dual& b) { return {a - b.value, -b.tangent}; }
  LANEWISE_INLINE friend Dual operator*(const Dual& a, const Dual& b) {
    return {a.value * b.value, fma(a.value, b.tangent, a.tangent * b.value)};
  }
  LANEWISE_INLINE friend Dual operator*(Number a, const Dual& b) { return {a * b.value, a * b.tangent}; }
  LANEWISE_INLINE friend Dual fma(const Dual& a, const Dual& b, const Dual& c) {
    return {fma(a.value, b.value, c.value), fma(a.value, b.tangent, fma(a.tangent, b.value, c.tangent))};
  }
  LANEWISE_INLINE friend Dual fma(Number a, const Dual& b, const Dual& c) {
    return {fma(a, b.value, c.value), fma(a, b.tangent, c.tangent)};
  }
  LANEWISE_INLINE friend Dual fma(Number a, const Dual& b, Number c) {
    return {fma(a, b.value, c), a * b.tangent};
  }
  LANEWISE_INLINE friend Dual fnma(const Dual& a, const Dual& b, const Dual& c) {
    return {fnma(a.value, b.value, c.value), fnma(a.value, b.tangent, fnma(a.tangent, b.value, c.tangent))};
  }
  LANEWISE_INLINE friend Dual fnma(Number a, const Dual& b, const Dual& c) {
    return {fnma(a, b.value, c.value), fnma(a, b.tangent, c.tangent)};
  }
  LANEWISE_INLINE friend Dual inverse_sqrt(const Dual& a) {
    const Number y = inverse_sqrt(a.value);
    return {y, (y * y) * y * (a.tangent * -0.5)};
  }
  LANEWISE_INLINE friend Dual reciprocal(const Dual& a) {
    const Number y = reciprocal(a.value);
    return {y, -(y * y) * a.tangent};
  }
};

template <class Real>
inline constexpr bool is_dual = std::is_same_v<Real, Dual>;

LANEWISE_INLINE Number value_of(Number a) {
  return a;
}
LANEWISE_INLINE Number value_of(const Dual& a) {
  return a.value;
}

template <class Real>
LANEWISE_INLINE Real zero() {
  if constexpr (is_dual<Real>) {
    return Dual{0.0, 0.0};
  } else {
    return 0.0;
  }
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

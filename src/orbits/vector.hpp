#pragma once

#include "orbits/dual.hpp"

namespace lanewise::LANEWISE_TARGET::orbit {

template <class Real>
struct Vector {
  Real x;
  Real y;
  Real z;

  LANEWISE_INLINE friend Vector operator+(const Vector& a, const Vector& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  LANEWISE_INLINE friend Vector operator-(const Vector& a, const Vector& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  LANEWISE_INLINE friend Real dot(const Vector& a, const Vector& b) {
    return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
  }
};

using Point = Vector<Number>;

template <class Real>
LANEWISE_INLINE Vector<Real> zero_vector() {
  return {zero<Real>(), zero<Real>(), zero<Real>()};
}

template <class Factor, class Real>
LANEWISE_INLINE Vector<Real> scaled(const Factor& factor, const Vector<Real>& a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

/// base + factor·a
template <class Factor, class Real>
LANEWISE_INLINE Vector<Real> plus(const Vector<Real>& base, const Factor& factor, const Vector<Real>& a) {
  return {fma(factor, a.x, base.x), fma(factor, a.y, base.y), fma(factor, a.z, base.z)};
}

/// base − factor·a
template <class Factor, class Real>
LANEWISE_INLINE Vector<Real> minus(const Vector<Real>& base, const Factor& factor, const Vector<Real>& a) {
  return {fnma(factor, a.x, base.x), fnma(factor, a.y, base.y), fnma(factor, a.z, base.z)};
}

/// Adds `change`, and returns what rounding left out.
template <class Real>
LANEWISE_INLINE Vector<Real> add_compensated(Vector<Real>& sum, const Vector<Real>& change) {
  const Vector<Real> before = sum;
  sum = before + change;
  return change - (sum - before);
}

template <class Real>
LANEWISE_INLINE Point value_of(const Vector<Real>& a) {
  return {value_of(a.x), value_of(a.y), value_of(a.z)};
}

LANEWISE_INLINE Point tangent_of(const Vector<Dual>& a) {
  return {a.x.tangent, a.y.tangent, a.z.tangent};
}

LANEWISE_INLINE Point choose(Flags flags, const Point& yes, const Point& no) {
  return {select(flags, yes.x, no.x), select(flags, yes.y, no.y), select(flags, yes.z, no.z)};
}

}  // namespace lanewise::LANEWISE_TARGET::orbit

// Arithmetic that reads the same for lanes of real numbers and of complex ones.
#pragma once

#include <type_traits>

#include "lanes/lane.hpp"
#include "linalg/rules.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class V>
inline constexpr bool is_complex = false;
template <class V>
inline constexpr bool is_complex<Complex<V>> = true;

/// An element, real or complex, in each lane.
template <class E>
using Lanes = std::conditional_t<is_complex<E>, Complex<Lane<Scalar<E>>>, Lane<E>>;

template <class E>
LANEWISE_INLINE Lanes<E> broadcast(const E& value) {
  if constexpr (is_complex<E>) {
    return Lanes<E>{value.re, value.im};
  } else {
    return value;
  }
}

template <class V>
LANEWISE_INLINE auto real_part(const V& a) {
  if constexpr (is_complex<V>) {
    return a.re;
  } else {
    return a;
  }
}

template <class V>
LANEWISE_INLINE V conjugate(const V& a) {
  if constexpr (is_complex<V>) {
    return conj(a);
  } else {
    return a;
  }
}

/// Re(conj(a) · b)
template <class V>
LANEWISE_INLINE auto real_dot(const V& a, const V& b) {
  if constexpr (is_complex<V>) {
    return (a.re * b.re) + (a.im * b.im);
  } else {
    return a * b;
  }
}

/// The larger magnitude of the real part and the imaginary one.
template <class V>
LANEWISE_INLINE auto larger_part(const V& a) {
  if constexpr (is_complex<V>) {
    return max(abs(a.re), abs(a.im));
  } else {
    return abs(a);
  }
}

template <class M, class V>
LANEWISE_INLINE V choose(M mask, const V& yes, const V& no) {
  if constexpr (is_complex<V>) {
    return V{select(mask, yes.re, no.re), select(mask, yes.im, no.im)};
  } else {
    return select(mask, yes, no);
  }
}

/// With no square that could leave the range.
template <class V>
LANEWISE_INLINE auto modulus(const V& a) {
  if constexpr (is_complex<V>) {
    using Part = decltype(a.re);
    const Part larger = larger_part(a);
    const Part ratio = min(abs(a.re), abs(a.im)) / larger;
    return select(larger > Part{}, larger * sqrt((ratio * ratio) + Scalar<Part>{1}), larger);
  } else {
    return abs(a);
  }
}

/// numerator / a, or zero where a is.
template <class Real, class V>
LANEWISE_INLINE V divided_by(Real numerator, const V& a) {
  const Lane<Real> larger = larger_part(a);
  if constexpr (is_complex<V>) {
    const V unit{a.re / larger, -a.im / larger};
    return choose(larger > Real{0}, unit * (Lane<Real>(numerator) / norm(unit) / larger), V{});
  } else {
    return choose(larger > Real{0}, Lane<Real>(numerator) / a, V{});
  }
}

/// What a method multiplies a row's residual by. CG's is real.
template <class Real, class V>
LANEWISE_INLINE V weight_of(const V& diagonal, const linalg::Rules& rules) {
  if (rules.method == linalg::Method::jacobi) return divided_by(static_cast<Real>(rules.weight), diagonal);
  const Lane<Real> weight =
      rules.precondition ? divided_by(Real{1}, real_part(diagonal)) : Lane<Real>(Real{1});
  if constexpr (is_complex<V>) {
    return V{weight, weight};
  } else {
    return weight;
  }
}

/// Asks a CPU for what a stream will reach a little after `at`. Its own prefetcher falls behind among
/// gathers.
template <class T>
LANEWISE_INLINE void fetch_ahead([[maybe_unused]] const T* at, [[maybe_unused]] Index elements = 512) {
#ifndef __CUDACC__
  __builtin_prefetch(at + elements);
#endif
}

/// The sum over the lanes of one vector.
template <class E>
LANEWISE_INLINE E sum_elements(const Lanes<E>& a) {
  if constexpr (is_complex<E>) {
    return E{sum_lanes(a.re), sum_lanes(a.im)};
  } else {
    return sum_lanes(a);
  }
}

/// One row of a Jacobi sweep, given A·x. It adds |r|², |Δx| and |x| to `sums`, and returns the next x.
template <class V, class Partial>
LANEWISE_INLINE V relax(Partial& sums, const V& x, const V& product, const V& b, const V& weight) {
  const V r = b - product;
  const V next = x + (weight * r);
  sums[0] += real_dot(r, r);
  sums[1] += modulus(next - x);
  sums[2] += larger_part(x);
  return next;
}

}  // namespace lanewise::LANEWISE_TARGET

#pragma once

#include <complex>
#include <type_traits>

#include "core/portable.hpp"

namespace lanewise {

template <class V>
struct ScalarOf {
  using Type = V;
};
template <template <class> class Vector, class T>
struct ScalarOf<Vector<T>> {
  using Type = T;
};
/// The type in each lane of V.
template <class V>
using Scalar = typename ScalarOf<V>::Type;

/// A complex number in each lane of V. Over a scalar it has the layout of std::complex, aligned so that a
/// CUDA thread moves it in one access.
template <class V>
struct alignas(2 * sizeof(V)) Complex {
  V re;
  V im;
};

template <class V>
LANEWISE_INLINE Complex<V> operator+(const Complex<V>& a, const Complex<V>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class V>
LANEWISE_INLINE Complex<V> operator-(const Complex<V>& a, const Complex<V>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class V>
LANEWISE_INLINE void operator+=(Complex<V>& a, const Complex<V>& b) {
  a = a + b;
}

/// `b` holds lanes like `a`, or one number for all of them.
template <class V, class W>
LANEWISE_INLINE Complex<V> operator*(const Complex<V>& a, const Complex<W>& b) {
  const V re(b.re);
  const V im(b.im);
  return {(a.re * re) - (a.im * im), (a.re * im) + (a.im * re)};
}

template <class V>
LANEWISE_INLINE Complex<V> operator*(const Complex<V>& a, const std::type_identity_t<V>& b) {
  return {a.re * b, a.im * b};
}

/// a · conj(b)
template <class V, class W>
LANEWISE_INLINE Complex<V> times_conj(const Complex<V>& a, const Complex<W>& b) {
  const V re(b.re);
  const V im(b.im);
  return {(a.re * re) + (a.im * im), (a.im * re) - (a.re * im)};
}

template <class V>
LANEWISE_INLINE Complex<V> conj(const Complex<V>& a) {
  return {a.re, -a.im};
}

/// |a|²
template <class V>
LANEWISE_INLINE V norm(const Complex<V>& a) {
  return (a.re * a.re) + (a.im * a.im);
}

using Cfloat = Complex<float>;

template <class T>
Complex<T> to_complex(std::complex<double> value) {
  return {static_cast<T>(value.real()), static_cast<T>(value.imag())};
}

/// The type that kernels use for an element of a public array.
template <class T>
struct KernelElement {
  using Type = T;
};
template <class T>
struct KernelElement<std::complex<T>> {
  using Type = Complex<T>;
};

}  // namespace lanewise

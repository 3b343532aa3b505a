// Quick double-precision arithmetic for force laws. Arguments are normal numbers; 0 and infinity give NaN or
// infinity. Every fused operation is written out, so the bits depend on the target alone.
#pragma once

#include <cstdint>
#include <numbers>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

/// c − a·b, rounded as `fma` is.
LANEWISE_INLINE Lane<double> fnma(Lane<double> a, Lane<double> b, Lane<double> c) {
#ifdef __CUDACC__
  return fma(-a, b, c);
#else
  return hn::NegMulAdd(a.raw, b.raw, c.raw);
#endif
}

/// 1/√x, to one part in 2¹⁴ or better.
LANEWISE_INLINE Lane<double> rough_inverse_sqrt(Lane<double> x) {
#ifdef __CUDA_ARCH__
  double y = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  return y;
#elif defined(__AVX512F__) && !defined(__CUDACC__)
  return hn::Vec<Tag<double> >{_mm512_maskz_rsqrt14_pd(0xFF, x.raw.raw)};
#else
  return 1.0 / sqrt(x);
#endif
}

/// 1/√x, to about a unit in the last place: the estimate y, times the series of (1 − e)^−½ in e = 1 − x·y².
LANEWISE_INLINE Lane<double> inverse_sqrt(Lane<double> x) {
  const Lane<double> y = rough_inverse_sqrt(x);
#ifdef __CUDACC__
  const double e = fnma(x * y, y, 1.0);
  return fma(y * e, fma(e, 0.375, 0.5), y);
#elif defined(__AVX512F__)
  const Lane<double> e = fnma(x * y, y, 1.0);
  return fma(y * e, fma(e, fma(e, 0.3125, 0.375), 0.5), y);
#else
  return y;
#endif
}

/// 1/x, to about a unit in the last place.
LANEWISE_INLINE Lane<double> reciprocal(Lane<double> x) {
#ifdef __CUDA_ARCH__
  double y = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double e = fnma(x, y, 1.0);
  return fma(y, fma(e, e, e), y);
#else
  return 1.0 / x;
#endif
}

/// The larger of two positive numbers, to one part in 2²⁰. A GPU finds it outside its double-precision units.
LANEWISE_INLINE Lane<double> rough_max(Lane<double> a, Lane<double> b) {
#ifdef __CUDA_ARCH__
  return __hiloint2double(max(__double2hiint(a), __double2hiint(b)), 0);
#else
  return max(a, b);
#endif
}

/// ln x to within 1e-5, for x in the range of a float.
LANEWISE_INLINE Lane<double> rough_log(Lane<double> x) {
#ifdef __CUDACC__
  return logf(static_cast<float>(x));
#else
  // x = 2^k·m with m in [1, 2). The exponent's bits become the low bits of 2⁵².
  const Tag<double> real;
  const hn::RebindToUnsigned<Tag<double> > integer;
  const auto shifted = hn::BitCast(real, hn::ShiftRight<52>(hn::BitCast(integer, x.raw)));
  const Lane<double> k = Lane<double>(hn::Or(shifted, hn::Set(real, 0x1p52))) - (0x1p52 + 1022.5);
  const auto fraction = hn::And(x.raw, hn::BitCast(real, hn::Set(integer, (std::uint64_t{1} << 52) - 1)));
  const Lane<double> m = hn::Or(fraction, hn::Set(real, 1.0));
  const Lane<double> s = (m - std::numbers::sqrt2) / (m + std::numbers::sqrt2);
  return fma(k, std::numbers::ln2, s * fma(s * s, fma(s * s, 0.4, 2.0 / 3), 2.0));
#endif
}

}  // namespace lanewise::LANEWISE_TARGET

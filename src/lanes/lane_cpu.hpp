#pragma once

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "lanes/complex.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::LANEWISE_TARGET {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
inline constexpr int lane_count = vector_bytes(Target::LANEWISE_TARGET) / sizeof(T);

// Highway falls back to a narrower target, silently, if a compiler flag is missing.
static_assert(hn::MaxLanes(Tag<float>{}) == lane_count<float>);
static_assert(HWY_STATIC_TARGET != HWY_SSSE3 && HWY_STATIC_TARGET != HWY_EMU128);

/// A truth value for each lane. Both sides of && and || are always evaluated.
template <class T>
struct Mask {
  hn::Mask<Tag<T>> raw;

  Mask() = default;
  LANEWISE_INLINE Mask(hn::Mask<Tag<T>> mask) : raw(mask) {}
  LANEWISE_INLINE explicit Mask(bool value) : raw(hn::FirstN(Tag<T>{}, value ? lane_count<T> : 0)) {}

  LANEWISE_INLINE friend Mask operator&&(Mask a, Mask b) { return hn::And(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask operator||(Mask a, Mask b) { return hn::Or(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask operator!=(Mask a, Mask b) { return hn::Xor(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask operator!(Mask a) { return hn::Not(a.raw); }
  LANEWISE_INLINE friend bool all(Mask a) { return hn::AllTrue(Tag<T>{}, a.raw); }
  LANEWISE_INLINE friend bool any(Mask a) { return !hn::AllFalse(Tag<T>{}, a.raw); }
  LANEWISE_INLINE friend int count_true(Mask a) { return static_cast<int>(hn::CountTrue(Tag<T>{}, a.raw)); }
};

template <class T>
struct Lane {
  hn::Vec<Tag<T>> raw;

  Lane() = default;
  LANEWISE_INLINE Lane(T value) : raw(hn::Set(Tag<T>{}, value)) {}
  LANEWISE_INLINE Lane(hn::Vec<Tag<T>> vector) : raw(vector) {}

  LANEWISE_INLINE friend Lane operator+(Lane a, Lane b) { return hn::Add(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane operator-(Lane a, Lane b) { return hn::Sub(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane operator*(Lane a, Lane b) { return hn::Mul(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane operator/(Lane a, Lane b) { return hn::Div(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane operator-(Lane a) { return hn::Neg(a.raw); }
  LANEWISE_INLINE friend void operator+=(Lane& a, Lane b) { a = a + b; }
  LANEWISE_INLINE friend void operator-=(Lane& a, Lane b) { a = a - b; }
  LANEWISE_INLINE friend void operator*=(Lane& a, Lane b) { a = a * b; }
  LANEWISE_INLINE friend Mask<T> operator==(Lane a, Lane b) { return hn::Eq(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask<T> operator!=(Lane a, Lane b) { return !(a == b); }
  LANEWISE_INLINE friend Mask<T> operator<(Lane a, Lane b) { return hn::Lt(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask<T> operator<=(Lane a, Lane b) { return hn::Le(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask<T> operator>(Lane a, Lane b) { return hn::Gt(a.raw, b.raw); }
  LANEWISE_INLINE friend Mask<T> operator>=(Lane a, Lane b) { return hn::Ge(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane min(Lane a, Lane b) { return hn::Min(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane max(Lane a, Lane b) { return hn::Max(a.raw, b.raw); }
  LANEWISE_INLINE friend Lane abs(Lane a) { return hn::Abs(a.raw); }
  LANEWISE_INLINE friend Lane sqrt(Lane a) { return hn::Sqrt(a.raw); }
  LANEWISE_INLINE friend Lane copysign(Lane a, Lane sign) { return hn::CopySign(a.raw, sign.raw); }
  /// a·b + c, rounded once on every target but SSE4.
  LANEWISE_INLINE friend Lane fma(Lane a, Lane b, Lane c) { return hn::MulAdd(a.raw, b.raw, c.raw); }
  LANEWISE_INLINE friend Lane round_even(Lane a) { return hn::Round(a.raw); }
  LANEWISE_INLINE friend T sum_lanes(Lane a) { return hn::GetLane(hn::SumOfLanes(Tag<T>{}, a.raw)); }
  LANEWISE_INLINE friend T max_lanes(Lane a) { return hn::GetLane(hn::MaxOfLanes(Tag<T>{}, a.raw)); }
};

using std::abs;
using std::copysign;
using std::max;
using std::min;
using std::sqrt;

template <class T>
LANEWISE_INLINE Lane<T> select(Mask<T> mask, std::type_identity_t<Lane<T>> yes,
                               std::type_identity_t<Lane<T>> no) {
  return hn::IfThenElse(mask.raw, yes.raw, no.raw);
}

/// True in the first `active` lanes.
template <class T>
LANEWISE_INLINE Mask<T> first_lanes(int active) {
  return hn::FirstN(Tag<T>{}, active);
}

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// Lanes past `active` are zero, and their memory is not touched.
template <Arithmetic T>
LANEWISE_INLINE Lane<T> load(const T* from, Index active = lane_count<T>) {
  if (active >= lane_count<T>) [[likely]] {
    return hn::LoadU(Tag<T>{}, from);
  }
  if (active <= 0) return T{0};
  if constexpr (Target::LANEWISE_TARGET == Target::avx512) {
    return hn::MaskedLoad(hn::FirstN(Tag<T>{}, active), Tag<T>{}, from);
  } else {
    std::array<T, lane_count<T>> padded{};
    std::memcpy(padded.data(), from, active * sizeof(T));
    return hn::LoadU(Tag<T>{}, padded.data());
  }
}

/// Touches no memory past `active`.
template <Arithmetic T>
LANEWISE_INLINE void store(T* to, Lane<T> value, Index active = lane_count<T>) {
  if (active >= lane_count<T>) [[likely]] {
    hn::StoreU(value.raw, Tag<T>{}, to);
  } else if (active > 0) {
    // Where there is no instruction for it, Highway's blended store may write the other lanes back.
    if constexpr (Target::LANEWISE_TARGET == Target::neon ||
                  (sizeof(T) < 4 && Target::LANEWISE_TARGET != Target::avx512)) {
      std::memcpy(to, &value, active * sizeof(T));
    } else {
      hn::BlendedStore(value.raw, hn::FirstN(Tag<T>{}, active), Tag<T>{}, to);
    }
  }
}

/// Lane i takes element source(i) of the sequence (a, b).
template <class T, class Source>
LANEWISE_INLINE Lane<T> shuffle(Lane<T> a, Lane<T> b, Source /*source*/) {
  return [&]<int... i>(std::integer_sequence<int, i...>) __attribute__((always_inline)) {
#ifdef __clang__
    a.raw.raw = __builtin_shufflevector(a.raw.raw, b.raw.raw, Source{}(i)...);
#else
    using Indices [[gnu::vector_size(sizeof(a))]] = hwy::MakeSigned<T>;
    a.raw.raw = __builtin_shuffle(a.raw.raw, b.raw.raw, Indices{Source{}(i)...});
#endif
    return a;
  }(std::make_integer_sequence<int, lane_count<T>>{});
}

/// Each element `times` over: a a b b … It may read a whole vector.
template <int times, class T>
LANEWISE_INLINE Lane<T> load_stretched(const T* from) {
  if constexpr (times >= lane_count<T>) return *from;
  return shuffle(load(from), load(from), [](int i) { return i / times; });
}

/// The first `period` elements over and over: a b a b … It reads a whole vector.
template <int period, class T>
LANEWISE_INLINE Lane<T> load_cycled(const T* from) {
  if constexpr (period >= lane_count<T>) return load(from);
  return shuffle(load(from), load(from), [](int i) { return i % period; });
}

/// Adds up the lanes that are a multiple of `period` apart, which is a power of two.
template <int period, class T>
LANEWISE_INLINE Lane<T> sum_cycles(Lane<T> value) {
  if constexpr (period >= lane_count<T>) {
    return value;
  } else {
    return sum_cycles<2 * period>(value + shuffle(value, value, [](int i) { return i ^ period; }));
  }
}

/// Replaces the sequence (a, b) by its even elements and its odd ones.
template <class T>
LANEWISE_INLINE void unzip(Lane<T>& a, Lane<T>& b) {
  const Lane<T> even = hn::ConcatEven(Tag<T>{}, b.raw, a.raw);
  b = hn::ConcatOdd(Tag<T>{}, b.raw, a.raw);
  a = even;
}

/// Interleaves a and b in runs of `run` lanes. With runs of 1 it is the inverse of `unzip`.
template <int run, class T>
LANEWISE_INLINE void zip_runs(Lane<T>& a, Lane<T>& b) {
  static constexpr auto lower = [](int i) {
    return (i / run % 2 * lane_count<T>)+(i / (2 * run) * run) + (i % run);
  };
  const Lane<T> first = shuffle(a, b, lower);
  b = shuffle(a, b, [](int i) { return lower(i) + (lane_count<T> / 2); });
  a = first;
}

/// Deals a sequence of `count` vectors out so that vector i holds elements i, i + count, … of it.
/// With as many vectors as lanes, that is a transpose.
template <class T, std::size_t count>
LANEWISE_INLINE void deal(std::array<Lane<T>, count>& vectors) {
  LANEWISE_UNROLL
  for (std::size_t round = 1; round < count; round *= 2) {
    std::array<Lane<T>, count> before = vectors;
    LANEWISE_UNROLL
    for (std::size_t i = 0; i < count / 2; ++i) {
      unzip(before[2 * i], before[(2 * i) + 1]);
      vectors[i] = before[2 * i];
      vectors[i + (count / 2)] = before[(2 * i) + 1];
    }
  }
}

/// The inverse of `deal`.
template <class T, std::size_t count>
LANEWISE_INLINE void collect(std::array<Lane<T>, count>& vectors) {
  LANEWISE_UNROLL
  for (std::size_t round = 1; round < count; round *= 2) {
    const std::array<Lane<T>, count> before = vectors;
    LANEWISE_UNROLL
    for (std::size_t i = 0; i < count / 2; ++i) {
      vectors[2 * i] = before[i];
      vectors[(2 * i) + 1] = before[i + (count / 2)];
      zip_runs<1>(vectors[2 * i], vectors[(2 * i) + 1]);
    }
  }
}

/// Complex numbers from `scalars` real and imaginary parts in turn, which need no alignment.
template <class T>
LANEWISE_INLINE Complex<Lane<T>> load_pairs(const T* from, Index scalars = 2 * lane_count<T>) {
  Complex<Lane<T>> value{load(from, scalars), load(from + lane_count<T>, scalars - lane_count<T>)};
  unzip(value.re, value.im);
  return value;
}

template <class T>
LANEWISE_INLINE void store_pairs(T* to, const Complex<Lane<T>>& value, Index scalars = 2 * lane_count<T>) {
  Lane<T> lower = value.re;
  Lane<T> upper = value.im;
  zip_runs<1>(lower, upper);
  store(to, lower, scalars);
  store(to + lane_count<T>, upper, scalars - lane_count<T>);
}

/// Consecutive complex numbers, one in each lane.
template <class T>
LANEWISE_INLINE Complex<Lane<T>> load(const Complex<T>* from, Index active = lane_count<T>) {
  return load_pairs(reinterpret_cast<const T*>(from), 2 * active);
}

template <class T>
LANEWISE_INLINE void store(Complex<T>* to, const Complex<Lane<T>>& value, Index active = lane_count<T>) {
  store_pairs(reinterpret_cast<T*>(to), value, 2 * active);
}

}  // namespace lanewise::LANEWISE_TARGET

// Shuffles with a pattern known at compile time, each chosen to be one instruction where the CPU has one.
#pragma once

#include <utility>

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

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

template <class T>
LANEWISE_INLINE Lane<T> reversed(Lane<T> a) {
  return shuffle(a, a, [](int i) { return lane_count<T> - 1 - i; });
}

/// `zip` of runs of `run` lanes.
template <int run, class T>
LANEWISE_INLINE void zip_runs(Lane<T>& a, Lane<T>& b) {
  static constexpr auto lower = [](int i) {
    return (i / run % 2 * lane_count<T>)+(i / (2 * run) * run) + (i % run);
  };
  const Lane<T> first = shuffle(a, b, lower);
  b = shuffle(a, b, [](int i) { return lower(i) + (lane_count<T> / 2); });
  a = first;
}

/// `unzip` of runs of `run` lanes, within each block of `block` lanes.
template <int run, int block, class T>
LANEWISE_INLINE void unzip_runs(Lane<T>& a, Lane<T>& b) {
  static constexpr auto even = [](int i) {
    const int from = (i % block / run * 2 * run) + (i % run);
    return (from / block * lane_count<T>)+(i / block * block) + (from % block);
  };
  const Lane<T> first = shuffle(a, b, even);
  b = shuffle(a, b, [](int i) { return even(i) + run; });
  a = first;
}

/// Transposes squares of `block / run` runs, between vectors that are `run` apart.
template <int run, int block, class T, std::size_t count>
LANEWISE_INLINE void transpose_runs(std::array<Lane<T>, count>& rows) {
  LANEWISE_UNROLL
  for (int apart = run; apart < block; apart *= 2) {
    LANEWISE_UNROLL
    for (int i = 0; i + apart < static_cast<int>(count); ++i) {
      if ((i & apart) == 0) unzip_runs<run, block>(rows[i], rows[i + apart]);
    }
  }
}

/// First within 16 bytes and then between them, since x86 has short instructions for just those.
template <class T>
LANEWISE_INLINE void transpose(std::array<Lane<T>, lane_count<T>>& rows) {
  constexpr int block = 16 / sizeof(T);
  transpose_runs<1, block>(rows);
  if constexpr (block < lane_count<T>) transpose_runs<block, lane_count<T>>(rows);
}

/// Stores the first `active` lanes, and touches no other memory.
template <class T>
LANEWISE_INLINE void store_first(T* to, Lane<T> value, Index active) {
  if (active >= lane_count<T>) [[likely]] {
    store(to, value);
  } else if (active > 0) {
    hn::BlendedStore(value.raw, hn::FirstN(Tag<T>{}, active), Tag<T>{}, to);
  }
}

/// Lanes past `active` are zero, and their memory is not touched.
template <class T>
LANEWISE_INLINE Lane<T> load_first(const T* from, Index active) {
  if (active >= lane_count<T>) [[likely]] {
    return load(from);
  }
  if (active <= 0) return T{0};
  if constexpr (HWY_MEM_OPS_MIGHT_FAULT) return load(from, static_cast<int>(active));
  return hn::MaskedLoad(hn::FirstN(Tag<T>{}, active), Tag<T>{}, from);
}

/// Complex numbers from `scalars` real and imaginary parts in turn, which need no alignment.
template <class T>
LANEWISE_INLINE Complex<Lane<T>> load_pairs(const T* from, Index scalars = 2 * lane_count<T>) {
  Complex<Lane<T>> value{load_first(from, scalars),
                         load_first(from + lane_count<T>, scalars - lane_count<T>)};
  unzip(value.re, value.im);
  return value;
}

template <class T>
LANEWISE_INLINE void store_pairs(T* to, const Complex<Lane<T>>& value, Index scalars = 2 * lane_count<T>) {
  Lane<T> lower = value.re;
  Lane<T> upper = value.im;
  zip_runs<1>(lower, upper);
  store_first(to, lower, scalars);
  store_first(to + lane_count<T>, upper, scalars - lane_count<T>);
}

}  // namespace lanewise::LANEWISE_TARGET

// FFTs of columns: arrays of Complex<Lane> in cache, with a line of its own in each lane.
#pragma once

#include <algorithm>

#include "fft/passes.hpp"
#include "lanes/launch.hpp"

namespace lanewise::LANEWISE_TARGET {

template <class T>
using Point = Complex<Lane<T>>;

/// Columns that are gathered together, so that memory is read in runs of this many bytes.
inline constexpr int strip_bytes = 512;
template <class T>
inline constexpr int strip_columns = strip_bytes / sizeof(Point<T>);

inline constexpr Index cache_line = 64;

/// Asks for memory that the hardware would not foresee, because it is many pages away.
/// It must be inlined early: g++ may drop the calls of a function that only prefetches.
LANEWISE_INLINE void prefetch(const void* first, Index bytes) {
  for (Index at = 0; at < bytes; at += cache_line)
    __builtin_prefetch(static_cast<const char*>(first) + at, 0, 2);
}

/// How many rows ahead a gather prefetches.
inline constexpr int prefetch_rows = 8;

template <class T>
void clear(Point<T>* first, Point<T>* end) {
  for (; first < end; ++first) *first = {T{0}, T{0}};
}

/// Runs passes [first, end) in the order that the sign needs, over `length` points.
template <class T, fft::Sign sign>
void run_passes(const fft::Passes<T>& passes, int first, int end, Point<T>* column, int length);

/// Every forward pass. With a `spectrum`, then the product with it and every backward pass.
template <class T, class Factor>
void transform_column(const fft::Passes<T>& passes, const Factor* spectrum, Point<T>* column) {
  run_passes<T, fft::Sign::minus>(passes, 0, passes.count, column, passes.size);
  if (spectrum == nullptr) return;
  for (int at = 0; at < passes.size; ++at) column[at] = column[at] * spectrum[at];
  run_passes<T, fft::Sign::plus>(passes, 0, passes.count, column, passes.size);
}

}  // namespace lanewise::LANEWISE_TARGET

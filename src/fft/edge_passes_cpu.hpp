// The first and last passes of columns, fused with their moves from and to rows of complex numbers.
#pragma once

#include "fft/columns_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Rows of `width` complex numbers, `step` scalars apart. Where the width is not a whole number of vectors,
/// the last vector ends with the row and so overlaps the one before, which may lie before `data`.
template <class T>
struct Rows {
  T* data;
  Index step;
  int width;
  /// The distance from each vector to one that is worth prefetching, or 0.
  Index ahead = 0;
};

/// Where a row's vector starts.
template <class T>
LANEWISE_INLINE Index vector_start(Index vector, Index width) {
  return min(vector * lane_count<T>, width - lane_count<T>);
}

/// Fills columns `pitch` apart, multiplying imaginary parts by `flip`.
template <class T>
void read_pass(const fft::Passes<T>& passes, const Rows<const T>& rows, T flip, Point<T>* columns,
               Index pitch);

/// Writes the spectra in order, with their real and imaginary parts multiplied by `factors`.
template <class T>
void write_pass(const fft::Passes<T>& passes, const int* positions, const Point<T>* columns, Index pitch,
                Complex<T> factors, const Rows<T>& rows);

}  // namespace lanewise::LANEWISE_TARGET

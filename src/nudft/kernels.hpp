// The lane kernels of the exact sum. Samples and voxels play the same part in them: the `inner` points lie
// along the lanes, and e(o, i) = exp(2πi outer[o]·inner[i]).
#pragma once

#include "lanes/complex.hpp"
#include "lanes/reduction.hpp"
#include "nudft/points.hpp"
#include "nudft/product.hpp"

namespace lanewise::nudft {

/// Kernel: out ← in · factor, or its conjugate, for each of `members` rows.
template <class T>
struct Weigh {
  const Complex<T>* in;
  Index members;
  Index count;
  const Complex<double>* factors;
  bool conjugate;
  Complex<T>* out;
};

/// Kernel: the power of two that brings the largest value to the top of an `Operand`'s range.
template <class T>
struct FindGain {
  const Complex<T>* values;
  Index count;
  ReductionScratch* scratch;
  T* gain;
};

/// What sines and cosines are multiplied by, to lie well within an `Operand`'s range.
inline constexpr double table_gain = 1024;

/// Kernel: fills `rows` × `columns` of a table with the real parts of weights[o] · gain · e(o, i), and as
/// much at an offset with the imaginary parts. Weights past the last point are 0; with none, all are
/// `table_gain`.
template <class T>
struct Tabulate {
  Points outer;
  Points inner;
  Index rows;
  Index columns;
  const Complex<T>* weights = nullptr;
  const T* gain = nullptr;
  Operand<T> table;
  Index imaginary_row = 0;
  Index imaginary_column = 0;
};

/// A grid's voxels as a matrix, such that a voxel's position is that of its row plus that of its column, and
/// columns c and `width` − 1 − c are opposite. A `line` of consecutive voxels is cut into `blocks` rows.
struct Factoring {
  Index line;
  Index blocks;
  Index width;
  Index rows;
  /// Rounded up to half a granule: real parts and then imaginary ones, or cosines and then sines, make whole
  /// ones.
  Index padded_rows;
  Index padded_pairs;

  /// Negative past the end of a line.
  [[nodiscard]] LANEWISE_INLINE Index voxel(Index row, Index column) const {
    const Index along = (row % blocks * width) + column;
    return along < line ? (row / blocks * line) + along : -1;
  }
  [[nodiscard]] LANEWISE_INLINE Index pairs() const { return (width + 1) / 2; }
};

/// Kernel: what the cosine and the sine of each pair of columns are multiplied by in the forward sum.
template <class T>
struct FoldImage {
  Factoring factoring;
  const Complex<T>* image;
  const T* gain;
  Operand<T> folded;
};

/// Kernel: the adjoint of `FoldImage`, of the sum of `parts` products, times scale / gain.
template <class T>
struct UnfoldImage {
  Factoring factoring;
  const double* product;
  Index product_pitch;
  Index parts;
  double scale;
  const T* gain;
  Complex<T>* image;
};

/// Kernel: sums[i] ← scale / gain · Σ w(o, i) · e(o, i), or conj e. The weights are `weights[o]`, or else a
/// matrix of real parts with one of imaginary parts further on.
template <class T>
struct SumPhasors {
  Points outer;
  Points inner;
  bool conjugate;
  const Complex<T>* weights = nullptr;
  const double* matrix = nullptr;
  Index matrix_pitch = 0;
  Index imaginary_row = 0;
  double scale;
  /// Null: 1.
  const T* gain = nullptr;
  Complex<T>* sums;
};

}  // namespace lanewise::nudft

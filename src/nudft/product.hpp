// The real matrix product at the heart of the factored sum.
#pragma once

#include "core/context.hpp"

namespace lanewise::nudft {

/// A matrix, stored as panels of a few columns each, whose rows are `pitch` in number. A panel is a vector
/// wide on a CPU. On a GPU it is 64 wide, and a row of floats is 64 leading halves and then 64 remainders, so
/// magnitudes must be below 2¹⁵·⁹ and keep 22 bits only down to 2⁻³.
template <class T>
struct Operand {
  T* values;
  Index pitch;
};

inline constexpr int gpu_panel = 64;

/// What the lengths of a product must be multiples of.
struct Granule {
  Index rows, columns;
  static constexpr Index depth = 16;
};

constexpr Granule granule_of(Target target) {
  return target == Target::cuda ? Granule{.rows = 128, .columns = 256} : Granule{.rows = 32, .columns = 32};
}

/// Kernel: product[p][i][j] ← Σ left[k][i] · right[k][j], over the p-th `share` of the `depth` values of k.
/// Short runs are summed in T, and the runs in double.
template <class T>
struct MultiplyMatrices {
  Operand<T> left;
  Operand<T> right;
  Index rows;
  Index columns;
  Index depth;
  Index share;
  /// Adds to `product` instead.
  bool accumulate;
  double* product;
  Index product_pitch;
};

}  // namespace lanewise::nudft

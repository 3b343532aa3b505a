// The vector work before and after a solve. Complex vectors pass as real ones of twice the size.
#pragma once

#include "lanes/complex.hpp"
#include "lanes/reduction.hpp"
#include "linalg/rules.hpp"

namespace lanewise::linalg {

struct Measures {
  /// Of the magnitudes before scaling; infinite if one is NaN.
  double largest;
  /// After scaling.
  double squares;
};

/// Kernel: measures `from`, and stores it scaled unless `to` is null.
template <class Real>
struct Rescale {
  Index size;
  const Real* from;
  Real* to;
  Scaling scaling;
  ReductionScratch* scratch;
  Measures* measures;
};

/// Kernel: what a method multiplies residuals by. CG's are real, and stand in both parts of a complex
/// element.
template <class E>
struct InvertDiagonal {
  Index rows;
  const E* diagonal;
  Rules rules;
  E* weights;
  /// Set if an entry is zero, or for CG not positive.
  int* suspect;
};

/// Kernel: pseudo-random numbers of about 1/√|diagonal| in [first, end), and zeros elsewhere.
template <class Real>
struct FillProbe {
  Index size;
  Index first;
  Index end;
  unsigned seed;
  /// May be null.
  const Real* diagonal;
  bool is_complex;
  Real* probe;
};

struct ProbeSums {
  /// u·Av − v·Au
  double difference;
  /// Of the terms of both.
  double squares;
};

/// Kernel
template <class Real>
struct CompareProbes {
  Index size;
  const Real* u;
  const Real* av;
  const Real* v;
  const Real* au;
  ReductionScratch* scratch;
  ProbeSums* sums;
};

}  // namespace lanewise::linalg

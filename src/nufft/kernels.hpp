// The element-wise kernels of the non-uniform transform.
#pragma once

#include <array>

#include "lanes/reduction.hpp"
#include "nufft/tiling.hpp"

namespace lanewise::nufft {

struct TrajectorySurvey {
  /// For each component: the largest magnitude (infinite if one is not finite), and the furthest from a whole
  /// number.
  std::array<double, 3> extent{};
  std::array<double, 3> off_grid{};
  /// The largest norm of the first two components, and of all.
  double plane_radius = 0;
  double radius = 0;
};

/// Kernel. Absent components are null.
template <class T>
struct SurveyTrajectory {
  std::array<const T*, 3> components;
  Index count;
  ReductionScratch* scratch;
  TrajectorySurvey* survey;
};

/// Kernel: weights ← weights · unit / values, or 1 if `unit` is 0; then values ← weights.
template <class T>
struct RefineWeights {
  Index count;
  T unit;
  T* weights;
  Complex<T>* values;
};

/// Kernel: values ← exp(2πi k·shift), whose adjoint transform is the point-spread function moved by `shift`
/// pixels.
template <class T>
struct ShiftPhases {
  Coordinates<T> points;
  std::array<double, 3> shift;
  Complex<T>* values;
};

/// What one lag along one axis adds to a point of a folded function.
template <class T>
struct FoldTerm {
  Complex<T> weight;
  Index offset;
};

/// Kernel: folded[s][n] = Σ ∏ weight · function[Σ offset], over `terms[axis]` terms along each axis. The
/// tables are [shift][n][term], and s counts the shifts of the last two axes.
template <class T>
struct Fold {
  Extent sizes;
  std::array<int, 3> shifts;
  std::array<int, 3> terms;
  std::array<const FoldTerm<T>*, 3> tables;
  const Complex<T>* function;
  Complex<T>* folded;
};

/// Kernel: moves the real parts of spectra laid out like `Fold::folded` to their places in a convolution.
/// With a positive `floor`, each value v becomes 1 / (max(v, floor) + lambda) first.
template <class T>
struct PlaceSpectrum {
  Extent sizes;
  std::array<int, 3> shifts;
  int first_shift;
  std::array<const Index*, 3> offsets;
  const Complex<T>* spectra;
  T floor;
  T lambda;
  T scale;
  T* placed;
};

}  // namespace lanewise::nufft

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

/// Kernel: values ← weight · exp(2πi k·shift), whose adjoint transform is the point-spread function moved by
/// `shift` pixels.
template <class T>
struct ShiftPhases {
  Coordinates<T> points;
  std::array<double, 3> shift;
  Complex<T>* values;
  T weight = 1;
};

/// Kernel: between centred lines, which `scale` multiplies, and longer ones that start at their origin and
/// wrap round. Those are zero elsewhere.
template <class T>
struct ResizeLines {
  Index lines;
  Index from_length;
  Index to_length;
  const T* scale;
  const Complex<T>* from;
  Complex<T>* to;
};

}  // namespace lanewise::nufft

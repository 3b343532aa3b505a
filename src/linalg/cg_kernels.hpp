// The vector work of conjugate gradients. Every scalar stays on the device.
#pragma once

#include <cstdint>

#include "lanes/reduction.hpp"

namespace lanewise::linalg {

// NOLINTNEXTLINE(performance-enum-size): operators read it as a word
enum class CgStop : std::int32_t {
  running = 0,
  converged,
  /// The residual is zero to rounding, and further steps would change nothing.
  exhausted,
  /// The operator is not positive definite along the search direction.
  indefinite,
};

struct CgState {
  /// Non-zero once stopped; queued kernels then do nothing.
  CgStop stop;
  int iterations;
  /// The squared norms of the steps since they were last judged.
  double recent_steps;
  double bb;
  double rz;
  double alpha;
  double beta;
};

/// Where the host can watch a solve without waiting for it.
struct CgProgress {
  int iterations;
  bool stopped;
};

template <class T>
struct CgVectors {
  Index size;
  T* x;
  T* r;
  T* p;
  /// Holds A·p, and then the preconditioned residual.
  T* q;
  CgState* state;
  ReductionScratch* scratch;
  volatile CgProgress* progress;
};

/// Kernel: r ← b − q if `b` is given, or else r is b. Measures it, and starts or restarts the iteration.
template <class T>
struct CgMeasure : CgVectors<T> {
  const T* b;
  double tolerance;
  double* residuals;
};

/// Kernel: with q = A·p, x ← x + α·p and r ← r − α·q. Two passes, over 2 and 6 vectors.
template <class T>
struct CgAdvance : CgVectors<T> {
  double tolerance;
  double step_tolerance;
  double* residuals;
};

/// Kernel: p ← z + β·p. Two passes, over 2 and 3 vectors.
template <class T>
struct CgTurn : CgVectors<T> {
  const T* z;
  /// Forgets the directions so far.
  bool restart;
};

}  // namespace lanewise::linalg

// The vector work of conjugate gradients. Every scalar stays on the device.
#pragma once

#include <cstdint>

#include "core/portable.hpp"
#include "lanes/reduction.hpp"
#include "linalg/monitor.hpp"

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
  /// p·Ap
  double curvature;
  /// The latest ‖r‖ / ‖b‖.
  double residual;

  LANEWISE_HD void choose_step(double pq) {
    if (stop == CgStop::running) {
      curvature = pq;
      if (!(pq > 0)) stop = CgStop::indefinite;
    }
    alpha = stop == CgStop::running ? rz / pq : 0;
  }

  LANEWISE_HD void choose_turn(double next_rz, bool restart) {
    if (stop != CgStop::running) return;
    beta = restart ? 0 : next_rz / rz;
    rz = next_rz;
    if (!(rz > 0)) stop = CgStop::exhausted;
  }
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
  volatile SolveProgress* progress;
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

/// Kernel: as `CgAdvance` once α is chosen. It also chooses β, for z = weights·r. One pass, over 7 vectors.
template <class T>
struct CgFusedAdvance : CgVectors<T> {
  /// Null: ones.
  const T* weights;
  double tolerance;
  double* residuals;
};

/// Kernel: p ← weights·z + β·p. A pass over 3 or 4 vectors, after one that chooses β if it is not yet chosen.
template <class T>
struct CgTurn : CgVectors<T> {
  const T* z;
  /// Forgets the directions so far.
  bool restart;
  /// Null: ones.
  const T* weights = nullptr;
  bool has_beta = false;
};

}  // namespace lanewise::linalg

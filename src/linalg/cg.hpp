#pragma once

#include <functional>
#include <vector>

#include "core/memory.hpp"
#include "linalg/cg_kernels.hpp"

namespace lanewise::linalg {

/// Queues out ← A·in. It may do nothing if the device's flag `skip` is set by the time it runs.
template <class T>
using LinearOperator = std::function<void(const T* in, T* out, const int* skip)>;

struct CgLimits {
  int iterations = 0;
  /// On ‖b − Ax‖ / ‖b‖. Success is confirmed on the true residual, from which the iteration restarts if it
  /// has drifted.
  double tolerance = 0;
  /// Stops once four steps change x, on average, by less than this share of its norm.
  double step_tolerance = 0;
  /// The preconditioner waits for this many iterations.
  int plain_iterations = 0;
};

template <class T>
struct CgResult {
  Buffer<T> x;
  /// ‖b − Ax‖ / ‖b‖ after each iteration.
  std::vector<double> residuals;
  CgStop stop = CgStop::running;
};

/// Solves A·x = b from x = 0 by conjugate gradients, with a preconditioner unless that is empty. A Hermitian
/// system is passed as a real one of twice the size, since the method needs only the real parts of inner
/// products. `b` is overwritten. A GPU never waits for the host until the iteration has stopped.
template <class T>
CgResult<T> conjugate_gradients(const Context& context, const LinearOperator<T>& apply,
                                const LinearOperator<T>& precondition, T* b, Index size,
                                const CgLimits& limits);

}  // namespace lanewise::linalg

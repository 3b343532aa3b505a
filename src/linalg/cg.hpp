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
  /// Ends at the first direction of negative curvature, and once restarts no longer lower the true residual.
  bool gives_up = false;
};

template <class T>
struct CgSystem {
  LinearOperator<T> apply;
  /// Empty: none, or `inverse_diagonal`.
  LinearOperator<T> precondition{};
  /// Queues q ← A·p and `CgState::choose_step` as one pass. Unless there is a `precondition`, an iteration is
  /// then three passes, and has no `step_tolerance`.
  std::function<void(const CgVectors<T>&)> apply_and_choose_step{};
  const T* inverse_diagonal = nullptr;
  /// Null: zero. It needs a `tolerance`.
  const T* guess = nullptr;
};

template <class T>
struct CgResult {
  Buffer<T> x;
  /// ‖b − Ax‖ / ‖b‖ after each iteration.
  std::vector<double> residuals;
  CgStop stop = CgStop::running;
  /// The last ‖b − Ax‖ / ‖b‖, even if there was no iteration.
  double residual = 0;
  /// The last p and p·Ap, if it gave up on them.
  Buffer<T> direction{};
  double curvature = 0;
  /// The last r·z, which only an indefinite preconditioner makes negative.
  double rz = 0;
};

/// Solves A·x = b by conjugate gradients. A Hermitian system is passed as a real one of twice the size, since
/// the method needs only the real parts of inner products. `b` is overwritten. A GPU never waits for the host
/// until the iteration has stopped.
template <class T>
CgResult<T> conjugate_gradients(const Context& context, const CgSystem<T>& system, T* b, Index size,
                                const CgLimits& limits);

/// From x = 0, with a preconditioner unless that is empty.
template <class T>
CgResult<T> conjugate_gradients(const Context& context, const LinearOperator<T>& apply,
                                const LinearOperator<T>& precondition, T* b, Index size,
                                const CgLimits& limits) {
  return conjugate_gradients(context, CgSystem<T>{.apply = apply, .precondition = precondition}, b, size,
                             limits);
}

}  // namespace lanewise::linalg

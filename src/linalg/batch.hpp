#pragma once

#include "core/context.hpp"
#include "linalg/rules.hpp"

namespace lanewise::linalg {

/// Up to this size, dense systems are solved side by side. A CPU's no longer fit its cache beyond it.
inline Index largest_batched_system(const Context& context) {
  return context.on_gpu() ? 512 : 64;
}

/// Systems [first, end), and where the results of all are kept.
struct BatchChunk {
  Index first;
  Index end;
  Index all_systems;
  Outcome* outcomes;
  /// Set if a system does not converge.
  int* failed;
  /// For the first `Report::batch_histories` systems, which take turns at each iteration.
  double* histories;
  int history_length;
};

/// Kernel: solves each system from start to finish, in a lane or in part of a warp.
template <class E>
struct SolveBatch : BatchChunk {
  int n;
  /// This many systems in a row share each matrix.
  Index sharing;
  const E* matrices;
  const E* b;
  /// May be null.
  const E* guess;
  E* x;
  Rules rules;
};

}  // namespace lanewise::linalg

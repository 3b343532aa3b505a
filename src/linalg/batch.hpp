#pragma once

#include "core/context.hpp"
#include "linalg/rules.hpp"

namespace lanewise::linalg {

/// Up to this size, dense systems are solved side by side. A CPU's no longer fit its cache beyond it.
inline Index largest_batched_system(const Context& context) {
  return context.on_gpu() ? 512 : 64;
}

/// Kernel: solves systems [first, end) from start to finish, each in a lane or in part of a warp.
template <class E>
struct SolveBatch {
  Index first;
  Index end;
  int n;
  /// This many systems in a row share each matrix.
  Index sharing;
  const E* matrices;
  const E* b;
  /// May be null.
  const E* guess;
  E* x;
  Rules rules;
  Outcome* outcomes;
  /// For the first `Report::batch_histories` systems, which take turns at each iteration.
  double* histories;
  int history_length;
};

}  // namespace lanewise::linalg

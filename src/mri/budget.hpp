// Fits a reconstruction into the memory that it may use.
#pragma once

#include <optional>

#include "mri/problem.hpp"

namespace lanewise::mri {

inline constexpr Index value_bytes = sizeof(Cfloat);

/// What a job asks for, beyond the sizes in its `Problem`.
struct Demand {
  bool iterates = true;
  bool exact = false;
  /// 0 for gridding with no maps.
  Index sets = 1;
  /// Frames or coefficients.
  Index unknowns = 1;
  /// 0 with no field map.
  Index segments = 0;
  /// The convolutions that differ.
  Index kernels = 1;
  /// Arrays of all the unknowns' size that the priors hold.
  double prior_arrays = 0;
  /// Whether transforms run while the solver holds its memory.
  bool searches = false;
};

struct Budget {
  /// The coils to take at once.
  Index batch = 0;
  /// Whether the array lies whole on the device. If not, each use copies a batch.
  bool holds_kspace = true;
  bool holds_maps = true;
  nufft::PlanOptions transforms = transform_options;
};

/// The most that the job holds on the device at once. Maps that are yet to be estimated count as a copy.
Index bytes_needed(const Context& context, const Problem& problem, const Demand& demand,
                   const Budget& budget);

/// The least of `max_memory` and what is free. `wanted` saves asking for a small job.
Index memory_limit(const Context& context, std::optional<Index> max_memory, Index wanted);

/// The quickest budget within `limit`. Throws if there is none.
Budget fit_budget(const Context& context, const Problem& problem, const Demand& demand, Index limit);

}  // namespace lanewise::mri

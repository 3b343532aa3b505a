#pragma once

#include "io/job_solver.hpp"

namespace lanewise::io {

/// Stacks the results of a dataset's jobs, to the same effect in whatever order they come.
class Gatherer {
 public:
  /// Its arguments must outlive it.
  Gatherer(const Dataset& dataset, const mri::ReconstructionOptions& options, bool keep_maps);

  [[nodiscard]] const Jobs& jobs() const { return jobs_; }
  void add(SolvedJob solved);
  DatasetReconstruction finish() &&;

 private:
  void keep_arrays(Index job, mri::Reconstruction& solved);
  void keep_figures(Index job, mri::Reconstruction solved);

  const Dataset* dataset_;
  Jobs jobs_;
  const mri::ReconstructionOptions* options_;
  bool keep_maps_;
  Shape shape_;
  Steps steps_;
  bool has_signal_ = false;
  /// The one whose figures the result has.
  std::optional<Index> worst_job_;
  DatasetReconstruction result_;
};

}  // namespace lanewise::io

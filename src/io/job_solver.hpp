#pragma once

#include <map>
#include <mutex>

#include "io/jobs.hpp"

namespace lanewise::io {

/// What was done to a frame that its result does not say.
struct Steps {
  bool maps_given = false;
  bool whitened = false;
  bool partial_fourier = false;
};

struct SolvedJob {
  Index job = 0;
  mri::Reconstruction result{};
  Steps steps{};
  /// Its k-space is all zeros.
  bool blank = false;
  /// Of one frame's image.
  Shape shape{};
  std::vector<double> field_of_view{};
};

/// Solves any of a dataset's jobs, in any order. Each has the same result whichever others it solves.
class JobSolver {
 public:
  /// It is called on one thread at a time.
  using Sink = std::function<void(SolvedJob)>;

  JobSolver(const Dataset& dataset, const mri::ReconstructionOptions& options, bool keep_maps);

  /// `source`, which is called on one thread at a time and never during `sink`, has about `count` jobs.
  void run(const Jobs::Source& source, Index count, const Sink& sink, const Execution& execution) &&;

 private:
  [[nodiscard]] mri::ReconstructionOptions options_for(Index job, const Frame& frame) const;
  [[nodiscard]] Shape shape_of_first_job(const Execution& execution) const;
  [[nodiscard]] int count_workers(Index jobs, const Execution& execution) const;
  SolvedJob solve(Index job, const Execution& execution);
  using SharedMaps = std::shared_ptr<const Array<Complex64>>;
  /// Those that solving the job gives, or null if it is blank.
  SharedMaps maps_of(Index job, const Execution& execution);
  void remember(Index job, SharedMaps maps);
  void match_first_of_slice(Index job, mri::Reconstruction& solved, const Execution& execution);

  const Dataset* dataset_;
  Jobs jobs_;
  mri::ReconstructionOptions options_;
  bool keep_maps_;
  /// These are set by the first job that is solved, before any other starts.
  Shape shape_;
  Index job_bytes_ = 0;
  Device device_;
  int workers_ = 1;
  std::mutex mutex_;
  /// Of the first jobs of the latest slices.
  std::map<Index, SharedMaps> first_maps_;
};

}  // namespace lanewise::io

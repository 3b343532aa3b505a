#pragma once

#include <functional>

#include "lanewise/io.hpp"

namespace lanewise::io {

/// A dataset's frames, grouped into what one call of the solver takes: single frames, or courses in time.
class Jobs {
 public:
  /// Single frames.
  explicit Jobs(const Dataset& dataset);
  /// Courses in time, if `options` joins frames.
  Jobs(const Dataset& dataset, const mri::ReconstructionOptions& options);

  [[nodiscard]] Index size() const { return element_count(stack_); }
  /// The frames in each.
  [[nodiscard]] Index length() const { return length_; }
  /// The dataset's, without the axis of time.
  [[nodiscard]] const Shape& stack() const { return stack_; }
  [[nodiscard]] const std::vector<int>& dimensions() const { return dimensions_; }
  [[nodiscard]] Index frame_index(Index job, Index time) const {
    return ((job / stride_ * length_ + time) * stride_) + (job % stride_);
  }

  /// The first of the jobs that differ from this one only in contrast, set, repetition or phase.
  [[nodiscard]] Index first_of_slice(Index job) const;

  /// One scan of all the job's frames.
  [[nodiscard]] Frame read(Index job, const Execution& execution) const;

  using Work = std::function<void(Index job, const Execution&)>;
  /// Gives a job that no one has taken, or nothing if there is none.
  using Source = std::function<std::optional<Index>()>;
  [[nodiscard]] Source in_order() const;
  /// Runs the jobs of `source`, `workers` at a time, which share the threads and each call `source`.
  void run(const Source& source, int workers, const Execution& execution, const Work& work) const;

 private:
  const Dataset* dataset_;
  Shape stack_;
  std::vector<int> dimensions_;
  Index length_ = 1;
  Index stride_ = 1;
};

}  // namespace lanewise::io

#include "io/jobs.hpp"

#include <atomic>

#include <thread>

#include "io/cfl.hpp"
#include "io/frames.hpp"
#include "io/stacking.hpp"

namespace lanewise::io {
namespace {

/// Which axis of the stack is time. With a basis it is one of the basis' length.
Index time_axis(const Dataset& dataset, const mri::ReconstructionOptions& options) {
  std::vector<int> likeliest{dimension::phase, dimension::repetition, dimension::contrast};
  const std::vector<int>& dimensions = dataset.layout.stack;
  likeliest.insert(likeliest.end(), dimensions.begin(), dimensions.end());
  const Index rows = options.basis && options.basis->rank() > 0 ? options.basis->shape.front() : 0;
  for (const int dimension : likeliest) {
    const Index axis = std::ranges::find(dimensions, dimension) - dimensions.begin();
    if (dimension == dimension::slice || axis >= std::ssize(dataset.stack)) continue;
    if (!options.basis || dataset.stack[axis] == rows) return axis;
  }
  fail(
      "{} needs {} frames in time, but the scan's stack is {}. An array other than a .cfl needs --frames "
      "(frames= in Python)",
      options.basis ? "the basis" : "a prior along time", options.basis ? std::to_string(rows) : "several",
      dataset.stack.empty() ? Shape{1} : dataset.stack);
}

template <class T>
bool is_same(const std::optional<View<const T>>& a, const std::optional<View<const T>>& b) {
  return a && b ? a->data == b->data : !a && !b;
}

}  // namespace

Jobs::Jobs(const Dataset& dataset)
    : dataset_(&dataset), stack_(dataset.stack), dimensions_(dataset.layout.stack) {
  require(dataset.frames.size() == size(), "a stack of {} has {} frames", dataset.stack,
          dataset.frames.size());
}

Jobs::Jobs(const Dataset& dataset, const mri::ReconstructionOptions& options) : Jobs(dataset) {
  if (!options.basis && options.time_regulariser == mri::TimeRegulariser::none) return;
  const Index axis = time_axis(dataset, options);
  length_ = stack_[axis];
  stride_ = element_count({stack_.begin() + axis + 1, stack_.end()});
  stack_.erase(stack_.begin() + axis);
  dimensions_.erase(dimensions_.begin() + axis);
}

Index Jobs::first_of_slice(Index job) const {
  constexpr std::array same_place{dimension::contrast, dimension::set, dimension::repetition,
                                  dimension::phase};
  Index stride = 1;
  for (Index axis = std::ssize(stack_) - 1; axis >= 0; stride *= stack_[axis--]) {
    if (axis < std::ssize(dimensions_) && std::ranges::contains(same_place, dimensions_[axis]))
      job -= job / stride % stack_[axis] * stride;
  }
  return job;
}

Frame Jobs::read(Index job, const Execution& execution) const {
  Frame joined = dataset_->frames.read(frame_index(job, 0), execution);
  if (length_ == 1) return joined;
  const Execution on_host{.device = Device::cpu(), .threads = execution.threads};
  Array<Complex64> kspace;
  Array<float> trajectory;
  for (Index time = 0; time < length_; ++time) {
    const Frame frame = time == 0 ? joined : dataset_->frames.read(frame_index(job, time), execution);
    require(is_same(frame.maps, joined.maps) && is_same(frame.field_map, joined.field_map) &&
                is_same(frame.anatomy, joined.anatomy),
            "frames that are solved together share their maps, field map and anatomy, but each was given its "
            "own. Give one for all; recon --save-maps writes such maps");
    store_frame(frame.scan.kspace, time, {length_}, kspace, on_host);
    if (frame.scan.trajectory) store_frame(*frame.scan.trajectory, time, {length_}, trajectory, on_host);
  }
  joined.scan.frames = length_;
  joined.scan.kspace = keep(joined, std::move(kspace));
  // A trajectory that all frames share costs the solver less if it is given once.
  const Index per_frame = trajectory.size() / length_;
  if (!std::equal(trajectory.data() + per_frame, trajectory.data() + trajectory.size(), trajectory.data()))
    joined.scan.trajectory = keep(joined, std::move(trajectory));
  return joined;
}

Jobs::Source Jobs::in_order() const {
  return
      [next = Index{0}, end = size()]() mutable { return next < end ? std::optional(next++) : std::nullopt; };
}

void Jobs::run(const Source& source, int workers, const Execution& execution, const Work& work) const {
  std::atomic<bool> stopped = false;
  std::exception_ptr fault;
  const auto take_jobs = [&](bool reports) {
    Index job = 0;
    Execution own = execution;
    if (workers > 1) own.threads = (execution.threads > 0 ? execution.threads : default_threads()) / workers;
    if (size() > 1) {
      own.progress = [&](const Progress& progress) {
        if (stopped) throw Error("another frame failed");
        if (!reports || !execution.progress) return;
        const std::string stage = fmt::format("frame {}/{}: {}", job + 1, size(), progress.stage);
        execution.progress({.stage = stage, .done = progress.done, .total = progress.total});
      };
    }
    try {
      for (auto next = source(); next && !stopped; next = source()) work(job = *next, own);
    } catch (const InvalidArgument& error) {
      const std::string frame = size() > 1 ? fmt::format("frame {}/{}: ", job + 1, size()) : "";
      if (!stopped.exchange(true)) fault = std::make_exception_ptr(InvalidArgument(frame + error.what()));
    } catch (...) {
      if (!stopped.exchange(true)) fault = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int worker = 1; worker < workers; ++worker) others.emplace_back(take_jobs, false);
    take_jobs(true);
  }
  if (fault) std::rethrow_exception(fault);
}

}  // namespace lanewise::io

#include "io/job_solver.hpp"

#include <chrono>
#include <mutex>

#include "core/memory.hpp"
#include "io/arranged.hpp"
#include "io/frame_phases.hpp"
#include "lanewise/partial_fourier.hpp"
#include "mri/problem.hpp"

namespace lanewise::io {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

bool is_blank(const View<const Complex64>& view) {
  if (view.device.is_cuda()) return false;
  if (view.rank() == 0) return *view.data == 0.0F;
  for (Index index = 0; index < view.shape.front(); ++index) {
    if (view.rank() == 1 ? view.data[index * view.strides.front()] != 0.0F : !is_blank(subview(view, index)))
      return false;
  }
  return true;
}

}  // namespace

JobSolver::JobSolver(const Dataset& dataset, const mri::ReconstructionOptions& options, bool keep_maps)
    : dataset_(&dataset), jobs_(dataset, options), options_(options), keep_maps_(keep_maps) {}

void JobSolver::run(const Jobs::Source& source, Index count, const Sink& sink,
                    const Execution& execution) && {
  std::mutex mutex;
  const auto next = [&] {
    const std::scoped_lock lock(mutex);
    return source();
  };
  const auto work = [&](Index job, const Execution& own) {
    SolvedJob solved = solve(job, own);
    const std::scoped_lock lock(mutex);
    sink(std::move(solved));
  };
  std::optional<Index> first = source();
  if (!first) return;
  jobs_.run([&] { return std::exchange(first, {}); }, 1, execution, work);
  workers_ = count_workers(count, execution);
  if (options_.max_memory) *options_.max_memory /= workers_;
  jobs_.run(next, workers_, execution, work);
}

/// Small frames keep a CPU's cores busier side by side than one after another.
int JobSolver::count_workers(Index jobs, const Execution& execution) const {
  constexpr Index most_bytes = Index{2} << 30;
  if (device_.is_cuda() || jobs <= 2) return 1;
  const Index room =
      std::min({most_bytes, available_host_bytes() / 2, options_.max_memory.value_or(most_bytes)});
  const Index threads = execution.threads > 0 ? execution.threads : default_threads();
  return static_cast<int>(std::clamp<Index>(room / job_bytes_, 1, std::min(threads, jobs - 1)));
}

mri::ReconstructionOptions JobSolver::options_for(Index job, const Frame& frame) const {
  mri::ReconstructionOptions options = options_;
  options.return_maps = options_.return_maps && (keep_maps_ || job == jobs_.size() / 2);
  if (!options.maps) options.maps = frame.maps;
  if (!options.field_map) options.field_map = frame.field_map;
  if (!options.reference) options.reference = frame.anatomy;
  return options;
}

Shape JobSolver::shape_of_first_job(const Execution& execution) const {
  const Frame frame = jobs_.read(0, execution);
  return mri::Problem(Context(execution, Device::cpu()), frame.scan, options_for(0, frame).maps).shape;
}

void JobSolver::remember(Index job, SharedMaps maps) {
  const std::scoped_lock lock(mutex_);
  first_maps_.erase(job);
  if (std::ssize(first_maps_) >= workers_) first_maps_.erase(first_maps_.begin());
  first_maps_.emplace(job, std::move(maps));
}

JobSolver::SharedMaps JobSolver::maps_of(Index job, const Execution& execution) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = first_maps_.find(job); found != first_maps_.end()) return found->second;
  }
  Frame frame = jobs_.read(job, execution);
  if (frame.scan.shape.empty()) frame.scan.shape = shape_;
  const mri::ReconstructionOptions quick{.lambda = 0,
                                         .iterations = 1,
                                         .precondition = false,
                                         .espirit = options_.espirit,
                                         .virtual_coils = options_.virtual_coils,
                                         .correct_delays = options_.correct_delays,
                                         .max_memory = options_.max_memory};
  SharedMaps maps;
  if (!is_blank(frame.scan.kspace))
    maps = std::make_shared<Array<Complex64>>(mri::reconstruct(frame.scan, quick, execution).maps);
  remember(job, maps);
  return maps;
}

void JobSolver::match_first_of_slice(Index job, mri::Reconstruction& solved, const Execution& execution) {
  const Index first = jobs_.first_of_slice(job);
  if (job == first) {
    const auto maps = std::make_shared<Array<Complex64>>(std::move(solved.maps));
    solved.maps = {std::shared_ptr<void>(maps, maps->data()), maps->shape(), maps->device()};
    remember(job, maps);
  } else if (const SharedMaps maps = maps_of(first, execution);
             maps && maps->shape() == solved.maps.shape()) {
    match_phase(maps->data(), solved.maps, {&solved.image, &solved.components}, execution);
  }
}

SolvedJob JobSolver::solve(Index job, const Execution& execution) {
  Clock::time_point start = Clock::now();
  Frame frame = jobs_.read(job, execution);
  const double reading = seconds_since(start);
  // A trajectory that turns from frame to frame need not suggest the same size each time.
  const bool is_first = job_bytes_ == 0;
  if (frame.scan.shape.empty())
    frame.scan.shape = is_first && job > 0 ? shape_of_first_job(execution) : shape_;
  mri::ReconstructionOptions options = options_for(job, frame);
  // A slice that misses a simulated object has no maps to estimate, and its image is zero by any method.
  const bool blank =
      jobs_.size() > 1 && options.method == mri::Method::cg && !options.maps && is_blank(frame.scan.kspace);
  if (blank) options = {.method = mri::Method::gridding, .max_memory = options.max_memory};
  const bool wants_maps = options.return_maps;
  const bool matches_phase = options.method == mri::Method::cg && !options.maps &&
                             options.espirit.sets == 1 && !frame.scan.kspace.device.is_cuda() &&
                             jobs_.first_of_slice(jobs_.size() - 1) != jobs_.size() - 1;
  options.return_maps |= matches_phase;
  mri::Reconstruction solved = mri::reconstruct(frame.scan, options, execution);
  solved.timings.push_back({.stage = "reading", .seconds = reading});

  start = Clock::now();
  Steps steps{.maps_given = options.maps.has_value(),
              .whitened = frame.scan.noise && options.method == mri::Method::cg};
  // Without maps, gridding leaves the image no phase.
  if (dataset_->partial_fourier && (options.method == mri::Method::cg || options.maps)) {
    const View<const Complex64>& kspace = frame.scan.kspace;
    steps.partial_fourier = mri::complete_partial_fourier(
        solved.image, jobs_.length() > 1 ? subview(kspace, 0) : kspace, execution);
  }
  if (steps.partial_fourier)
    solved.timings.push_back({.stage = "partial Fourier", .seconds = seconds_since(start)});

  Shape shape(solved.image.shape().begin() + (jobs_.length() > 1 ? 1 : 0), solved.image.shape().end());
  if (is_first) {
    shape_ = shape;
    device_ = solved.device;
    // Generously: a few copies of the data, and a padded workspace for each coil.
    job_bytes_ = Index{sizeof(Complex64)} *
                 ((4 * frame.scan.kspace.size()) + ((32 + 8 * solved.coils) * solved.image.size()));
  }
  if (matches_phase) match_first_of_slice(job, solved, execution);
  if (!wants_maps) solved.maps = {};
  return {.job = job,
          .result = std::move(solved),
          .steps = steps,
          .blank = blank,
          .shape = std::move(shape),
          .field_of_view = frame.scan.field_of_view};
}

}  // namespace lanewise::io

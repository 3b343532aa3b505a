#include "io/reconstruct.hpp"

#include <fmt/format.h>

#include "io/cfl.hpp"
#include "io/frame_phases.hpp"
#include "io/stacking.hpp"
#include "lanewise/version.hpp"

namespace lanewise::io {
namespace {

/// Allocates a stack as zeros, which the frames that have no such part leave as they are.
void start_blank(Shape stack, const Shape& of_frame, Array<Complex64>& stacked) {
  if (stack.empty() || !stacked.empty()) return;
  stack.insert(stack.end(), of_frame.begin(), of_frame.end());
  stacked = Array<Complex64>(stack);
  std::fill_n(stacked.data(), stacked.size(), Complex64{});
}

/// Moves a single whole frame, and copies any other.
void stack_up(Array<Complex64> frame, const Shape& crop, Index index, const Shape& stack,
              Array<Complex64>& stacked) {
  if (stack.empty() && crop.empty()) {
    stacked = std::move(frame);
    return;
  }
  const View<const Complex64> kept = central_part(std::as_const(frame).view(), crop);
  if (!kept.device.is_cuda()) start_blank(stack, kept.shape, stacked);
  store_frame(kept, index, stack, stacked, {.threads = 1});
}

Layout layout_of(const Dataset& dataset, const std::vector<double>& extent, const Shape& shape) {
  Layout layout = dataset.layout;
  if (layout.geometry.voxel_size || extent.size() != shape.size()) return layout;
  Vector3 voxel{1, 1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    voxel.at(layout.space.empty() ? axis : layout.space[axis]) =
        1000 * extent[axis] / static_cast<double>(shape[axis]);
  }
  layout.geometry.voxel_size = voxel;
  return layout;
}

std::string name_of_method(const mri::ReconstructionOptions& options) {
  if (options.method == mri::Method::gridding) return "gridding";
  const bool quadratic =
      options.regulariser == mri::Regulariser::l2 || options.regulariser == mri::Regulariser::anatomical;
  return quadratic && options.time_regulariser == mri::TimeRegulariser::none ? "cg"
                                                                             : "iterative, with an L1 prior";
}

Facts settings_of(const mri::ReconstructionOptions& options, const mri::Reconstruction& result,
                  const Steps& steps) {
  const bool iterates = options.method == mri::Method::cg;
  const auto number = [](double value) { return fmt::format("{:.4g}", value); };
  Facts facts{{"software", fmt::format("Lanewise {}", version())}};
  const auto add_if = [&](bool applies, const char* name, const std::string& value) {
    if (applies) facts.emplace_back(name, value);
  };
  const mri::EspiritOptions& espirit = options.espirit;
  add_if(true, "method", name_of_method(options) + (options.exact ? ", by the exact sum" : ""));
  add_if(iterates || steps.maps_given, "maps", steps.maps_given ? "given" : "estimated");
  add_if(iterates && !steps.maps_given, "espirit",
         fmt::format("calibration {}, kernel {}, threshold {}, crop {}, sets {}", espirit.calibration_size,
                     espirit.kernel_size ? std::to_string(*espirit.kernel_size) : "auto", espirit.threshold,
                     espirit.crop, espirit.sets));
  add_if(steps.whitened, "whitening", "by the noise scan");
  add_if(result.virtual_coils > 0 && result.virtual_coils < result.coils, "virtual coils",
         std::to_string(result.virtual_coils));
  add_if(result.delays.has_value(), "delays",
         fmt::format("{:.3f}", fmt::join(result.delays.value_or(Vector3{}), ", ")));
  add_if(
      result.segments > 0, "field map",
      fmt::format("{} time segments{}", result.segments, options.smooth_field_map ? "" : ", not smoothed"));
  add_if(steps.partial_fourier, "partial Fourier", "POCS");
  add_if(iterates, "regulariser", to_string(options.regulariser));
  add_if(iterates, "lambda", number(result.lambda));
  add_if(options.regulariser == mri::Regulariser::anatomical, "edge threshold",
         number(options.edge_threshold));
  add_if(options.time_regulariser != mri::TimeRegulariser::none, "along time",
         fmt::format("{}, lambda {}", to_string(options.time_regulariser), number(result.time_lambda)));
  add_if(options.basis.has_value(), "basis",
         to_string(options.basis.value_or(View<const Complex64>{}).shape));
  add_if(result.noise_level.has_value(), "noise level", number(result.noise_level.value_or(0)));
  add_if(iterates, "iterations", std::to_string(result.residuals.size()));
  add_if(options.tolerance.has_value(), "tolerance", number(options.tolerance.value_or(0)));
  add_if(!options.precondition, "preconditioner", "none");
  return facts;
}

}  // namespace

Gatherer::Gatherer(const Dataset& dataset, const mri::ReconstructionOptions& options, bool keep_maps)
    : dataset_(&dataset), jobs_(dataset, options), options_(&options), keep_maps_(keep_maps) {
  result_.timings = {{.stage = "reading", .seconds = dataset.seconds}};
}

void Gatherer::add(SolvedJob solved) {
  if (solved.job == 0) {
    shape_ = solved.shape;
    result_.layout = layout_of(*dataset_, solved.field_of_view, shape_);
  }
  solved.steps.partial_fourier |= steps_.partial_fourier;
  if (!solved.blank) steps_ = solved.steps;
  has_signal_ = has_signal_ || !solved.blank;
  keep_arrays(solved.job, solved.result);
  keep_figures(solved.job, std::move(solved.result));
}

void Gatherer::keep_arrays(Index job, mri::Reconstruction& solved) {
  const Shape& crop = dataset_->crop;
  if (jobs_.length() == 1) {
    stack_up(std::move(solved.image), crop, job, dataset_->stack, result_.image);
  } else {
    for (Index time = 0; time < jobs_.length(); ++time) {
      store_frame(central_part(subview(std::as_const(solved.image).view(), time), crop),
                  jobs_.frame_index(job, time), dataset_->stack, result_.image, {.threads = 1});
    }
  }
  if (!solved.components.empty())
    stack_up(std::move(solved.components), crop, job, jobs_.stack(), result_.components);
  if (solved.maps.empty()) return;
  const auto maps = std::make_shared<Array<Complex64>>(std::move(solved.maps));
  const auto share = [&] {
    return Array<Complex64>(std::shared_ptr<void>(maps, maps->data()), maps->shape(), maps->device());
  };
  if (job == jobs_.size() / 2) result_.middle_maps = share();

  if (keep_maps_) stack_up(share(), {}, job, jobs_.stack(), result_.maps);
}

void Gatherer::keep_figures(Index job, mri::Reconstruction solved) {
  for (const mri::StageTime& time : solved.timings) {
    const auto found = std::ranges::find(result_.timings, time.stage, &mri::StageTime::stage);
    if (found == result_.timings.end()) {
      result_.timings.push_back(time);
    } else {
      found->seconds += time.seconds;
    }
  }
  result_.converged = result_.converged && solved.converged;
  result_.samples = std::max(result_.samples, solved.samples);
  result_.coil_batches = std::max(result_.coil_batches, solved.coil_batches);
  const auto last_of = [](const std::vector<double>& residuals) {
    return residuals.empty() ? 0 : residuals.back();
  };
  if (worst_job_ &&
      std::pair(last_of(solved.residuals), -job) < std::pair(last_of(result_.residuals), -*worst_job_))
    return;
  worst_job_ = job;
  result_.residuals = std::move(solved.residuals);
  result_.lambda = solved.lambda;
  result_.time_lambda = solved.time_lambda;
  result_.noise_level = solved.noise_level;
  result_.image_level = solved.image_level;
  result_.coils = solved.coils;
  result_.virtual_coils = solved.virtual_coils;
  result_.delays = solved.delays;
  result_.segments = solved.segments;
  result_.device = solved.device;
}

DatasetReconstruction Gatherer::finish() && {
  require(has_signal_, "the k-space is zero everywhere, in all {} frames", dataset_->frames.size());
  result_.layout.settings = settings_of(*options_, result_, steps_);
  Layout of_jobs = result_.layout;
  of_jobs.stack = jobs_.dimensions();
  result_.maps_layout = layout_of_maps(of_jobs, options_->espirit);
  const Index leading =
      std::ssize(result_.components.shape()) - std::ssize(jobs_.stack()) - std::ssize(shape_);
  if (jobs_.length() > 1) of_jobs.stack.push_back(dimension::set);
  if (leading > (jobs_.length() > 1 ? 1 : 0)) of_jobs.stack.push_back(dimension::map_set);
  result_.components_layout = of_jobs;
  return std::move(result_);
}

DatasetReconstruction reconstruct(const Dataset& dataset, const mri::ReconstructionOptions& options,
                                  const Execution& execution, bool keep_maps) {
  Gatherer gatherer(dataset, options, keep_maps);
  JobSolver(dataset, options, keep_maps)
      .run(
          gatherer.jobs().in_order(), gatherer.jobs().size(),
          [&](SolvedJob solved) { gatherer.add(std::move(solved)); }, execution);
  return std::move(gatherer).finish();
}

Layout layout_of_maps(Layout of_images, const mri::EspiritOptions& options) {
  of_images.content = Content::maps;
  if (options.sets > 1) of_images.stack.push_back(dimension::map_set);
  return of_images;
}

Array<Complex64> estimate_maps(const Dataset& dataset, const mri::EspiritOptions& options,
                               const Execution& execution) {
  const Jobs jobs(dataset);
  Array<Complex64> stacked;
  Shape shape;
  jobs.run(jobs.in_order(), 1, execution, [&](Index job, const Execution& own) {
    Frame frame = jobs.read(job, own);
    if (frame.scan.shape.empty()) frame.scan.shape = shape;
    Array<Complex64> maps = mri::estimate_maps(frame.scan, options, own);
    shape.assign(maps.shape().begin() + (options.sets > 1 ? 2 : 1), maps.shape().end());
    if (const Index first = jobs.first_of_slice(job); first != job && options.sets == 1 &&
                                                      !maps.device().is_cuda() &&
                                                      maps.size() * jobs.size() == stacked.size())
      match_phase(stacked.data() + (first * maps.size()), maps, {}, own);
    stack_up(std::move(maps), {}, job, dataset.stack, stacked);
  });
  return stacked;
}

}  // namespace lanewise::io

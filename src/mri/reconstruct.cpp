#include <algorithm>
#include <chrono>

#include "core/require.hpp"
#include "mri/checks.hpp"
#include "mri/delays.hpp"
#include "mri/lambda.hpp"
#include "mri/mixing.hpp"
#include "mri/noise.hpp"
#include "mri/prepare.hpp"

namespace lanewise::mri {
namespace {

class Stopwatch {
 public:
  /// Waits for the device, and records the time since the last lap.
  void lap(const Context& context, std::string stage, Reconstruction& result) {
    context.synchronize();
    const auto now = std::chrono::steady_clock::now();
    result.timings.push_back(
        {.stage = std::move(stage),
         .seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count()});
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

Device choose_device(const Scan& scan, const ReconstructionOptions& options, const Execution& execution) {
  constexpr double set_up_passes = 8;
  constexpr double usual_segments = 10;
  constexpr double usual_solves = 7;
  // The exact sum costs about a pass for every 50 samples, each of which has up to 3 components.
  const Index exact_passes = options.exact && scan.trajectory ? scan.trajectory->size() / 150 : 0;
  const double solving =
      options.method == Method::cg ? expected_passes(options) * (options.auto_lambda ? usual_solves : 1) : 0;
  const double passes = (set_up_passes + static_cast<double>(exact_passes) + solving) *
                        (options.field_map ? usual_segments : 1);
  return choose_device_for(scan, options.maps, passes, execution);
}

Demand demand_of(const Problem& problem, const ReconstructionOptions& options, const Segments* segments,
                 const Basis* basis) {
  const bool iterates = options.method == Method::cg;
  const Index count = segments != nullptr ? segments->count() : 0;
  return {.iterates = iterates,
          .exact = options.exact,
          .sets = !options.maps && iterates ? options.espirit.sets : std::ssize(problem.maps),
          .unknowns = basis != nullptr ? basis->rank() : problem.frames,
          .segments = count,
          .kernels = count_kernels(problem, basis) * std::max<Index>(count, 1),
          .prior_arrays = Priors::arrays_needed(options, problem),
          .searches = options.auto_lambda};
}

Index limit_for(const Context& context, const Problem& problem, const Demand& demand,
                std::optional<Index> max_memory) {
  return memory_limit(context, max_memory, bytes_needed(context, problem, demand, {.batch = problem.coils}));
}

/// On the host if the coils' arrays do not fit the GPU whole.
Preparation prepare_where_it_fits(const Context& context, Problem& problem, const Scan& scan,
                                  const ReconstructionOptions& options, const Demand& demand) {
  const Index limit = limit_for(context, problem, demand, options.max_memory);
  // A job that can never fit is refused before any work is done.
  (void)fit_budget(context, problem, demand, limit);
  const Index mixed_bytes =
      (problem.kspace.size() + (demand.sets * problem.coils * problem.pixels())) * value_bytes;
  if (!context.on_gpu() || bytes_needed(context, problem, demand, {.batch = 1}) + mixed_bytes <= limit) {
    Preparation made = prepare(context, problem, scan, options);
    if (!context.on_gpu()) made.bytes = 0;
    return made;
  }
  const Context host(context.execution(), Device::cpu());
  // A CPU context cannot wait for the stream that the caller's arrays are ordered on.
  context.synchronize();
  Problem on_host(host, scan, options.maps);
  Preparation made = prepare(host, on_host, scan, options);
  made.bytes = 0;
  problem.kspace = on_host.kspace;
  problem.maps = on_host.maps;
  problem.coils = on_host.coils;
  return made;
}

Shape with_leading(Shape shape, std::initializer_list<Index> lengths) {
  for (const Index length : lengths) {
    if (length > 1) shape.insert(shape.begin(), length);
  }
  return shape;
}

/// `unknowns` times `scale` are (frame or coefficient, set, pixels) in the caller's units.
void deliver(const Context& context, const Model& model, const Cfloat* unknowns, double scale, Device device,
             Reconstruction& result) {
  const Problem& problem = *model.problem;
  const Index size = model.image_size();
  const Index sets = size / problem.pixels();
  const auto scaled = [&](const Cfloat* values, const Buffer<Cfloat>& out, const Shape& shape) {
    run(context, MultiplyCoils{.in = values,
                               .coils = 1,
                               .pixels = out.size(),
                               .scale = static_cast<float>(scale),
                               .out = out.data()});
    return to_array<Complex64>(context, out, shape, device);
  };
  const auto mixed = [&](const Matrix& matrix) {
    const Buffer<Cfloat> out(context, matrix.rows * size);
    mix_coils(context, matrix, unknowns, size, out.data());
    return out;
  };

  Buffer<Cfloat> frames;
  if (model.basis != nullptr) {
    Shape shape = with_leading(problem.shape, {sets});
    shape.insert(shape.begin(), model.unknowns());
    const Buffer<Cfloat> coefficients = mixed(model.basis->to_given());
    result.components = scaled(coefficients.data(), coefficients, shape);
    frames = mixed(model.basis->to_frames());
    unknowns = frames.data();
  } else if (sets > 1) {
    result.components = scaled(unknowns, {context, problem.frames * size},
                               with_leading(problem.shape, {sets, problem.frames}));
  }
  const Buffer<Cfloat> image(context, problem.frames * problem.pixels());
  if (sets > 1) {
    run(context, CombineSets{.images = unknowns,
                             .frames = problem.frames,
                             .sets = sets,
                             .pixels = problem.pixels(),
                             .combined = image.data()});
    unknowns = image.data();
  }
  result.image = scaled(unknowns, image, with_leading(problem.shape, {problem.frames}));
}

template <class T>
const T* address_of(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

void solve(const Context& context, const Model& model, const Scan& scan, const ReconstructionOptions& options,
           Stopwatch& stopwatch, Reconstruction& result) {
  System system = assemble(context, model);
  result.samples = system.samples;
  stopwatch.lap(context, "transforming", result);
  Fit fit = fit_image(context, model, std::move(system), options, result.noise_level);
  result.lambda = fit.lambda;
  result.time_lambda = fit.time_lambda;
  result.image_level = fit.level * model.result_scale();
  result.residuals = std::move(fit.solution.residuals);
  result.converged = fit.solution.converged;
  deliver(context, model, fit.solution.unknowns(), model.result_scale(), scan.kspace.device, result);
  stopwatch.lap(context, "solving", result);
}

}  // namespace

Reconstruction reconstruct(const Scan& scan, const ReconstructionOptions& options,
                           const Execution& execution) {
  check(scan, options);
  const bool iterates = options.method == Method::cg;
  Stopwatch stopwatch;
  const Context context(execution, choose_device(scan, options, execution));
  Reconstruction result;
  result.device = context.device();

  Scan settled = scan;
  Array<float> corrected;
  if (options.correct_delays && scan.trajectory) {
    const std::optional<GradientDelays> delays = estimate_delays(context, scan);
    if (!delays)
      fail("gradient delays cannot be estimated: they need straight spokes through the centre of k-space");
    // The corrected spokes reach a little further, which must not change the image's size.
    settled.shape = Problem(context, scan, options.maps).shape;
    corrected = correct_delays(context, *scan.trajectory, *delays);
    settled.trajectory = std::as_const(corrected).view();
    result.delays = {delays->xx, delays->yy, delays->xy};
    stopwatch.lap(context, "correcting delays", result);
  }

  Problem problem(context, settled, options.maps);
  check(problem, options);
  result.coils = problem.coils;
  std::optional<Segments> segments;
  if (options.field_map)
    result.segments = static_cast<int>(segments.emplace(context, problem, settled, options).count());
  std::optional<Basis> basis;
  if (options.basis) basis.emplace(context, *options.basis, problem.frames);
  const Demand demand = demand_of(problem, options, address_of(segments), address_of(basis));

  Preparation made;
  if (needs_preparing(settled, options)) {
    made = prepare_where_it_fits(context, problem, settled, options, demand);
    stopwatch.lap(context, "calibrating", result);
  }
  std::optional<Index> allowed = options.max_memory;
  if (allowed) *allowed -= made.bytes;
  const Budget budget = fit_budget(context, problem, demand, limit_for(context, problem, demand, allowed));
  result.maps = std::move(made.estimated_maps);
  result.virtual_coils = problem.coils;
  result.coil_batches = ceil_div(problem.coils, budget.batch);

  const CoilArray kspace(context, problem.kspace, "the k-space", budget.batch, budget.holds_kspace,
                         problem.frames);
  std::optional<Sensitivities> maps;
  if (!problem.maps.empty()) maps.emplace(context, problem, budget, !options.maps);
  const Model model{.problem = &problem,
                    .budget = budget,
                    .kspace = &kspace,
                    .maps = address_of(maps),
                    .segments = address_of(segments),
                    .basis = address_of(basis),
                    .exact = options.exact};
  if (iterates) {
    result.noise_level = made.noise_level ? made.noise_level : settled.noise_level;
    if (!result.noise_level && needs_noise_level(options)) result.noise_level = estimate_noise(context, scan);
    solve(context, model, settled, options, stopwatch, result);
  } else {
    const Gridded gridded = grid(context, model);
    result.samples = gridded.samples;
    deliver(context, model, gridded.images.data(), 1, settled.kspace.device, result);
    stopwatch.lap(context, "gridding", result);
  }
  return result;
}

}  // namespace lanewise::mri

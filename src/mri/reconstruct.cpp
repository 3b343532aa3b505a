#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "mri/coils.hpp"
#include "mri/encoding.hpp"
#include "mri/espirit.hpp"
#include "mri/solve.hpp"

namespace lanewise::mri {
namespace {

// The defaults; docs/reconstruction.md gives the reasons.
constexpr double default_lambda = 0.01;
constexpr int default_iteration_cap = 48;
constexpr int iteration_cap_with_tolerance = 300;
constexpr double default_step_tolerance = 3e-3;
constexpr int most_iterations = 1'000'000;

void check(const ReconstructionOptions& options) {
  if (options.lambda)
    require(*options.lambda >= 0 && *options.lambda < 1e30,
            "lambda is {}; expected a finite number, 0 or more", *options.lambda);
  if (options.iterations) {
    require(*options.iterations >= 1 && *options.iterations <= most_iterations,
            "iterations is {}; expected 1 to {}", *options.iterations, most_iterations);
  }
  if (options.tolerance)
    require(*options.tolerance > 0 && *options.tolerance < 1,
            "the tolerance is {}; expected a number between 0 and 1", *options.tolerance);
}

linalg::CgLimits limits_of(const ReconstructionOptions& options) {
  if (options.tolerance)
    return {.iterations = options.iterations.value_or(iteration_cap_with_tolerance),
            .tolerance = *options.tolerance};
  if (options.iterations) return {.iterations = *options.iterations};
  return {.iterations = default_iteration_cap, .step_tolerance = default_step_tolerance};
}

/// The most that the job holds at once, beyond the caller's arrays.
Index bytes_needed(const Context& context, const Problem& problem, const ReconstructionOptions& options) {
  constexpr Index value = sizeof(Cfloat);
  const Index image = problem.pixels() * value;
  const bool iterates = options.method == Method::cg;
  Index held = (options.exact ? 4 : 2) * image;
  if (!is_usable_in_place(context, problem.kspace)) held += problem.kspace.size() * value;
  if (problem.maps ? !is_usable_in_place(context, *problem.maps) : iterates) held += problem.coils * image;

  Index transforming = 3 * image;
  if (problem.trajectory) {
    const Index blocks = nufft::PointSpread<float>::block_count(problem.image, problem.sampling.on_grid);
    transforming = nufft::Plan<float>::bytes_needed(context.on_gpu(), problem.image, problem.samples(),
                                                    transform_options, std::max(problem.coils, blocks)) +
                   (blocks * problem.samples() * value);
  }
  const auto on_grid = problem.trajectory ? problem.sampling.on_grid : std::array{true, true, true};
  const auto shape = nufft::PointSpread<float>::normal_shape(context.target(), problem.image, on_grid);
  const Index solving =
      iterates ? fft::Convolution<float>::bytes_needed(context.target(), shape, problem.coils) + (5 * image)
               : 0;
  return held + std::max(transforming, solving);
}

/// Coil maps, with their power evened out.
struct Sensitivities {
  const Cfloat* maps;
  Buffer<Cfloat> balance;
  /// `MapPower::typical`
  double power;
};

Sensitivities weigh(const Context& context, const Problem& problem, const Cfloat* maps, float scale) {
  const Buffer<Cfloat> balance(context, problem.pixels());
  const Buffer<MapPower> found(context, 1);
  const auto scratch = ReductionScratch::make(context);
  run(context, BalanceMaps{.maps = maps,
                           .coils = problem.coils,
                           .pixels = problem.pixels(),
                           .scale = scale,
                           .scratch = scratch.data(),
                           .power = found.data(),
                           .balance = balance.data()});
  const MapPower power = found.to_host(context)[0];
  require(power.pixels > 0, "{}",
          problem.maps ? "the maps are zero everywhere"
                       : "no coil maps could be estimated: the centre of k-space holds no consistent signal");
  const double typical = power.typical / scale / scale;
  require(typical > 1e-24 && typical < 1e24, "the maps have a norm of about {:.3g}; expected 1e-12 to 1e12",
          std::sqrt(typical));
  return {.maps = maps, .balance = balance, .power = typical};
}

Buffer<Cfloat> grid(const Context& context, const Problem& problem, const CoilData& kspace,
                    const std::optional<Sensitivities>& coils, bool exact, Reconstruction& result) {
  const Encoding encoding(context, problem, kspace.values.data(), exact);
  const Buffer<Cfloat> image(context, problem.pixels());
  encoding.combine(context, coils ? coils->maps : nullptr, kspace.scale, true, image.data());
  run(context, FinishGridding{.image = image.data(),
                              .balance = coils ? coils->balance.data() : nullptr,
                              .pixels = problem.pixels(),
                              .scale = static_cast<float>(1 / (kspace.scale * (coils ? coils->power : 1)))});
  result.samples = encoding.samples();
  return image;
}

Buffer<Cfloat> iterate(const Context& context, Problem& problem, const CoilData& kspace,
                       const Sensitivities& coils, const ReconstructionOptions& options,
                       Reconstruction& result) {
  result.lambda = options.lambda.value_or(default_lambda * coils.power);
  // Aᴴy is brought near 1, so that the solver's squares stay in range whatever the units of the data and the
  // maps.
  const double scale = kspace.scale * std::exp2(-std::round(std::log2(coils.power) / 2));
  const Buffer<Cfloat> image(context, problem.pixels());

  // Each stage frees its memory before the next one takes its own.
  const NormalSolver solver = [&] {
    const nufft::PointSpread<float> point_spread = [&] {
      const Encoding encoding(context, problem, kspace.values.data(), options.exact);
      result.samples = encoding.samples();
      encoding.combine(context, coils.maps, static_cast<float>(scale), false, image.data());
      return encoding.point_spread(context);
    }();
    // Cartesian samples are never denser than the grid, so there is nothing to even out.
    std::optional<double> density_floor;
    if (options.precondition && problem.trajectory) {
      density_floor =
          std::min(1.0, static_cast<double>(result.samples) / static_cast<double>(problem.pixels()));
    }
    problem.trajectory.reset();
    return NormalSolver(context, point_spread,
                        {.pixels = problem.pixels(),
                         .maps = coils.maps,
                         .coils = problem.coils,
                         .map_power = coils.power,
                         .balance = coils.balance.data(),
                         .lambda = result.lambda},
                        density_floor);
  }();

  const linalg::CgLimits limits = limits_of(options);
  linalg::CgResult<float> solution = solver.solve(context, image.data(), 1, limits);
  run(context, MultiplyCoils{.in = reinterpret_cast<const Cfloat*>(solution.x.data()),
                             .coils = 1,
                             .pixels = problem.pixels(),
                             .scale = static_cast<float>(1 / (scale * coils.power)),
                             .out = image.data()});
  result.residuals = std::move(solution.residuals);
  result.converged = !options.tolerance || solution.stop == linalg::CgStop::converged;
  // Once nothing is left to reduce, further iterations leave the image and its residual as they are.
  if (options.iterations && !options.tolerance) {
    result.residuals.resize(limits.iterations, result.residuals.empty() ? 0 : result.residuals.back());
  }
  return image;
}

}  // namespace

Reconstruction reconstruct(const Scan& scan, const ReconstructionOptions& options,
                           const Execution& execution) {
  check(options);
  require(scan.frames == 1 && !scan.noise && options.espirit.sets == 1 &&
              options.regulariser == Regulariser::l2 && !options.auto_lambda && !options.reference &&
              options.time_regulariser == TimeRegulariser::none && !options.time_lambda && !options.basis &&
              !options.field_map && !options.segments && options.virtual_coils.value_or(0) == 0 &&
              !options.correct_delays && !options.max_memory,
          "this build reconstructs only one frame with an l2 prior, one set of maps and no corrections");
  const bool iterates = options.method == Method::cg;
  constexpr double set_up_passes = 8;
  // The exact sum costs about a pass for every 50 samples, each of which has up to 3 components.
  const Index exact_passes = options.exact && scan.trajectory ? scan.trajectory->size() / 150 : 0;
  const double passes = set_up_passes + static_cast<double>(exact_passes) +
                        (iterates ? options.iterations.value_or(default_iteration_cap / 2) : 0);
  const Context context(execution, choose_device_for(scan, options.maps, passes, execution));
  Problem problem(context, scan, options.maps);
  require_memory(context, bytes_needed(context, problem, options),
                 fmt::format("reconstructing {} from {} coils", problem.shape, problem.coils));
  const CoilData kspace(context, problem.kspace, "the k-space");

  Reconstruction result;
  result.coils = result.virtual_coils = problem.coils;
  result.device = context.device();
  CoilData given_maps;
  Buffer<Cfloat> estimated_maps;
  std::optional<Sensitivities> coils;
  if (problem.maps) {
    given_maps = {context, *problem.maps, "the maps"};
    coils = weigh(context, problem, given_maps.values.data(), given_maps.scale);
  } else if (iterates) {
    estimated_maps = estimate_maps(context, problem, kspace, options.espirit);
    coils = weigh(context, problem, estimated_maps.data(), 1);
  }

  const Buffer<Cfloat> image = iterates && coils
                                   ? iterate(context, problem, kspace, *coils, options, result)
                                   : grid(context, problem, kspace, coils, options.exact, result);
  result.image = to_array<Complex64>(context, image, problem.shape, scan.kspace.device);
  if (estimated_maps.size() > 0)
    result.maps = to_array<Complex64>(context, estimated_maps, problem.maps_shape(), scan.kspace.device);
  context.synchronize();
  return result;
}

}  // namespace lanewise::mri

#include "mri/lambda.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/require.hpp"
#include "lanewise/roots.hpp"

namespace lanewise::mri {
namespace {

/// λ over the squared noise: the image's squared level over its power in what the scan sees least well.
double wiener_factor(const Problem& problem, const System& system) {
  // That is detail, unless the centre has gaps too. Then the whole object folds over, and λ leaves it folded.
  if (!problem.trajectory) return system.gaps_at_centre ? 2 : 10;
  // The first look at spokes in three dimensions is still blurred, and so too dark.
  const bool is_ball = problem.image[0] > 1 && !std::ranges::contains(problem.on_grid(), true);
  return is_ball ? 5 : 16;
}

/// `noise` is relative to the image's level. The constants were fitted to the errors of simulated and
/// retrospectively undersampled scans.
Lambdas default_lambdas(const Problem& problem, const ReconstructionOptions& options, double noise,
                        const System& system, const FirstLook& look) {
  const double density = system.density;
  // Even with no noise, the sparse rim of k-space rings. Damping it must leave the image's level alone.
  const auto floor = [&](double of_density, double of_signal) {
    return std::min(of_density * density, of_signal * look.signal_density);
  };
  const double threshold = options.regulariser == Regulariser::tv ? 0.85 : 0.65;
  Lambdas lambdas{.space = (threshold * noise * std::sqrt(density)) + floor(0.016, 0.0005),
                  .time = (0.7 * noise) + 0.02};
  if (options.regulariser == Regulariser::anatomical) {
    lambdas.space = 0.3 + std::pow(0.3 * noise / options.edge_threshold, 2);
  } else if (options.regulariser == Regulariser::l2 && options.time_regulariser != TimeRegulariser::none) {
    // This only pins down what no frame sees.
    lambdas.space = (0.1 * noise * noise) + floor(0.03, 0.0005);
  } else if (options.regulariser == Regulariser::l2) {
    const double wiener = wiener_factor(problem, system) * noise * noise;
    // More would dim the image, which is all that λ does to a Cartesian scan with every sample.
    const double most = look.signal_density * (problem.trajectory ? 0.15 : 0.35 * (1 - density));
    lambdas.space = (most > 0 ? wiener * most / (wiener + most) : 0) +
                    floor(0.055, problem.trajectory ? 0.0025 : 0.00025);
  } else if (options.time_regulariser != TimeRegulariser::none) {
    // The frames already average each other's noise.
    lambdas.space /= 4;
  }
  return lambdas;
}

/// The λ at which the misfit is what noise alone would leave (Morozov's discrepancy principle). `lambdas_at`
/// multiplies those that are free by a factor, and the search is over its logarithm.
template <class LambdasAt>
std::pair<Solution, Lambdas> match_noise(const Context& context, const Model& model, System& system,
                                         const ReconstructionOptions& options, const LambdasAt& lambdas_at,
                                         double level, double noise_level) {
  const double lowest = std::log(1e-2);
  // A fully sampled Cartesian scan's default is next to nothing, however noisy it is.
  const bool starts_low = !model.problem->trajectory && options.regulariser == Regulariser::l2 &&
                          options.time_regulariser == TimeRegulariser::none;
  const double highest = std::log(starts_low ? 1e5 : 1e4);
  const auto measured = static_cast<double>(system.samples * model.problem->coils);
  const double variance = noise_level * noise_level;

  std::pair<Solution, Lambdas> best;
  double least_gap = std::numeric_limits<double>::infinity();
  std::optional<double> floor;
  double target = 0;
  const auto gap = [&](double log_factor) {
    const Lambdas lambdas = lambdas_at(std::exp(log_factor));
    Solution solution = minimise(context, model, system, options, lambdas, level, true);
    const double found = misfit(context, model, solution.unknowns());
    if (!floor) {
      // Errors of the maps and the trajectory can leave more than the noise at any λ. The misfit may then
      // rise by a share of the noise that the unknowns absorb.
      constexpr double least_rise = 0.1;
      floor = found;
      target = std::max(measured * variance,
                        found + (least_rise * variance *
                                 std::min(measured, static_cast<double>(system.right_side.size()))));
    }
    const double rise = std::max(found - *floor, 0.0);
    const double value = (rise - (target - *floor)) / (rise + (target - *floor));
    if (std::abs(value) < least_gap) {
      least_gap = std::abs(value);
      best = {std::move(solution), lambdas};
    }
    return value;
  };
  const double at_lowest = gap(lowest);
  const Root root = find_root([&](double x) { return x == lowest ? at_lowest : gap(x); }, lowest, highest,
                              {.xtol = 0.02, .ftol = 0.01, .max_iterations = 20});
  require(
      root.status != RootStatus::no_sign_change,
      "no lambda leaves a misfit as large as noise of {:.4g} a sample would; expected less noise than signal",
      noise_level);
  return best;
}

}  // namespace

bool needs_noise_level(const ReconstructionOptions& options) {
  return !options.lambda || (options.time_regulariser != TimeRegulariser::none && !options.time_lambda);
}

Fit fit_image(const Context& context, const Model& model, System system, const ReconstructionOptions& options,
              std::optional<double> noise_level) {
  const bool in_time = options.time_regulariser != TimeRegulariser::none;
  const double power = model.maps->power();
  const double unit = is_quadratic(options.regulariser) ? power : 1;
  const bool needs_level = needs_noise_level(options) || in_time || !is_quadratic(options.regulariser);
  const FirstLook look = needs_level ? look_at(context, model, system) : FirstLook{};
  const double level = look.level;
  const double noise =
      level > 0 ? noise_level.value_or(0) * model.data_scale() * std::sqrt(power) / level : 0;
  const Lambdas defaults = default_lambdas(*model.problem, options, noise, system, look);
  const auto lambdas_at = [&](double factor) {
    return Lambdas{.space = options.lambda ? *options.lambda / unit : factor * defaults.space,
                   .time = in_time ? options.time_lambda.value_or(factor * defaults.time) : 0};
  };

  Lambdas lambdas = lambdas_at(1);
  Solution solution;
  if (options.auto_lambda && level > 0) {
    require(noise_level.value_or(0) > 0,
            "an automatic lambda needs the level of the noise, which could not be estimated; give a noise "
            "scan or the level");
    std::tie(solution, lambdas) =
        match_noise(context, model, system, options, lambdas_at, level, noise_level.value_or(0));
  } else {
    solution = minimise(context, model, system, options, lambdas, level, false);
  }
  return {.solution = std::move(solution),
          .lambda = options.lambda.value_or(lambdas.space * unit),
          .time_lambda = lambdas.time,
          .level = level};
}

}  // namespace lanewise::mri

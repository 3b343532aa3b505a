#include "mri/checks.hpp"

#include "core/require.hpp"
#include "mri/lambda.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {
namespace {

constexpr int most_iterations = 1'000'000;

void require_size(std::optional<double> value, std::string_view name) {
  if (value)
    require(*value >= 0 && *value < 1e30, "{} is {}; expected a finite number, 0 or more", name, *value);
}

void check_ranges(const Scan& scan, const ReconstructionOptions& options) {
  require_size(options.lambda, "lambda");
  require_size(options.time_lambda, "the lambda along time");
  require_size(scan.noise_level, "the noise level");
  require(scan.noise_variance_ratio > 1e-6 && scan.noise_variance_ratio < 1e6,
          "the noise's variance ratio is {}; expected 1e-6 to 1e6", scan.noise_variance_ratio);
  require(scan.frames >= 1, "frames is {}; expected 1 or more", scan.frames);
  if (options.iterations) {
    require(*options.iterations >= 1 && *options.iterations <= most_iterations,
            "iterations is {}; expected 1 to {}", *options.iterations, most_iterations);
  }
  if (options.tolerance)
    require(*options.tolerance > 0 && *options.tolerance < 1,
            "the tolerance is {}; expected a number between 0 and 1", *options.tolerance);
  require(options.edge_threshold >= 1e-6 && options.edge_threshold <= 1e6,
          "the edge threshold is {}; expected 1e-6 to 1e6", options.edge_threshold);
  require(options.max_memory.value_or(1) > 0, "the memory limit is {} bytes; expected more than 0",
          options.max_memory.value_or(1));
}

}  // namespace

void check(const Scan& scan, const ReconstructionOptions& options) {
  check_ranges(scan, options);
  const bool in_time = options.time_regulariser != TimeRegulariser::none;
  const bool anatomical = options.regulariser == Regulariser::anatomical;
  require(!anatomical || options.reference, "the anatomical prior needs a reference image");
  require(anatomical || !options.reference,
          "a reference image goes with the anatomical prior, but the prior is {}",
          to_string(options.regulariser));
  require(in_time || !options.time_lambda, "a lambda along time was given, but no prior along time");
  require(!in_time || scan.frames > 1, "a prior along time needs several frames, but the scan has 1");
  require(!in_time || !options.basis, "a basis takes the place of a prior along time; give one or the other");
  require(!options.auto_lambda || needs_noise_level(options), "lambda is both automatic and given");
  require(options.field_map || !options.segments, "segments were given, but no field map");
  require(options.method == Method::cg ||
              (options.regulariser == Regulariser::l2 && !in_time && !options.basis && !options.auto_lambda),
          "gridding takes no prior, basis or automatic lambda");
  require(!options.correct_delays || scan.trajectory,
          "gradient delays need a radial trajectory, but none was given");
}

void check(const Problem& problem, const ReconstructionOptions& options) {
  if (options.reference) {
    require(without_ones(options.reference->shape) == without_ones(problem.shape),
            "the reference has shape {}; expected the image's {}", options.reference->shape, problem.shape);
  }
  const Index wanted = options.virtual_coils.value_or(0);
  require(wanted >= 0 && wanted <= problem.coils,
          "{} virtual coils were asked for; expected 0 to the scan's {}", wanted, problem.coils);
  require(options.espirit.sets >= 1 && options.espirit.sets <= problem.coils,
          "{} sets of maps were asked for; expected 1 to the scan's {} coils", options.espirit.sets,
          problem.coils);
}

}  // namespace lanewise::mri

// Chooses the priors' weights.
#pragma once

#include <optional>

#include "mri/minimise.hpp"

namespace lanewise::mri {

/// Whether a λ is left to choose.
bool needs_noise_level(const ReconstructionOptions& options);

struct Fit {
  Solution solution;
  /// As the caller would give them.
  double lambda = 0;
  double time_lambda = 0;
  /// `FirstLook::level`, if it was needed.
  double level = 0;
};

/// Solves with the λ that the options give, the default for this much noise, or the one that the discrepancy
/// principle finds. It uses `system` up.
Fit fit_image(const Context& context, const Model& model, System system, const ReconstructionOptions& options,
              std::optional<double> noise_level);

}  // namespace lanewise::mri

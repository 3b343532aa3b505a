// Minimises ‖Ax − y‖² / 2 plus the priors.
#pragma once

#include <vector>

#include "mri/priors.hpp"

namespace lanewise::mri {

struct Solution {
  Buffer<float> x;
  std::vector<double> residuals;
  /// False only if a tolerance was given and not reached.
  bool converged = true;

  [[nodiscard]] Cfloat* unknowns() const { return reinterpret_cast<Cfloat*>(x.data()); }
};

/// What the first steps of conjugate gradients, with no prior, show of the image.
struct FirstLook {
  /// The magnitude that is typical where the image is bright: Σ|x|² / Σ|x|.
  double level = 0;
  /// ‖Aᴴy‖ / ‖x‖: the samples in a cell of k-space, where the signal is.
  double signal_density = 0;
};

FirstLook look_at(const Context& context, const Model& model, System& system);

/// Unless it `keeps` the system for another solve, it uses up its right-hand side and its mean spread.
Solution minimise(const Context& context, const Model& model, System& system,
                  const ReconstructionOptions& options, const Lambdas& lambdas, double level, bool keeps);

/// About how often a solve applies the normal operator.
int expected_passes(const ReconstructionOptions& options);

}  // namespace lanewise::mri

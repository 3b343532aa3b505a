// Near the centre of k-space every spoke samples the same smooth function. The delays are those with which
// one polynomial for each coil fits all the spokes best.
#pragma once

#include <optional>
#include <vector>

#include "mri/readouts.hpp"

namespace lanewise::mri {

/// Straight, evenly sampled pieces through the centre, whose points have `rank` components.
struct Spokes {
  int rank = 0;
  Index coils = 0;
  Index length = 0;
  /// Sample i lies at first + i · step. The steps are about 1 long.
  std::vector<Point> firsts;
  std::vector<Point> steps;
  /// [coil][spoke][sample]
  std::vector<Complex64> values;
};

using DelayMatrix = std::array<Point, 3>;

/// Nothing if the fit does not settle, or leaves the delays uncertain.
std::optional<DelayMatrix> fit_delays(const Context& host, const Spokes& spokes);

}  // namespace lanewise::mri

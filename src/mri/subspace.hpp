// The k-space half of ESPIRiT (Uecker and others, 2014): the subspace in which every patch of the coils' data
// lies.
#pragma once

#include <vector>

#include "mri/calibration.hpp"

namespace lanewise::mri {

/// The projection onto the subspace, averaged over the patch's place: a convolution between each pair of
/// coils.
struct CoilConvolution {
  /// 2·kernel − 1 along each axis, centred.
  Extent lags{};
  /// [lag][pair], with pair c(c + 1)/2 + c′ for c′ ≤ c.
  std::vector<Cfloat> values;
};

/// Runs on the CPU: the matrices are small, and the work is serial.
CoilConvolution project_onto_signal(const Context& host, const Calibration& calibration, const Extent& kernel,
                                    double threshold);

}  // namespace lanewise::mri

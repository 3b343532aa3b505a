#pragma once

#include <optional>

#include "core/context.hpp"
#include "lanewise/calibration.hpp"

namespace lanewise::mri {

/// `estimate_delays` of calibration.hpp, or nothing if the scan is not radial or its spokes do not settle the
/// delays. It reads a few hundred spokes, wherever they lie.
std::optional<GradientDelays> estimate_delays(const Context& context, const Scan& scan);

/// `correct_delays` of calibration.hpp, with the result on the context's device.
Array<float> correct_delays(const Context& context, const View<const float>& trajectory,
                            const GradientDelays& delays);

}  // namespace lanewise::mri

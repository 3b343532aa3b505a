#pragma once

#include <optional>

#include "core/context.hpp"
#include "lanewise/mri.hpp"

namespace lanewise::mri {

/// `estimate_noise` of calibration.hpp, or nothing if the scan has too few samples. It reads a few hundred
/// readouts of one frame, wherever they lie.
std::optional<double> estimate_noise(const Context& context, const Scan& scan);

}  // namespace lanewise::mri

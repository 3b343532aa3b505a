#pragma once

#include <vector>

#include "mri/calibration.hpp"

namespace lanewise::mri {

/// [set][coil]: the combinations of the coils, of unit norm, from which each set of maps takes its phase.
/// Where a combination sees nothing, the image's phase jumps, which a prior takes for an edge. So the first
/// is the one that is in phase in the middle of the object, adjusted until it sees all of it. The others are
/// principal components.
std::vector<Cfloat> phase_references(const Context& host, const Calibration& calibration);

}  // namespace lanewise::mri

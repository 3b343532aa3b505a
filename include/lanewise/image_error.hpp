#pragma once

#include "lanewise/array.hpp"

namespace lanewise::mri {

/// min over c of ‖c·|image| − |reference|‖ / ‖reference‖: blind to phase and scale, which coil maps set.
double magnitude_error(const View<const Complex64>& image, const View<const Complex64>& reference,
                       const Execution& execution = {});

}  // namespace lanewise::mri

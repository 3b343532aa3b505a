// Maps are estimated only up to a phase in each pixel, so frames that each have their own would differ by
// more than their echoes or their flow make them.
#pragma once

#include "lanewise/mri.hpp"

namespace lanewise::io {

/// Turns each pixel of `maps` to the phase of `reference`, and the `images` that were solved with them the
/// other way. The maps are (coil, *shape) and the images (…, *shape), all row-major and on the host.
void match_phase(const Complex64* reference, Array<Complex64>& maps,
                 std::initializer_list<Array<Complex64>*> images, const Execution& execution);

}  // namespace lanewise::io

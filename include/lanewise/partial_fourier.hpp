#pragma once

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise::mri {

/// Restores the resolution that a partial Fourier scan or an asymmetric echo leaves out on one side of
/// k-space, by projections onto the data and onto the phase of its symmetric centre (POCS; Haacke and others,
/// 1991).
///
/// `kspace` is (coil, *shape), with zeros where nothing was sampled, and says only which side is missing.
/// `images` is (*batch, *shape), reconstructed from it with coil maps, and is changed in place. Returns
/// false, and changes nothing, unless a sixteenth of an axis is missing and 4 lines past the centre are not.
bool complete_partial_fourier(const View<Complex64>& images, const View<const Complex64>& kspace,
                              const Execution& execution = {});

}  // namespace lanewise::mri

// Nonlinear inversion (Uecker, Hohage, Block and Frahm, 2008): an image and smooth coils, estimated together
// from samples that need have no dense centre.
#pragma once

#include "nufft/point_spread.hpp"

namespace lanewise::mri {

/// Each coil's image, free of aliases, from `gridded`: the adjoint transform of each coil's samples. Both are
/// (coil, *extent). Empty if the samples lie on a lattice, whose aliases no model can tell apart, or if few
/// are near the centre.
Buffer<Cfloat> estimate_coil_images(const Context& context, const nufft::PointSpread<float>& point_spread,
                                    const Extent& extent, const Buffer<Cfloat>& gridded);

}  // namespace lanewise::mri

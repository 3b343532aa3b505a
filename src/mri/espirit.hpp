#pragma once

#include "mri/problem.hpp"

namespace lanewise::mri {

/// (set, coil, *shape), on the context's device.
Buffer<Cfloat> estimate_maps(const Context& context, const Problem& problem, const CoilData& kspace,
                             const EspiritOptions& options);

}  // namespace lanewise::mri

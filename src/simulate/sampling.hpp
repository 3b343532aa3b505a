#pragma once

#include "lanewise/simulate.hpp"

namespace lanewise::mri {

/// (shot, sample), or the image's shape for a Cartesian scan.
Shape sample_shape(const SimulationOptions& options);
/// (*samples, d). A Cartesian scan's has every point of the grid.
Array<float> make_trajectory(const SimulationOptions& options);
/// Whether the scan acquires a shot. Cartesian lines are counted in row-major order.
bool is_acquired(const SimulationOptions& options, Index shot);

}  // namespace lanewise::mri

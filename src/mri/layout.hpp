// Works out what a caller's arrays mean: which axis is which, how large the image is, and whether the
// trajectory's units are believable.
#pragma once

#include "lanewise/mri.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::mri {

Shape without_ones(Shape shape);

/// As (coil, *samples) with the samples' axes of length 1 left out.
View<const Complex64> match_samples(const View<const Complex64>& kspace, const Shape& samples);
/// Likewise for Cartesian k-space of a known size.
View<const Complex64> match_grid(const View<const Complex64>& kspace, const Shape& shape);
/// As (coil, *shape). An array with no room for a coil axis is one coil.
View<const Complex64> with_coil_axis(const View<const Complex64>& array, int least_axes);
/// As (*samples, d), without axes of length 1 after d.
View<const float> trim_trajectory(const View<const float>& trajectory);

/// Twice the largest |k| along each axis, to the nearest even number.
Shape infer_shape(const nufft::Trajectory<float>& trajectory);
/// Refuses a trajectory that falls far short of the edge of the image's k-space, or reaches past it.
void check_reach(const nufft::Trajectory<float>& trajectory, const Shape& shape);

}  // namespace lanewise::mri

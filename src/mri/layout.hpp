// Works out what a caller's arrays mean: which axis is which, how large the image is, and whether the
// trajectory's units are believable.
#pragma once

#include "lanewise/mri.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::mri {

Shape without_ones(Shape shape);

/// `count` items from `first` on, along an axis.
template <class T>
View<T> range_of(View<T> view, Index first, Index count, int axis = 0) {
  view.data += first * view.strides[axis];
  view.shape[axis] = count;
  return view;
}

/// One item along an axis, without that axis.
template <class T>
View<T> item_of(const View<T>& view, Index index, int axis = 0) {
  View<T> item = range_of(view, index, 1, axis);
  item.shape.erase(item.shape.begin() + axis);
  item.strides.erase(item.strides.begin() + axis);
  return item;
}

/// With a new axis before `axis`.
template <class T>
View<T> with_axis(View<T> view, int axis, Index length, Index stride) {
  view.shape.insert(view.shape.begin() + axis, length);
  view.strides.insert(view.strides.begin() + axis, stride);
  return view;
}

/// As (coil, *samples) with the samples' axes of length 1 left out.
View<const Complex64> match_samples(const View<const Complex64>& kspace, const Shape& samples);
/// Likewise for Cartesian k-space of a known size.
View<const Complex64> match_grid(const View<const Complex64>& kspace, const Shape& shape);
/// As (coil, *shape). An array with no room for a coil axis is one coil.
View<const Complex64> with_coil_axis(const View<const Complex64>& array, int least_axes);
/// The sets in maps of (set, coil, *shape) for an image of `axes` axes longer than 1. Other maps are one set.
std::vector<View<const Complex64>> split_sets(const View<const Complex64>& maps, Index coils, Index axes);
/// As (*samples, d), without axes of length 1 after d.
View<const float> trim_trajectory(const View<const float>& trajectory);

/// Twice the largest |k| along each axis, to the nearest even number.
Shape infer_shape(const nufft::Trajectory<float>& trajectory);
/// Refuses a trajectory that falls far short of the edge of the image's k-space, or reaches past it.
void check_reach(const nufft::Trajectory<float>& trajectory, const Shape& shape);

}  // namespace lanewise::mri

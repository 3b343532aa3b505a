#pragma once

#include <algorithm>

#include "io/array_file.hpp"

namespace lanewise::io {

/// A file's array with its axes in SigPy's order, after those along which frames are stacked.
template <class T>
struct Arranged : Loaded<T> {
  Layout layout;

  [[nodiscard]] Shape stack() const {
    return {this->view.shape.begin(), this->view.shape.begin() + std::ssize(layout.stack)};
  }
};

/// The dimensions of a .cfl before the coil's that are longer than 1; at least one.
std::vector<int> image_dimensions(Shape dimensions);
/// k-space or maps from a file other than a .cfl, with the coils first. MATLAB has them last.
template <class T>
View<const T> with_coils_first(View<const T> view, Format format, Content content);
template <class Real = float>
Arranged<std::complex<Real>> read_arranged(const ArrayFile& file, Content content);
template <class Real = float>
Arranged<Real> read_arranged_trajectory(const ArrayFile& file);
/// Whether a trajectory has no third component, or one that is zero throughout.
bool is_planar(const View<const float>& trajectory);

/// With a new axis of length 1 at `axis`.
template <class T>
View<T> with_new_axis(View<T> view, Index axis) {
  view.shape.insert(view.shape.begin() + axis, 1);
  view.strides.insert(view.strides.begin() + axis, 0);
  return view;
}

template <class T>
View<T> with_last_axis_first(View<T> view) {
  std::rotate(view.shape.begin(), view.shape.end() - 1, view.shape.end());
  std::rotate(view.strides.begin(), view.strides.end() - 1, view.strides.end());
  return view;
}

/// The part of `view` at `index` along its first axis.
template <class T>
View<T> subview(const View<T>& view, Index index) {
  return {view.data + index * view.strides.front(),
          {view.shape.begin() + 1, view.shape.end()},
          {view.strides.begin() + 1, view.strides.end()},
          view.device};
}

/// The part of `view` whose last axes have the lengths `shape`, around the same centre ⌊N/2⌋.
template <class T>
View<T> central_part(View<T> view, const Shape& shape) {
  for (auto axis = view.shape.size() - shape.size(); const Index length : shape) {
    view.data += (view.shape[axis] / 2 - length / 2) * view.strides[axis];
    view.shape[axis++] = length;
  }
  return view;
}

}  // namespace lanewise::io

#pragma once

#include <array>
#include <vector>

#include "lanewise/convolve.hpp"

namespace lanewise::convolve {

/// result[o] = Σ signal[i] · kernel[o + first − i]
struct Axis {
  Index signal = 1;
  Index kernel = 1;
  Index result = 1;
  Index first = 0;
};

/// A convolution with its axes in working order: those along which signals share the kernel, then those along
/// which each has its own, then those that are convolved.
struct Geometry {
  Geometry(const Shape& signal, const Shape& kernel, const ConvolveOptions& options);

  /// In the caller's order.
  Shape result_shape;
  /// The caller's axis at each place.
  std::vector<int> order;
  /// The result's lengths along the first two kinds of axis.
  Shape shared;
  Shape paired;
  /// At least one. If nothing is convolved, it is an added axis of length 1.
  std::vector<Axis> convolved;

  /// After axes of length 1, if there are fewer.
  [[nodiscard]] std::array<Axis, 3> three_axes() const;

  /// In working order, and broadcast.
  template <class T>
  [[nodiscard]] View<T> arrange(const View<T>& view) const {
    if (order.size() == convolved.size() && shared.empty() && paired.empty()) return view;
    View<T> arranged = view.with_axes(order);
    for (std::size_t axis = 0; axis < shared.size() + paired.size(); ++axis) {
      if (arranged.shape[axis] == 1) arranged.strides[axis] = 0;
      arranged.shape[axis] = result_shape[order[axis]];
    }
    arranged.shape.resize(shared.size() + paired.size() + convolved.size(), 1);
    arranged.strides.resize(arranged.shape.size(), 1);
    return arranged;
  }

  /// (*paired, *convolved)
  template <class T>
  [[nodiscard]] View<T> arrange_kernel(View<T> kernel) const {
    // Where the mode keeps one of many results of broadcasting, that is the middle one.
    for (std::size_t place = 0; place < shared.size(); ++place) {
      kernel.data += (kernel.shape[order[place]] - 1) / 2 * kernel.strides[order[place]];
    }
    View<T> arranged = arrange(kernel);
    arranged.shape.erase(arranged.shape.begin(), arranged.shape.begin() + std::ssize(shared));
    arranged.strides.erase(arranged.strides.begin(), arranged.strides.begin() + std::ssize(shared));
    return arranged;
  }
};

}  // namespace lanewise::convolve

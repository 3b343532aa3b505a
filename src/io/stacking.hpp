#pragma once

#include "core/require.hpp"
#include "io/arranged.hpp"

namespace lanewise::io {

/// Copies `frame` to its place in `stacked`, (*stack, *frame.shape), which the first call allocates.
template <class T>
void store_frame(const View<const T>& frame, Index index, const Shape& stack, Array<T>& stacked,
                 const Execution& execution) {
  Shape shape = stack;
  shape.insert(shape.end(), frame.shape.begin(), frame.shape.end());
  if (stacked.empty()) stacked = Array<T>(shape, frame.device);
  require(stacked.shape() == shape, "frame {} is {}, which does not fit a stack of {}", index, frame.shape,
          stacked.shape());
  copy_into(frame, View<T>(stacked.data() + index * frame.size(), frame.shape, frame.device), execution);
}

}  // namespace lanewise::io

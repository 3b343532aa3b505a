#include "lanes/staging.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/strided_copy.hpp"

namespace lanewise {
namespace {

using Axis = StridedCopy::Axis;

/// Orders the axes as they lie in `to`, and merges those that are one run in both views.
std::vector<Axis> merged_axes(const View<const void>& from, const View<void>& to) {
  std::vector<Axis> axes;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to.shape[axis] == 1) continue;
    axes.push_back(
        {.length = to.shape[axis], .from_stride = from.strides[axis], .to_stride = to.strides[axis]});
  }
  std::ranges::sort(axes, std::greater{}, [](const Axis& axis) { return std::abs(axis.to_stride); });
  std::vector<Axis> merged;
  for (Axis axis : axes) {
    if (!merged.empty() && merged.back().from_stride == axis.from_stride * axis.length &&
        merged.back().to_stride == axis.to_stride * axis.length) {
      axis.length *= merged.back().length;
      merged.pop_back();
    }
    merged.push_back(axis);
  }
  return merged;
}

void copy_on_device(const Context& context, const View<const void>& from, const View<void>& to,
                    int element_bytes) {
  std::vector<Axis> axes = merged_axes(from, to);
  require(axes.size() <= StridedCopy::max_rank, "an array of shape {} has more than {} strided axes",
          to.shape, StridedCopy::max_rank);
  if (axes.size() > 2) {
    std::ranges::sort(axes.begin(), axes.end() - 1, std::greater{},
                      [](const Axis& axis) { return std::abs(axis.from_stride); });
  }
  StridedCopy copy{.from = from.data, .to = to.data, .element_bytes = element_bytes, .axes = {}};
  std::ranges::copy_backward(axes, copy.axes.end());
  run(context, copy);
}

/// Runs `work` on `device`: in this call if that is its device, or else to completion in a call of its own.
void on_device(const Context& context, Device device, const std::function<void(const Context&)>& work) {
  if (device == context.device()) {
    work(context);
    return;
  }
  context.synchronize();
  Execution execution = context.execution();
  if (context.on_gpu()) execution.stream = nullptr;  // it belongs to the other GPU
  const Context other(execution, device);
  work(other);
  other.synchronize();
}

}  // namespace

void copy_view(const Context& context, const View<const void>& from, const View<void>& to,
               int element_bytes) {
  const Index bytes = to.size() * element_bytes;
  if (bytes == 0) return;
  if (from.device == to.device) {
    on_device(context, to.device,
              [&](const Context& there) { copy_on_device(there, from, to, element_bytes); });
  } else if (!from.is_contiguous()) {
    on_device(context, from.device, [&](const Context& there) {
      const auto packed = allocate(there, bytes);
      copy_on_device(there, from, {packed.get(), from.shape, from.device}, element_bytes);
      copy_view(context, {packed.get(), from.shape, from.device}, to, element_bytes);
    });
  } else if (!to.is_contiguous()) {
    on_device(context, to.device, [&](const Context& there) {
      const auto packed = allocate(there, bytes);
      copy_view(context, from, {packed.get(), to.shape, to.device}, element_bytes);
      copy_on_device(there, {packed.get(), to.shape, to.device}, to, element_bytes);
    });
  } else {
    on_device(context, from.device.is_cuda() ? from.device : to.device, [&](const Context& there) {
      copy_bytes(there, to.data, from.data, bytes);
      there.synchronize();  // the other side's memory is not ordered by this stream
    });
  }
}

void detail::copy_elements(const View<const void>& from, const View<void>& to, int element_bytes,
                           const Execution& execution) {
  require(from.shape == to.shape, "cannot copy an array of shape {} into one of shape {}", from.shape,
          to.shape);
  require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16,
          "cannot copy elements of {} bytes; expected 4, 8 or 16", element_bytes);
  const Context context(execution, to.device.is_cuda() ? to.device : from.device);
  copy_view(context, from, to, element_bytes);
  context.synchronize();
}

}  // namespace lanewise

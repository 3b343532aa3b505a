#include "convolve/geometry.hpp"

#include <algorithm>
#include <ranges>

#include "core/require.hpp"

namespace lanewise {

ConvolveMode parse_convolve_mode(std::string_view name) {
  if (name == "full") return ConvolveMode::full;
  if (name == "same") return ConvolveMode::same;
  require(name == "valid", "the mode is '{}'; expected full, same or valid", name);
  return ConvolveMode::valid;
}

namespace convolve {
namespace {

std::vector<bool> chosen_axes(const std::vector<int>& axes, int rank) {
  std::vector<bool> chosen(rank, axes.empty());
  for (const int axis : axes) {
    require(axis >= -rank && axis < rank, "axis {} is out of range for arrays of {} axes", axis, rank);
    const int place = axis < 0 ? axis + rank : axis;
    require(!chosen[place], "axis {} is named twice", place);
    chosen[place] = true;
  }
  return chosen;
}

Axis convolved_axis(Index signal, Index kernel, ConvolveMode mode) {
  Axis axis{.signal = signal, .kernel = kernel, .result = signal + kernel - 1};
  if (mode == ConvolveMode::same) {
    axis.first = (kernel - 1) / 2;
    axis.result = signal;
  } else if (mode == ConvolveMode::valid) {
    axis.first = std::min(signal, kernel) - 1;
    axis.result -= 2 * axis.first;
  }
  return axis;
}

}  // namespace

Geometry::Geometry(const Shape& signal, const Shape& kernel, const ConvolveOptions& options)
    : result_shape(signal) {
  constexpr std::size_t most_axes = 7;
  require(signal.size() == kernel.size() && signal.size() <= most_axes,
          "the signal has shape {} and the kernel {}; expected the same number of axes, at most {}", signal,
          kernel, most_axes);
  require(element_count(signal) > 0 && element_count(kernel) > 0,
          "the signal has shape {} and the kernel {}; neither may be empty", signal, kernel);
  const auto rank = static_cast<int>(signal.size());
  const std::vector<bool> chosen = chosen_axes(options.axes, rank);

  std::vector<int> paired_axes;
  std::vector<int> convolved_axes;
  for (int axis = 0; axis < rank; ++axis) {
    const bool both_long = signal[axis] > 1 && kernel[axis] > 1;
    if (chosen[axis] && both_long) {
      convolved.push_back(convolved_axis(signal[axis], kernel[axis], options.mode));
      convolved_axes.push_back(axis);
      result_shape[axis] = convolved.back().result;
      continue;
    }
    require(!both_long || signal[axis] == kernel[axis],
            "the signal has shape {} and the kernel {}, which do not broadcast along axis {}", signal, kernel,
            axis);
    if (options.mode != ConvolveMode::same) result_shape[axis] = std::max(signal[axis], kernel[axis]);
    const bool is_shared = kernel[axis] == 1 || result_shape[axis] == 1;
    (is_shared ? order : paired_axes).push_back(axis);
    (is_shared ? shared : paired).push_back(result_shape[axis]);
  }
  order.insert(order.end(), paired_axes.begin(), paired_axes.end());
  order.insert(order.end(), convolved_axes.begin(), convolved_axes.end());

  const bool signal_covers =
      std::ranges::all_of(convolved, [](const Axis& axis) { return axis.signal >= axis.kernel; });
  const bool kernel_covers =
      std::ranges::all_of(convolved, [](const Axis& axis) { return axis.signal <= axis.kernel; });
  require(options.mode != ConvolveMode::valid || signal_covers || kernel_covers,
          "the signal has shape {} and the kernel {}; in mode 'valid' one must be as long as the other along "
          "every axis",
          signal, kernel);
  if (convolved.empty()) convolved.emplace_back();
}

std::array<Axis, 3> Geometry::three_axes() const {
  std::array<Axis, 3> axes;
  for (auto&& [from, to] : std::views::zip(convolved | std::views::reverse, axes | std::views::reverse))
    to = from;
  return axes;
}

}  // namespace convolve
}  // namespace lanewise

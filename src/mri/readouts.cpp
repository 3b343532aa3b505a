#include "mri/readouts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "mri/layout.hpp"
#include "mri/readout_kernels.hpp"

namespace lanewise::mri {
namespace {

/// The index along each axis after the first of the sample at which a piece starts.
Shape place_of(const Shape& shape, int axis, Pieces::Start start) {
  Shape place(shape.size());
  for (auto other = std::ssize(shape) - 1; other > 0; --other) {
    if (other == axis) continue;
    place[other] = start.line % shape[other];
    start.line /= shape[other];
  }
  place[axis] = start.sample;
  return place;
}

/// [index along the first axis][piece][sample]. `Word` has the size of T and the alignment of a float.
template <class Word, class T>
std::vector<T> gather(const Context& caller, const View<const T>& view, int axis, const Pieces& pieces) {
  std::vector<Index> offsets;
  offsets.reserve(pieces.starts.size());
  for (const Pieces::Start start : pieces.starts) {
    const Shape place = place_of(view.shape, axis, start);
    offsets.push_back(std::inner_product(place.begin(), place.end(), view.strides.begin(), Index{0}));
  }
  Execution execution = caller.execution();
  if (caller.on_gpu() && view.device != caller.device()) execution.stream = nullptr;
  const Context context(execution, view.device);
  const Extent extent{view.shape[0], std::ssize(offsets), pieces.length};
  const Buffer<Index> starts(context, offsets);
  const Buffer<T> out(context, volume(extent));
  run(context, GatherPieces<Word>{.in = reinterpret_cast<const Word*>(view.data),
                                  .row_stride = view.strides[0],
                                  .starts = starts.data(),
                                  .step = view.strides[axis] * pieces.step,
                                  .extent = extent,
                                  .out = reinterpret_cast<Word*>(out.data())});
  return out.to_host(context);
}

std::vector<Point> gather_points(const Context& context, const View<const float>& components, int axis,
                                 const Pieces& pieces) {
  const std::vector<float> values = gather<float>(context, components, axis, pieces);
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
          "a value in the trajectory is not finite");
  std::vector<Point> points(values.size() / components.shape[0]);
  for (std::size_t i = 0; i < values.size(); ++i) points[i % points.size()][i / points.size()] = values[i];
  return points;
}

View<const float> components_first(const View<const float>& trajectory) {
  require(trajectory.rank() >= 2 && trajectory.size() > 0 && trajectory.shape.back() <= 3,
          "the trajectory has shape {}; expected (*samples, d), with d from 1 to 3", trajectory.shape);
  std::vector<int> order(trajectory.rank());
  std::iota(order.begin() + 1, order.end(), 0);
  order[0] = trajectory.rank() - 1;
  return trajectory.with_axes(order);
}

template <class T>
View<T> without_axis(View<T> view, int axis) {
  view.shape.erase(view.shape.begin() + axis);
  view.strides.erase(view.strides.begin() + axis);
  return view;
}

template <class T>
View<T> with_frames(View<T> view, Index frames, Index stride) {
  view.shape.insert(view.shape.begin() + 1, frames);
  view.strides.insert(view.strides.begin() + 1, stride);
  return view;
}

}  // namespace

int find_readout_axis(const Context& context, const View<const float>& trajectory) {
  constexpr Index most_samples = 4096;
  const View<const float> components = components_first(trajectory);
  // Readouts take the shortest steps of the lines that move in or out. Those across spokes keep their radius.
  int found = 0;
  double shortest = 0;
  for (int axis = components.rank() - 1; axis > 0; --axis) {
    const Index length = components.shape[axis];
    if (length == 1) continue;
    const Index lines = components.size() / components.shape[0] / length;
    const std::vector<Point> line = gather_points(
        context, components, axis, {.starts = {{lines / 3, 0}}, .length = std::min(length, most_samples)});
    const auto radius = [](const Point& k) { return std::hypot(k[0], k[1], k[2]); };
    double step = 0;
    for (std::size_t i = 1; i < line.size(); ++i) {
      step = std::max(step, radius({line[i][0] - line[i - 1][0], line[i][1] - line[i - 1][1],
                                    line[i][2] - line[i - 1][2]}));
    }
    const auto [inner, outer] = std::ranges::minmax(line, {}, radius);
    if (radius(inner) >= 0.9 * radius(outer)) step = HUGE_VAL;
    if (found == 0 || step < 0.9 * shortest) {
      found = axis;
      shortest = step;
    }
  }
  return std::max(found - 1, 0);
}

std::vector<Readouts> Readouts::of(const Context& context, const Scan& scan) {
  require(scan.kspace.rank() > 0 && scan.kspace.size() > 0, "the k-space has shape {}; expected some samples",
          scan.kspace.shape);
  require(scan.frames == 1 || (scan.kspace.rank() > 1 && scan.kspace.shape[0] == scan.frames),
          "the k-space has shape {}; expected its {} frames first", scan.kspace.shape, scan.frames);
  const View<const Complex64> frame = scan.frames > 1 ? without_axis(scan.kspace, 0) : scan.kspace;
  Readouts readouts;
  if (!scan.trajectory) {
    const Shape shape = scan.shape.empty() ? without_axis(with_coil_axis(frame, 2), 0).shape : scan.shape;
    readouts.kspace_ = with_frames(match_grid(frame, shape), scan.frames, scan.kspace.strides[0]);
    std::vector<Readouts> all;
    for (readouts.axis_ = 2; readouts.axis_ < readouts.kspace_.rank(); ++readouts.axis_)
      all.push_back(readouts);
    return all;
  }

  View<const float> points = trim_trajectory(*scan.trajectory);
  const bool turns =
      scan.frames > 1 && points.rank() > 2 && points.shape[0] == scan.frames &&
      without_ones(frame.shape).size() <= without_ones({points.shape.begin(), points.shape.end() - 1}).size();
  const Index frame_stride = turns ? points.strides[0] : 0;
  if (turns) points = without_axis(points, 0);
  for (int axis = points.rank() - 2; axis >= 0 && points.rank() > 2; --axis) {
    if (points.shape[axis] == 1) points = without_axis(points, axis);
  }
  readouts.axis_ = 2 + find_readout_axis(context, points);
  readouts.trajectory_ = with_frames(components_first(points), scan.frames, frame_stride);
  readouts.kspace_ = with_frames(match_samples(frame, {points.shape.begin(), points.shape.end() - 1}),
                                 scan.frames, scan.kspace.strides[0]);
  if (readouts.kspace_.rank() <= readouts.axis_) return {};
  return {readouts};
}

std::vector<Complex64> Readouts::values(const Context& context, const Pieces& pieces, double& gain) const {
  std::vector<Complex64> values = gather<std::array<float, 2>>(context, kspace_, axis_, pieces);
  float largest = 0;
  bool finite = true;
  for (const Complex64 value : values) {
    largest = std::max(largest, std::abs(value.real()) + std::abs(value.imag()));
    finite = finite && std::isfinite(value.real() + value.imag());
  }
  require(finite, "a value in the k-space is not finite");
  gain = largest > 1e-35F ? std::ldexp(1.0, -std::ilogb(largest)) : 1;
  for (Complex64& value : values) value *= static_cast<float>(gain);
  return values;
}

std::vector<Point> Readouts::points(const Context& context, const Pieces& pieces) const {
  if (trajectory_.data != nullptr) return gather_points(context, trajectory_, axis_, pieces);
  require(kspace_.rank() <= 5, "the k-space has {} axes after the coils'; expected at most 3",
          kspace_.rank() - 2);
  std::vector<Point> points;
  for (const Pieces::Start start : pieces.starts) {
    Shape place = place_of(kspace_.shape, axis_, start);
    for (Index i = 0; i < pieces.length; ++i, place[axis_] += pieces.step) {
      Point& point = points.emplace_back();
      for (int axis = 2; axis < kspace_.rank(); ++axis) {
        const Index cell = place[axis] - (kspace_.shape[axis] / 2);
        point[axis - 2] = static_cast<double>(cell);
      }
    }
  }
  return points;
}

std::vector<Index> spread_indices(Index count, Index wanted) {
  const Index taken = std::min(count, wanted);
  std::vector<Index> indices(taken);
  for (Index i = 0; i < taken; ++i) {
    const Index first = i * count / taken;
    const Index room = ((i + 1) * count / taken) - first;
    indices[i] = first + static_cast<Index>(static_cast<double>(room) *
                                            std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0));
  }
  return indices;
}

}  // namespace lanewise::mri

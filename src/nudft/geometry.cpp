#include "nudft/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "nudft/factored_sum.hpp"
#include "nufft/trajectory.hpp"

namespace lanewise::nudft {
namespace {

constexpr double turns_per_radian = 0.5 * std::numbers::inv_pi;
constexpr int time_component = 3;

/// A finite, row-major copy on the host, broadcast to `shape`.
template <class T>
std::vector<T> fetch(const Context& context, const View<const T>& view, const Shape& shape,
                     std::string_view name) {
  View<const T> spread(view.data, shape, Shape(shape.size(), 0), view.device);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const int to = axis + spread.rank() - view.rank();
    require(to >= 0 && view.shape[axis] == shape[to],
            "{} has shape {}; expected {}, or one that broadcasts to it", name, view.shape, shape);
    spread.strides[to] = view.strides[axis];
  }
  std::vector<T> host(spread.size());
  copy_view(context, spread, View<T>(host.data(), shape));
  const auto bad = std::ranges::find_if(
      host, [](T value) { return !std::isfinite(std::real(value)) || !std::isfinite(std::imag(value)); });
  require(bad == host.end(), "{} is not finite at element {}", name, bad - host.begin());
  return host;
}

template <class T>
std::vector<Point> as_points(const std::vector<T>& values, Index components, double scale) {
  std::vector<Point> points(values.size() / components);
  for (Index i = 0; i < std::ssize(values); ++i) points[i / components][i % components] = values[i] * scale;
  return points;
}

void set_time_component(std::vector<Point>& points, const std::vector<double>& values, double scale) {
  for (std::size_t i = 0; i < points.size(); ++i) points[i][time_component] = values[i] * scale;
}

std::vector<Point> fetch_positions(const Context& context, const View<const double>& positions,
                                   const Shape& shape, Index components) {
  require(!shape.empty() && element_count(shape) > 0, "the image's size is {}; expected some voxels", shape);
  Shape expected = shape;
  expected.push_back(components);
  require(positions.shape == expected || positions.shape == Shape{element_count(shape), components},
          "positions has shape {}; expected {}, with the trajectory's {} components", positions.shape,
          expected, components);
  return as_points(fetch(context, positions, positions.shape, "positions"), components, 1);
}

}  // namespace

template <class T>
Geometry::Geometry(const Context& context, const View<const T>& trajectory, const Shape& shape,
                   const NudftOptions& options) {
  require(options.field_map.has_value() == options.times.has_value(),
          "field_map and times go together, but only {} was given", options.times ? "times" : "field_map");
  if (options.positions || options.field_map) {
    // The list of voxels, its copy by components, and the field map.
    constexpr Index bytes_per_voxel = (2 * sizeof(Point)) + sizeof(double);
    require<OutOfMemory>(element_count(shape) < available_host_bytes() / bytes_per_voxel,
                         "listing the voxels of {} needs {} bytes each, but {} are free", shape,
                         bytes_per_voxel, format_bytes(available_host_bytes()));
  }
  const nufft::Trajectory<T> checked(
      context, trajectory, options.positions ? TrajectoryUnits::fov : options.units, options.field_of_view);
  sample_shape = checked.sample_shape();

  if (options.positions) {
    voxels = fetch_positions(context, *options.positions, shape, checked.components());
    samples = as_points(fetch(context, trajectory, trajectory.shape, "the trajectory"), checked.components(),
                        options.units == TrajectoryUnits::radians ? turns_per_radian : 1);
  } else {
    const nufft::Sampling<T> sampling = checked.pair_with(shape);
    samples = sample_points(context, sampling.points);
    image = sampling.image;
    on_grid = sampling.on_grid;
  }

  if (options.field_map && options.times) {
    const std::vector<double> rates = fetch(context, *options.field_map, shape, "field_map");
    if (voxels.empty()) voxels = grid_points(image, image_corner(image));
    set_time_component(voxels, rates, turns_per_radian);
    set_time_component(samples, fetch(context, *options.times, sample_shape, "times"), 1);
  }
  if (options.basis) {
    for (const std::complex<double> value : fetch(context, *options.basis, sample_shape, "basis"))
      basis.push_back(to_complex<double>(value));
  }
}

template Geometry::Geometry(const Context&, const View<const float>&, const Shape&, const NudftOptions&);
template Geometry::Geometry(const Context&, const View<const double>&, const Shape&, const NudftOptions&);

}  // namespace lanewise::nudft

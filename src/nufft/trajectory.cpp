#include "nufft/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/require.hpp"
#include "fft/convolution.hpp"
#include "lanes/staging.hpp"

namespace lanewise {
namespace {

constexpr std::array<std::string_view, 4> unit_names{"fov", "pixel", "radians", "1/m"};

}  // namespace

TrajectoryUnits parse_trajectory_units(std::string_view name) {
  const auto* found = std::ranges::find(unit_names, name);
  require(found != unit_names.end(), "the trajectory's units are '{}'; expected fov, pixel, radians or 1/m",
          name);
  return static_cast<TrajectoryUnits>(found - unit_names.begin());
}

std::string to_string(TrajectoryUnits units) {
  return std::string(unit_names.at(static_cast<std::size_t>(units)));
}

namespace nufft {

Extent image_extent(const Shape& shape) {
  constexpr Index longest_line = Index{1} << 28;
  const bool is_line = std::ranges::count(shape, 1) + 1 >= std::ssize(shape);
  const Index longest = is_line ? longest_line : fft::max_convolution_length;
  Extent extent{1, 1, 1};
  for (const Index length : shape) {
    require(length >= 1 && length <= longest, "the image's size is {}; expected 1 to {} along each axis",
            shape, longest);
    if (length == 1) continue;
    require(extent[0] == 1, "the image's size is {}; expected at most 3 axes longer than 1", shape);
    extent = {extent[1], extent[2], length};
  }
  require(!shape.empty(), "the image's size is empty; expected 1 to 3 axes");
  return extent;
}

void require_convolvable(const Extent& image) {
  require(image[2] <= fft::max_convolution_length, "the image is {} long; expected at most {} with coil maps",
          image[2], fft::max_convolution_length);
}

template <class T>
Trajectory<T>::Trajectory(const Context& context, const View<const T>& points, TrajectoryUnits units,
                          std::vector<double> field_of_view)
    : units_(units), field_of_view_(std::move(field_of_view)) {
  require(points.rank() >= 2 && points.shape.back() >= 1 && points.shape.back() <= 3,
          "the trajectory has shape {}; expected (*samples, d) with d = 1, 2 or 3", points.shape);
  components_ = static_cast<int>(points.shape.back());
  sample_shape_.assign(points.shape.begin(), points.shape.end() - 1);
  count_ = element_count(sample_shape_);
  require(count_ > 0 && count_ <= std::numeric_limits<int>::max(),
          "the trajectory has {} samples; expected 1 to {}", count_, std::numeric_limits<int>::max());
  if (units == TrajectoryUnits::per_metre) {
    require(!field_of_view_.empty(),
            "a trajectory in 1/m needs the field of view (--fov, or fov= in Python)");
    if (field_of_view_.size() == 1) field_of_view_.resize(components_, field_of_view_[0]);
    for (const double metres : field_of_view_) {
      require(metres > 0 && std::isfinite(metres), "the field of view is {} m; expected a positive length",
              metres);
    }
  }

  std::vector<int> component_first(points.rank());
  std::ranges::iota(component_first, -1);
  component_first[0] = points.rank() - 1;
  values_ = to_buffer(context, points.with_axes(component_first));

  const auto scratch = ReductionScratch::make(context);
  const Buffer<TrajectorySurvey> survey(context, 1);
  SurveyTrajectory<T> job{
      .components = {}, .count = count_, .scratch = scratch.data(), .survey = survey.data()};
  for (int c = 0; c < components_; ++c) job.components[c] = values_.data() + (c * count_);
  run(context, job);
  survey_ = survey.to_host(context)[0];
  if (!std::isfinite(std::ranges::max(survey_.extent))) {
    const std::vector<T> host = values_.to_host(context);
    const auto bad = std::ranges::find_if(host, [](T value) { return !std::isfinite(value); });
    fail("the trajectory is not finite: sample {} has {}", (bad - host.begin()) % count_, *bad);
  }
}

template <class T>
double Trajectory<T>::to_cycles(int component, Index length) const {
  if (units_ == TrajectoryUnits::fov || survey_.extent[component] == 0) return 1;
  if (units_ == TrajectoryUnits::per_metre) {
    require(component < std::ssize(field_of_view_),
            "the field of view has {} lengths, but the trajectory has {} components", field_of_view_.size(),
            components_);
    return field_of_view_[component];
  }
  return static_cast<double>(length) / (units_ == TrajectoryUnits::radians ? 2 * std::numbers::pi : 1);
}

template <class T>
Shape Trajectory<T>::lengths_along(const Shape& shape) const {
  Shape lengths = shape;
  if (std::ssize(lengths) > components_) std::erase(lengths, 1);
  require(std::ssize(lengths) <= components_,
          "the image's size is {}, but the trajectory has only {} components", shape, components_);
  for (auto c = std::ssize(lengths); c < components_; ++c) {
    require(survey_.extent[c] == 0,
            "the image's size is {}, but component {} of the trajectory is not zero: it reaches {:.4g}",
            shape, c, survey_.extent[c]);
  }
  lengths.resize(components_, 1);
  return lengths;
}

template <class T>
Sampling<T> Trajectory<T>::pair_with(const Shape& shape) const {
  Sampling<T> sampling{.points = {.count = count_}, .image = image_extent(shape)};
  const Shape lengths = lengths_along(shape);
  for (int c = components_ - 1, axis = 2; c >= 0; --c) {
    if (lengths[c] == 1) continue;
    sampling.points.along[axis] = values_.data() + (c * count_);
    sampling.points.scale[axis] = to_cycles(c, lengths[c]) / static_cast<double>(lengths[c]);
    sampling.on_grid[axis--] = to_cycles(c, lengths[c]) == 1 && survey_.off_grid[c] == 0;
  }
  // A single pixel is a line that every sample sees at zero frequency.
  if (sampling.points.along[2] == nullptr) sampling.points.along[2] = values_.data();
  return sampling;
}

template class Trajectory<float>;
template class Trajectory<double>;

}  // namespace nufft
}  // namespace lanewise

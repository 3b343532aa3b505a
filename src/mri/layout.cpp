#include "mri/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/require.hpp"
#include "fft/convolution.hpp"

namespace lanewise::mri {
namespace {

constexpr std::string_view units_hint = "Give its units with --traj-units (traj_units= in Python)";

View<const Complex64> with_leading_one(const View<const Complex64>& view) {
  return with_axis(view, 0, 1, 0);
}

/// The largest |k| of each component, in cycles per field of view.
std::vector<double> reaches(const nufft::Trajectory<float>& trajectory, const Shape& lengths) {
  std::vector<double> reach(lengths.size());
  for (int c = 0; c < std::ssize(reach); ++c)
    reach[c] = trajectory.survey().extent[c] * trajectory.to_cycles(c, lengths[c]);
  return reach;
}

/// Whether cycles per field of view of this size are far more likely to be cycles or radians per pixel.
bool looks_normalised(double reach) {
  return reach <= 1.15 * std::numbers::pi;
}

[[noreturn]] void refuse_short_reach(double reach, const std::string& expected) {
  fail("the trajectory reaches only |k| = {:.4g} cycles per field of view; expected {}. {}: {}", reach,
       expected, units_hint, reach <= 0.525 ? "pixel is ±0.5" : "radians is ±π");
}

}  // namespace

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

View<const Complex64> match_samples(const View<const Complex64>& kspace, const Shape& samples) {
  const Shape wanted = without_ones(samples);
  View<const Complex64> view = kspace.squeezed();
  if (view.shape.size() == wanted.size()) view = with_leading_one(view);
  require(
      view.shape.size() == wanted.size() + 1 && view.rank() <= 8,
      "the k-space has shape {}, which does not match the trajectory's {} samples; expected (coil, *samples)",
      kspace.shape, samples);

  // The first order tried is the documented one, which needs no other to fail.
  std::vector<int> order(view.rank());
  std::ranges::iota(order, 0);
  std::vector<View<const Complex64>> matches;
  do {
    View<const Complex64> candidate = view.with_axes(order);
    if (!std::equal(wanted.begin(), wanted.end(), candidate.shape.begin() + 1)) continue;
    if (std::ranges::is_sorted(order)) return candidate;
    matches.push_back(std::move(candidate));
  } while (std::ranges::next_permutation(order).found);
  require(
      !matches.empty(),
      "the k-space has shape {}, which does not match the trajectory's {} samples; expected (coil, *samples)",
      kspace.shape, samples);
  require(matches.size() == 1,
          "the k-space has shape {}, which matches the trajectory's {} samples in more than one way; "
          "expected (coil, *samples)",
          kspace.shape, samples);
  return matches[0];
}

View<const Complex64> with_coil_axis(const View<const Complex64>& array, int least_axes) {
  return array.rank() > least_axes ? array : with_leading_one(array);
}

View<const Complex64> match_grid(const View<const Complex64>& kspace, const Shape& shape) {
  const View<const Complex64> view =
      with_coil_axis(kspace.squeezed(), static_cast<int>(without_ones(shape).size()));
  require(Shape(view.shape.begin() + 1, view.shape.end()) == without_ones(shape),
          "the size is {}, but the Cartesian k-space has shape {}; expected (coil, *size). Non-Cartesian "
          "data needs its trajectory",
          shape, kspace.shape);
  return view;
}

std::vector<View<const Complex64>> split_sets(const View<const Complex64>& maps, Index coils, Index axes) {
  const Shape longer = without_ones(maps.shape);
  if (std::ssize(longer) != axes + 2 || longer[1] != coils || longer[0] > coils) return {maps};
  const auto axis = static_cast<int>(std::ranges::find(maps.shape, longer[0]) - maps.shape.begin());
  std::vector<View<const Complex64>> sets;
  sets.reserve(longer[0]);
  for (Index set = 0; set < longer[0]; ++set) sets.push_back(item_of(maps, set, axis));
  return sets;
}

View<const float> trim_trajectory(const View<const float>& trajectory) {
  View<const float> view = trajectory;
  // A last axis of 1 is the one component of a line, unless the axis before it could be the components.
  const Shape longer = without_ones(view.shape);
  while (longer.size() >= 2 && longer.back() <= 3 && view.shape.back() == 1) {
    view.shape.pop_back();
    view.strides.pop_back();
  }
  return view;
}

Shape infer_shape(const nufft::Trajectory<float>& trajectory) {
  require(
      trajectory.units() == TrajectoryUnits::fov || trajectory.units() == TrajectoryUnits::per_metre,
      "a trajectory in units of '{}' does not give the image's size; give it with --size (shape= in Python)",
      to_string(trajectory.units()));
  const nufft::TrajectorySurvey& survey = trajectory.survey();
  std::vector<double> reach = reaches(trajectory, Shape(trajectory.components(), 1));
  if (looks_normalised(std::ranges::max(reach)))
    refuse_short_reach(std::ranges::max(reach), "half the image's size");

  // Spokes and spirals fill a disc or a ball, and may reach its rim between the axes only.
  for (const auto& [axes, radius] : {std::pair(2, survey.plane_radius), std::pair(3, survey.radius)}) {
    if (axes > trajectory.components() ||
        *std::min_element(survey.extent.begin(), survey.extent.begin() + axes) < 0.95 * radius)
      continue;
    for (int c = 0; c < axes; ++c) reach[c] = radius * trajectory.to_cycles(c, 1);
  }
  if (reach.size() == 3 && reach[2] == 0) reach.pop_back();

  Shape shape;
  for (const double half : reach) {
    require(2 * half < fft::max_convolution_length + 1,
            "the trajectory reaches |k| = {:.4g} cycles per field of view, which needs an image past the "
            "limit of {}. {}",
            half, fft::max_convolution_length, units_hint);
    // Readouts often end half a sample short, which rounding error must not tip downwards.
    shape.push_back(std::max<Index>(2 * std::llround(half + 1e-3), 1));
  }
  return shape;
}

void check_reach(const nufft::Trajectory<float>& trajectory, const Shape& shape) {
  const Shape lengths = trajectory.lengths_along(shape);
  const std::vector<double> reach = reaches(trajectory, lengths);
  const double furthest = std::ranges::max(reach);
  const auto edge = static_cast<double>(std::ranges::max(lengths)) / 2;
  // Radians may also run from 0 to 2π.
  const bool suspect = trajectory.units() == TrajectoryUnits::fov
                           ? looks_normalised(furthest / 2)
                           : trajectory.units() == TrajectoryUnits::per_metre;
  if (suspect && (looks_normalised(furthest) ? 2 : 4) * furthest < edge) {
    refuse_short_reach(furthest, fmt::format("about {:g} for an image of {}", edge, shape));
  }
  // Cycles per pixel read as radians fall short by 2π.
  require(
      trajectory.units() != TrajectoryUnits::radians || std::ranges::max(trajectory.survey().extent) > 0.525,
      "the trajectory reaches only {:.4g} radians; expected about π. {}: pixel is ±0.5",
      std::ranges::max(trajectory.survey().extent), units_hint);
  for (std::size_t c = 0; c < lengths.size(); ++c) {
    // Gradient errors push real trajectories a little past the edge. Further out, samples would alias.
    const double half = static_cast<double>(lengths[c]) / 2;
    require(reach[c] <= half + std::max(1.0, 0.05 * half),
            "read as '{}', component {} of the trajectory reaches {:.4g} cycles per field of view, past the "
            "{:g} that an "
            "image of {} holds. {}, or a larger --size (shape=)",
            to_string(trajectory.units()), c, reach[c], half, shape, units_hint);
  }
}

}  // namespace lanewise::mri

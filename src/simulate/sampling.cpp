#include "simulate/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "simulate/directions.hpp"

namespace lanewise::mri {
namespace {

constexpr double pi = std::numbers::pi;
constexpr std::array<std::string_view, 3> sampling_names{"radial", "spiral", "cartesian"};

double longest_axis(const SimulationOptions& options) {
  return static_cast<double>(std::ranges::max(options.shape));
}

Index shot_count(const SimulationOptions& options) {
  const double length = longest_axis(options);
  const double spokes = options.shape.size() == 2 ? pi * length / 2 : length * length / 2;
  const double full = options.sampling == Sampling::spiral ? 16 : spokes;
  return options.shots.value_or(std::max<Index>(1, std::llround(full / options.acceleration)));
}

/// With no acceleration, neighbouring interleaves lie one cell apart.
double spiral_turns(const SimulationOptions& options) {
  return longest_axis(options) / (2 * static_cast<double>(shot_count(options)) * options.acceleration);
}

/// Fills a trajectory from `point(shot)(share of the readout)`, which reaches 1 at the edge of k-space.
template <class Curve>
void trace(const SimulationOptions& options, Array<float>& trajectory, const Curve& point) {
  const Shape& shape = trajectory.shape();
  Index next = 0;
  for (Index shot = 0; shot < shape[0]; ++shot) {
    const auto readout = point(shot);
    for (Index sample = 0; sample < shape[1]; ++sample) {
      const Direction k = readout(static_cast<double>(sample) / static_cast<double>(shape[1]));
      for (Index axis = 0; axis < shape[2]; ++axis)
        trajectory.data()[next++] =
            static_cast<float>(k.at(axis) * static_cast<double>(options.shape[axis]) / 2);
    }
  }
}

void trace_spokes(const SimulationOptions& options, Array<float>& trajectory) {
  trace(options, trajectory, [&](Index shot) {
    const Direction spoke =
        spread_direction(static_cast<int>(options.shape.size()), shot, 2 * trajectory.shape()[0]);
    return [spoke](double share) {
      const double radius = (2 * share) - 1;
      return Direction{radius * spoke[0], radius * spoke[1], radius * spoke[2]};
    };
  });
}

void trace_spirals(const SimulationOptions& options, Array<float>& trajectory) {
  const double winding = pi * spiral_turns(options);
  trace(options, trajectory, [&](Index shot) {
    const double start = 2 * pi * static_cast<double>(shot) / static_cast<double>(trajectory.shape()[0]);
    return [start, winding](double share) {
      // The path to radius r is about r + winding · r² long, and is covered at constant speed.
      const double radius = (std::sqrt(1 + (4 * winding * (1 + winding) * share)) - 1) / (2 * winding);
      const double angle = start + (2 * winding * radius);
      return Direction{radius * std::cos(angle), radius * std::sin(angle), 0};
    };
  });
}

void trace_grid(const Shape& shape, Array<float>& trajectory) {
  const Index rank = std::ssize(shape);
  const Index points = element_count(shape);
  for (Index point = 0; point < points; ++point) {
    Index rest = point;
    for (Index axis = rank - 1; axis >= 0; --axis) {
      const Index k = (rest % shape[axis]) - (shape[axis] / 2);
      trajectory.data()[(point * rank) + axis] = static_cast<float>(k);
      rest /= shape[axis];
    }
  }
}

}  // namespace

Sampling parse_sampling(std::string_view name) {
  const auto* found = std::ranges::find(sampling_names, name);
  require(found != sampling_names.end(), "sampling is '{}'; expected radial, spiral or cartesian", name);
  return static_cast<Sampling>(found - sampling_names.begin());
}

std::string to_string(Sampling sampling) {
  return std::string(sampling_names.at(static_cast<std::size_t>(sampling)));
}

Shape sample_shape(const SimulationOptions& options) {
  if (options.sampling == Sampling::cartesian) return options.shape;
  // Two samples to a cell of the path.
  const double radii = options.sampling == Sampling::radial ? 2 : 1 + (pi * spiral_turns(options));
  return {shot_count(options), std::llround(radii * longest_axis(options))};
}

Array<float> make_trajectory(const SimulationOptions& options) {
  Shape shape = sample_shape(options);
  shape.push_back(std::ssize(options.shape));
  Array<float> trajectory(shape);
  if (options.sampling == Sampling::radial) {
    trace_spokes(options, trajectory);
  } else if (options.sampling == Sampling::spiral) {
    trace_spirals(options, trajectory);
  } else {
    trace_grid(options.shape, trajectory);
  }
  return trajectory;
}

bool is_acquired(const SimulationOptions& options, Index shot) {
  if (options.sampling != Sampling::cartesian) return true;
  const Index partitions = options.shape.size() == 3 ? options.shape[1] : 1;
  const Index first = (shot / partitions) - (options.shape[0] / 2);
  const Index second = (shot % partitions) - (partitions / 2);
  const auto is_central = [width = options.calibration_size](Index k) {
    return k >= -(width / 2) && k < width - (width / 2);
  };
  // The shear spreads the aliases over both phase axes.
  const Index shear = std::llround(std::sqrt(options.acceleration));
  return (first + (shear * second)) % options.acceleration == 0 || (is_central(first) && is_central(second));
}

}  // namespace lanewise::mri

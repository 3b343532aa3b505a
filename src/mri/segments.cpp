#include "mri/segments.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/require.hpp"
#include "mri/field_map.hpp"
#include "mri/layout.hpp"

namespace lanewise::mri {
namespace {

constexpr int most_segments = 256;
constexpr double most_cycles = 100;
/// The root mean square error of the phasors, over pixels and times.
constexpr double tolerance = 1e-4;

std::vector<float> to_host(const Context& context, const View<const float>& view, std::string_view name) {
  std::vector<float> values(view.size());
  copy_view<float>(context, view, {values.data(), view.shape});
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad != values.end())
    fail("a value in {} is not finite: element {} is {}", name, bad - values.begin(), *bad);
  return values;
}

/// The first frame's trajectory, on the host. Empty for a Cartesian scan.
class Path {
 public:
  Path(const Context& context, const Problem& problem, const Scan& scan) {
    if (!scan.trajectory) return;
    View<const float> points = trim_trajectory(*scan.trajectory);
    if (problem.frames > 1 && !problem.shares_trajectory) points = item_of(points, 0);
    k_ = to_host(context, points, "the trajectory");
    components_ = points.shape.back();
  }

  [[nodiscard]] Index count() const { return std::ssize(k_) / components_; }
  /// From the centre of k-space, if there is no `other`.
  [[nodiscard]] double distance(Index sample, std::optional<Index> other = {}) const {
    double sum = 0;
    for (Index c = 0; c < components_; ++c)
      sum += std::pow(k_[(sample * components_) + c] - (other ? k_[(*other * components_) + c] : 0), 2);
    return std::sqrt(sum);
  }

 private:
  std::vector<float> k_;
  Index components_ = 1;
};

/// The last axis, unless that goes round the centre of k-space in longer steps than another axis takes.
int readout_axis(const Path& path, const Shape& samples) {
  const int last = static_cast<int>(samples.size()) - 1;
  if (path.count() == 0 || last == 0) return last;
  // Along the lines through the last sample, which lies far from the centre.
  const Index end = element_count(samples) - 1;
  const Shape strides = row_major_strides(samples);
  std::vector<double> steps(samples.size());
  double radial_change = 0;
  for (int axis = 0; axis <= last; ++axis) {
    for (Index i = 1, at = end - strides[axis]; i < samples[axis]; ++i, at -= strides[axis]) {
      steps[axis] = std::max(steps[axis], path.distance(at, at + strides[axis]));
      if (axis == last)
        radial_change = std::max(radial_change, std::abs(path.distance(at) - path.distance(end)));
    }
  }
  if (radial_change > 0.05 * path.distance(end)) return last;
  return static_cast<int>(std::ranges::min_element(steps) - steps.begin());
}

/// One for each sample of a frame.
std::vector<float> sample_times(const Context& context, const Problem& problem, const Scan& scan,
                                const Path& path) {
  Shape samples = problem.trajectory ? problem.trajectory->sample_shape() : problem.shape;
  if (problem.trajectory && problem.frames > 1) samples.erase(samples.begin());
  if (scan.times) {
    View<const float> times = *scan.times;
    if (without_ones(times.shape) == without_ones(samples)) return to_host(context, times, "the times");
    while (times.rank() < std::ssize(samples)) times = with_axis(times, 0, 1, 0);
    for (int axis = 0; axis < times.rank() && times.rank() == std::ssize(samples); ++axis) {
      if (times.shape[axis] != 1) continue;
      times.shape[axis] = samples[axis];
      times.strides[axis] = 0;
    }
    require(times.shape == samples, "the times have shape {}; expected them to broadcast to the {} samples",
            scan.times->shape, samples);
    return to_host(context, times, "the times");
  }

  require(scan.dwell_time > 0 && scan.dwell_time < 1 && std::abs(scan.start_time) < 1e3,
          "a field map needs the time of each sample, but the dwell time is {} s and the start {} s; give "
          "the dwell time in seconds, or the times",
          scan.dwell_time, scan.start_time);
  samples = without_ones(samples);
  if (samples.empty()) samples = {1};
  const int axis = readout_axis(path, samples);
  const Index stride = row_major_strides(samples)[axis];
  std::vector<float> times(element_count(samples));
  for (Index i = 0; i < std::ssize(times); ++i) {
    const Index step = i / stride % samples[axis];
    times[i] = static_cast<float>(scan.start_time + (scan.dwell_time * static_cast<double>(step)));
  }
  return times;
}

/// The mean of cos(2π ν · lag · step), where ν is at even odds a pixel's frequency about `mean`, or the
/// difference of two pixels'.
std::vector<double> correlations(const std::vector<float>& field, double mean, Index lags, double step) {
  constexpr int bins = 512;
  const auto [low, high] = std::ranges::minmax(field);
  const double width = (static_cast<double>(high) - low) / bins;
  std::vector<double> shares(bins);
  for (const float value : field)
    shares[width > 0 ? std::min(bins - 1, static_cast<int>((value - low) / width)) : 0] += 1;

  std::vector<std::complex<double>> means(lags);
  for (int bin = 0; bin < bins; ++bin) {
    if (shares[bin] == 0) continue;
    const auto turn = std::polar(1.0, 2 * std::numbers::pi * (low + ((bin + 0.5) * width) - mean) * step);
    std::complex<double> term = shares[bin] / static_cast<double>(field.size());
    for (std::complex<double>& sum : means) sum += std::exchange(term, term * turn);
  }
  std::vector<double> result(lags);
  for (Index lag = 0; lag < lags; ++lag) {
    // Frequencies fill their bins evenly.
    const double angle = std::numbers::pi * width * step * static_cast<double>(lag);
    const std::complex<double> value = means[lag] * (angle > 0 ? std::sin(angle) / angle : 1);
    result[lag] = (value.real() + std::norm(value)) / 2;
  }
  return result;
}

struct Interpolation {
  std::vector<Index> nodes;
  /// For each node, its weight at every step.
  std::vector<std::vector<double>> weights;
};

/// Least squares, by a pivoted Cholesky factorisation: each new node goes where the error is largest.
Interpolation interpolate(const std::vector<double>& correlation, int most_nodes, double wanted_error) {
  const Index steps = std::ssize(correlation);
  Interpolation fit;
  std::vector<std::vector<double>>& columns = fit.weights;
  const auto subtract = [&](std::vector<double>& from, double factor, const std::vector<double>& column) {
    for (Index i = 0; i < steps; ++i) from[i] -= factor * column[i];
  };
  std::vector<double> errors(steps, correlation[0]);
  for (Index node = steps / 2; std::ssize(fit.nodes) < most_nodes;
       node = std::ranges::max_element(errors) - errors.begin()) {
    std::vector<double> column(steps);
    for (Index i = 0; i < steps; ++i) column[i] = correlation[std::abs(i - node)];
    for (const std::vector<double>& earlier : columns) subtract(column, earlier[node], earlier);
    const double pivot = std::sqrt(column[node]);
    for (Index i = 0; i < steps; ++i) {
      column[i] /= pivot;
      errors[i] -= column[i] * column[i];
    }
    fit.nodes.push_back(node);
    columns.push_back(std::move(column));
    if (std::reduce(errors.begin(), errors.end()) < static_cast<double>(steps) * wanted_error * wanted_error)
      break;
  }
  // Back substitution turns the factor into the weights.
  for (Index l = std::ssize(columns) - 1; l >= 0; --l) {
    const std::vector<double> factor = columns[l];
    for (Index m = l + 1; m < std::ssize(columns); ++m)
      subtract(columns[l], factor[fit.nodes[m]], columns[m]);
    for (double& weight : columns[l]) weight /= factor[fit.nodes[l]];
  }
  return fit;
}

}  // namespace

Segments::Segments(const Context& context, const Problem& problem, const Scan& scan,
                   const ReconstructionOptions& options) {
  const View<const float> given = options.field_map.value_or(View<const float>());
  require(without_ones(given.shape) == without_ones(problem.shape),
          "the field map has shape {}; expected the image's {}", given.shape, problem.shape);
  const int most = options.segments.value_or(most_segments);
  require(most >= 1 && most <= most_segments, "segments is {}; expected 1 to {}", most, most_segments);
  std::vector<float> field = to_host(context, given, "the field map");
  const Path path(context, problem, scan);
  const std::vector<float> times = sample_times(context, problem, scan, path);
  const auto [first, last] = std::ranges::minmax(times);
  const double span = static_cast<double>(last) - first;
  if (options.smooth_field_map) smooth_if_noisy(field, problem.image, span);
  const auto [low, high] = std::ranges::minmax(field);
  const double cycles = (static_cast<double>(high) - low) * span;
  require(
      cycles <= most_cycles,
      "the field map runs from {:.4g} to {:.4g} Hz and the times from {:.4g} to {:.4g} s, which is {:.4g} "
      "cycles; expected at most {}. Check the units",
      low, high, first, last, cycles, most_cycles);
  mean_frequency_ =
      static_cast<float>(std::reduce(field.begin(), field.end(), 0.0) / static_cast<double>(field.size()));

  // Linear interpolation between steps this close stays within the tolerance.
  constexpr double steps_per_cycle = 256;
  const Index steps = std::llround(steps_per_cycle * (cycles + 1));
  const double step = span / static_cast<double>(steps - 1);
  const Interpolation fit = interpolate(correlations(field, mean_frequency_, steps, step), most,
                                        options.segments ? tolerance / 100 : tolerance);
  std::vector<float> table;
  for (const std::vector<double>& weights : fit.weights)
    table.insert(table.end(), weights.begin(), weights.end());
  for (const Index node : fit.nodes)
    nodes_.push_back(static_cast<float>(first + (step * static_cast<double>(node))));
  Index central = 0;
  for (Index sample = 1; sample < path.count(); ++sample) {
    if (path.distance(sample) < path.distance(central)) central = sample;
  }
  echo_time_ = times[central];
  first_time_ = first;
  steps_per_second_ = step > 0 ? static_cast<float>(1 / step) : 0;
  field_ = {context, field};
  times_ = {context, times};
  table_ = {context, table};
}

Buffer<float> Segments::weights(const Context& context, Index segment) const {
  const Buffer<float> weights(context, times_.size());
  const Index steps = table_.size() / count();
  run(context, LookUp{.places = times_.data(),
                      .count = times_.size(),
                      .origin = first_time_,
                      .rate = steps_per_second_,
                      .table = table_.data() + (segment * steps),
                      .last = static_cast<int>(steps - 1),
                      .out = weights.data()});
  return weights;
}

PhaseRamp Segments::pixel_phase(Index segment, float sign) const {
  return {.values = field_.data(), .origin = mean_frequency_, .rate = sign * nodes_[segment]};
}

PhaseRamp Segments::echo_phase(float sign) const {
  return {.values = field_.data(), .origin = mean_frequency_, .rate = sign * echo_time_};
}

PhaseRamp Segments::sample_phase(float sign) const {
  return {.values = times_.data(), .rate = sign * mean_frequency_};
}

}  // namespace lanewise::mri

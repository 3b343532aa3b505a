#include "mri/delays.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <variant>

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "mri/layout.hpp"
#include "mri/readout_kernels.hpp"
#include "mri/spokes.hpp"

namespace lanewise::mri {
namespace {

/// A result, or the reason why there is none.
template <class T>
using Outcome = std::variant<T, std::string>;

/// The line from one sample to another of a readout.
struct Line {
  Point first{};
  Point step{};

  Line(const Point& from, const Point& to, Index steps) : first(from) {
    for (int c = 0; c < 3; ++c) step[c] = (to[c] - from[c]) / static_cast<double>(steps);
  }

  /// The sample nearest the centre, as a fraction.
  [[nodiscard]] double middle() const {
    return -std::inner_product(first.begin(), first.end(), step.begin(), 0.0) / (length() * length());
  }
  [[nodiscard]] double length() const { return std::hypot(step[0], step[1], step[2]); }
  /// In steps.
  [[nodiscard]] double distance(double sample, const Point& point) const {
    const auto gap = [&](int c) { return first[c] + (sample * step[c]) - point[c]; };
    return std::hypot(gap(0), gap(1), gap(2)) / length();
  }
};

/// The readouts through the centre: all of them, or the middle plane of a stack.
struct Star {
  /// The components along which they move.
  std::vector<int> components;
  std::vector<Index> lines;
};

Outcome<Star> find_star(const Context& context, const Readouts& readouts) {
  const Index steps = readouts.length() - 1;
  Pieces ends{.starts = {}, .length = 2, .step = steps};
  for (const Index line : spread_indices(readouts.count(), 1 << 17))
    ends.starts.push_back({.line = line, .sample = 0});
  const std::vector<Point> points = readouts.points(context, ends);
  Point span{};
  for (std::size_t i = 0; i < points.size(); i += 2) {
    for (int c = 0; c < 3; ++c) span[c] = std::max(span[c], std::abs(points[i + 1][c] - points[i][c]));
  }
  Star star;
  Point plane{};
  for (int c = 0; c < 3; ++c) {
    if (span[c] > 1e-3 * std::ranges::max(span)) {
      star.components.push_back(c);
    } else {
      plane[c] = std::ranges::min(points, {}, [&](const Point& point) { return std::abs(point[c]); })[c];
    }
  }
  if (star.components.size() < 2) return "the readouts all run the same way";

  Index in_plane = 0;
  for (std::size_t i = 0; i < points.size(); i += 2) {
    const Line line(points[i], points[i + 1], steps);
    const int across = 3 - star.components[0] - star.components[1];
    if (star.components.size() == 2 && std::abs(line.first[across] - plane[across]) > 0.05 * line.length())
      continue;
    ++in_plane;
    if (line.distance(line.middle(), plane) < 2) star.lines.push_back(ends.starts[i / 2].line);
  }
  if (2 * std::ssize(star.lines) <= in_plane) return "most readouts miss the centre of k-space";
  return star;
}

Outcome<Spokes> read_spokes(const Context& context, const Readouts& readouts, const Star& star) {
  constexpr Index window = 48;
  constexpr double least_margin = 4;
  const int rank = static_cast<int>(star.components.size());
  const Index least = rank == 2 ? 7 : 32;
  if (std::ssize(star.lines) < least)
    return fmt::format("{} readouts cross the centre of k-space, and {} are needed", star.lines.size(),
                       least);

  Pieces pieces{.starts = {}, .length = readouts.length()};
  for (const Index i : spread_indices(std::ssize(star.lines), rank == 2 ? 128 : 192))
    pieces.starts.push_back({.line = star.lines[i], .sample = 0});
  const std::vector<Point> points = readouts.points(context, pieces);
  Spokes spokes;
  spokes.rank = rank;
  spokes.coils = readouts.coils();
  spokes.length = std::min(window, readouts.length());
  double unit = 0;
  for (Index s = 0; s < std::ssize(pieces.starts); ++s) {
    const Point* own = points.data() + (s * pieces.length);
    const Index nearest =
        std::ranges::min_element(own, own + pieces.length, {},
                                 [](const Point& k) { return std::hypot(k[0], k[1], k[2]); }) -
        own;
    const Index margin = std::min({nearest, pieces.length - 1 - nearest, window / 6});
    if (static_cast<double>(margin) < least_margin)
      return "the readouts start or end at the centre of k-space";
    const Line line(own[nearest - margin], own[nearest + margin], 2 * margin);
    for (Index i = 0; i < 2 * margin; ++i) {
      if (!(line.distance(static_cast<double>(i), own[nearest - margin + i]) < 0.05))
        return "the readouts are not straight and evenly sampled at the centre of k-space";
    }
    pieces.starts[s].sample = std::clamp<Index>(nearest - (window / 2), 0, pieces.length - spokes.length);
    if (s == 0) unit = line.length();
    Point& first = spokes.firsts.emplace_back();
    Point& step = spokes.steps.emplace_back();
    for (int c = 0; c < rank; ++c) {
      step[c] = line.step[star.components[c]] / unit;
      first[c] = (line.first[star.components[c]] / unit) +
                 (step[c] * static_cast<double>(pieces.starts[s].sample - nearest + margin));
    }
  }
  pieces.length = spokes.length;
  double gain = 0;
  spokes.values = readouts.values(context, pieces, gain);
  return spokes;
}

Outcome<GradientDelays> find_delays(const Context& context, const Scan& scan) {
  if (!scan.trajectory) return "the scan has no trajectory";
  const std::vector<Readouts> all = Readouts::of(context, scan);
  if (all.empty() || all[0].count() == 1)
    return fmt::format("the trajectory has shape {}, and not (spoke, sample, d)", scan.trajectory->shape);
  const Outcome<Star> found = find_star(context, all[0]);
  if (const auto* reason = std::get_if<std::string>(&found)) return *reason;
  const Star& star = std::get<Star>(found);
  const Outcome<Spokes> spokes = read_spokes(context, all[0], star);
  if (const auto* reason = std::get_if<std::string>(&spokes)) return *reason;
  const std::optional<DelayMatrix> fitted =
      fit_delays(Context(context.execution(), Device::cpu()), std::get<Spokes>(spokes));
  if (!fitted) return "the signal where the spokes meet is too weak or inconsistent to settle them";

  DelayMatrix s{};
  for (std::size_t a = 0; a < star.components.size(); ++a) {
    for (std::size_t b = 0; b < star.components.size(); ++b)
      s[star.components[a]][star.components[b]] = (*fitted)[a][b];
  }
  return GradientDelays{
      .xx = s[0][0], .yy = s[1][1], .xy = s[0][1], .zz = s[2][2], .xz = s[0][2], .yz = s[1][2]};
}

}  // namespace

std::optional<GradientDelays> estimate_delays(const Context& context, const Scan& scan) {
  const Outcome<GradientDelays> outcome = find_delays(context, scan);
  const auto* delays = std::get_if<GradientDelays>(&outcome);
  return delays != nullptr ? std::optional(*delays) : std::nullopt;
}

GradientDelays estimate_delays(const Scan& scan, const Execution& execution) {
  const Context context(execution, choose_device(execution, {scan.kspace.device}));
  const Outcome<GradientDelays> outcome = find_delays(context, scan);
  if (const auto* reason = std::get_if<std::string>(&outcome))
    fail("gradient delays cannot be estimated: {}. Expected a radial scan", *reason);
  return std::get<GradientDelays>(outcome);
}

Array<float> correct_delays(const Context& context, const View<const float>& trajectory,
                            const GradientDelays& delays) {
  constexpr double most_delay = 100;
  const auto entry = [&](double delay) {
    require(std::abs(delay) <= most_delay, "a gradient delay is {}; expected at most {} samples", delay,
            most_delay);
    return static_cast<float>(delay);
  };
  const View<const float> points = trim_trajectory(trajectory);
  const int axis = find_readout_axis(context, points);
  const Shape& shape = points.shape;
  require(shape[axis] > 1, "the trajectory has shape {}; expected (spoke, sample, d)", trajectory.shape);
  const Input<float> in(context, points);
  const Buffer<float> out(context, points.size());
  run(context, DelayPoints{.in = in.data(),
                           .extent = {element_count({shape.begin(), shape.begin() + axis}), shape[axis],
                                      element_count({shape.begin() + axis + 1, shape.end() - 1})},
                           .components = static_cast<int>(shape.back()),
                           .delays = {{{entry(delays.xx), entry(delays.xy), entry(delays.xz)},
                                       {entry(delays.xy), entry(delays.yy), entry(delays.yz)},
                                       {entry(delays.xz), entry(delays.yz), entry(delays.zz)}}},
                           .out = out.data()});
  return {out.memory(), trajectory.shape, context.device()};
}

Array<float> correct_delays(const View<const float>& trajectory, const GradientDelays& delays,
                            const Execution& execution) {
  const Context context(execution, choose_device(execution, {trajectory.device}));
  Array<float> moved = correct_delays(context, trajectory, delays);
  context.synchronize();
  if (moved.device() == trajectory.device) return moved;
  return to_array(moved.view(), trajectory.device, execution);
}

}  // namespace lanewise::mri

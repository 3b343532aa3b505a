#include "io/plot_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lanewise::io {
namespace {

/// 1, 2 or 5 times a power of ten, for at most about eight steps.
double round_step(double span) {
  const double least = span / 8;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

void widen(std::array<double, 2>& range, const std::vector<double>& values, bool logarithmic) {
  for (const double value : values) {
    if (std::isfinite(value) && (value > 0 || !logarithmic))
      range = {std::min(range[0], value), std::max(range[1], value)};
  }
}

PlotScale::PlotScale(std::array<double, 2> range, bool logarithmic, bool whole_steps)
    : logarithmic_(logarithmic), low_(level(range[0])), high_(level(range[1])) {
  if (range[0] > range[1]) low_ = high_ = 0;
  // Differences that the labels could not show are drawn as none.
  constexpr double finest = 1e-5;
  if (const double size = std::abs(high_); high_ - low_ <= std::max(finest * size, 1e-300)) {
    const double margin = logarithmic_ || size < 1e-300 ? 0.5 : size / 10;
    low_ -= margin;
    high_ += margin;
  }
  step_ = std::max(round_step(high_ - low_), logarithmic_ ? 1.0 : 0.0);
  // A logarithmic axis needs two ticks to be read.
  if (whole_steps || (logarithmic_ && high_ - low_ < 2)) {
    low_ = std::floor(low_ / step_) * step_;
    high_ = std::ceil(high_ / step_) * step_;
  }
}

double PlotScale::level(double value) const {
  return logarithmic_ ? std::log10(value) : value / linear_divisor;
}

std::vector<PlotScale::Tick> PlotScale::ticks() const {
  constexpr double slack = 1e-6;
  std::vector<Tick> all;
  for (auto count = static_cast<Index>(std::ceil((low_ / step_) - slack));
       count <= static_cast<Index>(std::floor((high_ / step_) + slack)); ++count) {
    const double at = static_cast<double>(count) * step_;
    const double value = logarithmic_ ? std::pow(10.0, at) : at * linear_divisor;
    all.push_back({.place = place_of_level(at), .label = fmt::format("{:.7g}", value)});
  }
  return all;
}

}  // namespace lanewise::io

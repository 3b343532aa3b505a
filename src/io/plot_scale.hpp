#pragma once

#include <string>
#include <vector>

#include "lanewise/plot.hpp"

namespace lanewise::io {

/// Stretches a range over those of the values that an axis can show.
void widen(std::array<double, 2>& range, const std::vector<double>& values, bool logarithmic);

/// Lays a range of values along an axis.
class PlotScale {
 public:
  struct Tick {
    /// From 0 to 1.
    double place;
    std::string label;
  };

  /// From the first value to the second. With `whole_steps`, the axis starts and ends on a tick.
  PlotScale(std::array<double, 2> range, bool logarithmic, bool whole_steps = false);

  /// From 0 to 1, or not finite if the value cannot be drawn.
  [[nodiscard]] double place(double value) const { return place_of_level(level(value)); }
  [[nodiscard]] std::vector<Tick> ticks() const;

 private:
  /// Keeps the difference of any two levels finite.
  static constexpr double linear_divisor = 10;

  [[nodiscard]] double level(double value) const;
  [[nodiscard]] double place_of_level(double level) const { return (level - low_) / (high_ - low_); }

  bool logarithmic_;
  double low_;
  double high_;
  double step_ = 1;
};

}  // namespace lanewise::io

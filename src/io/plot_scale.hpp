#pragma once

#include <string>
#include <vector>

#include "lanewise/plot.hpp"

namespace lanewise::io {

/// Lays one coordinate of a plot's lines along an axis.
class PlotScale {
 public:
  struct Tick {
    /// From 0 to 1.
    double place;
    std::string label;
  };

  /// With `whole_steps`, the axis starts and ends on a tick.
  PlotScale(const Plot& plot, std::vector<double> PlotLine::* coordinate, bool logarithmic, bool whole_steps);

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

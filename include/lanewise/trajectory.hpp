#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lanewise {

enum class TrajectoryUnits : std::uint8_t {
  fov,        ///< cycles per field of view: ±N/2 at the edge of k-space
  pixel,      ///< cycles per pixel: ±0.5
  radians,    ///< radians per pixel: ±π
  per_metre,  ///< cycles per metre, which needs a field of view
};

/// Reads "fov", "pixel", "radians" or "1/m".
TrajectoryUnits parse_trajectory_units(std::string_view name);
std::string to_string(TrajectoryUnits units);

}  // namespace lanewise

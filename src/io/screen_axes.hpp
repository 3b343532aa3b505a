#pragma once

#include <algorithm>

#include "io/cfl.hpp"
#include "io/vector3.hpp"

namespace lanewise::io {

/// An axis of a plane, as it runs across the screen.
struct ScreenAxis {
  /// Of a .cfl.
  int dimension = 0;
  Index length = 1;
  Index stride = 0;
  Vector3 direction{};
  bool reversed = false;

  [[nodiscard]] Index offset(Index pixel) const { return (reversed ? length - 1 - pixel : pixel) * stride; }
};

/// The image's first two axes longer than 1, as (rightwards, downwards), the way radiologists view them.
inline std::array<ScreenAxis, 2> screen_axes(const Shape& dimensions,
                                             const std::optional<Orientation>& orientation) {
  std::array<ScreenAxis, 2> axes{};
  Index stride = 1;
  for (int at = 0, found = 0; at < dimension::count && found < 2; ++at) {
    if (dimensions[at] == 1) continue;
    axes.at(found++) = {.dimension = at, .length = dimensions[at], .stride = stride};
    stride *= dimensions[at];
  }
  auto& [across, down] = axes;
  if (!orientation || dimensions[0] == 1 || dimensions[1] == 1) {
    down.reversed = true;  // NIfTI viewers draw the second axis upwards
    return axes;
  }
  across.direction = orientation->axes[0];
  down.direction = orientation->axes[1];
  const Vector3 normal = cross(across.direction, down.direction);
  const auto nearest =
      std::ranges::max_element(normal, {}, [](double x) { return std::abs(x); }) - normal.begin();
  const Vector3 rightwards =
      nearest == 0 ? Vector3{0, 1, 0} : Vector3{1, 0, 0};  // sagittal: the face looks left
  const Vector3 downwards = nearest == 2 ? Vector3{0, 1, 0} : Vector3{0, 0, -1};  // axial: the back is below
  if (std::abs(dot(down.direction, rightwards)) > std::abs(dot(across.direction, rightwards))) {
    std::swap(across, down);
  }
  across.reversed = dot(across.direction, rightwards) < 0;
  down.reversed = dot(down.direction, downwards) < 0;
  return axes;
}

}  // namespace lanewise::io

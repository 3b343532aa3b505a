#include "nudft/points.hpp"

namespace lanewise::nudft {

PointSet::PointSet(const Context& context, const std::vector<Point>& points) : count_(std::ssize(points)) {
  const Index pitch = round_up(count_, Points::padding);
  std::vector<double> by_component(point_components * pitch);
  for (Index i = 0; i < count_; ++i) {
    for (int c = 0; c < point_components; ++c) by_component[(c * pitch) + i] = points[i][c];
  }
  values_ = {context, by_component};
}

std::vector<Point> grid_points(const Extent& extent, const Point& corner, const Extent& steps) {
  std::vector<Point> points(volume(extent), corner);
  for (Index i = 0; i < volume(extent); ++i) {
    for (Index axis = 2, rest = i; axis >= 0; rest /= extent[axis--])
      points[i][axis] += static_cast<double>(rest % extent[axis] * steps[axis]);
  }
  return points;
}

Point image_corner(const Extent& image) {
  Point corner{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index centre = image[axis] / 2;
    corner[axis] = -static_cast<double>(centre);
  }
  return corner;
}

}  // namespace lanewise::nudft

// One Kepler orbit, between its elements and a state. Universal variables make one formula serve every conic,
// with no loss of digits near a parabola.
#pragma once

#include <array>

namespace lanewise::orbits::conics {

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b);
Vector cross(const Vector& a, const Vector& b);

struct Motion {
  Vector position{};
  Vector velocity{};

  void add(double factor, const Motion& other) {
    for (int axis = 0; axis < 3; ++axis) {
      position[axis] += factor * other.position[axis];
      velocity[axis] += factor * other.velocity[axis];
    }
  }
};

/// Angles are in radians.
struct Conic {
  double mu = 0;
  double q = 0;
  double e = 0;
  /// μ/a
  double beta = 0;
  double inc = 0;
  double node = 0;
  double peri = 0;

  [[nodiscard]] double mean_motion() const;
  /// Not positive where an open orbit never has this true anomaly.
  [[nodiscard]] double distance_at(double true_anomaly) const;
  /// Since the nearest pericentre passage. `distance` is that at this anomaly.
  [[nodiscard]] double time_at(double true_anomaly, double distance) const;
  /// The true anomaly at which the body is farthest round its orbit towards +z.
  [[nodiscard]] double conjunction() const;
  [[nodiscard]] Motion at_anomaly(double true_anomaly) const;
  /// `time` is counted from a pericentre passage.
  [[nodiscard]] Motion at_time(double time) const;
};

struct Osculation {
  Conic conic;
  double true_anomaly = 0;
  double distance = 0;
};

Osculation osculate(const Motion& motion, double mu);

}  // namespace lanewise::orbits::conics

// One system on the host: between the caller's frame and the kernels' planets about a star.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "lanewise/orbits.hpp"

namespace lanewise::orbits::engine {

struct Triple {
  double x;
  double y;
  double z;

  static Triple at(const double* from) { return {from[0], from[1], from[2]}; }
  void store(double* to) const {
    to[0] = x;
    to[1] = y;
    to[2] = z;
  }
  friend Triple operator+(Triple a, Triple b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Triple operator-(Triple a, Triple b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Triple operator*(double factor, Triple a) { return {factor * a.x, factor * a.y, factor * a.z}; }
  friend double dot(Triple a, Triple b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
  friend Triple cross(Triple a, Triple b) {
    return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
  }
  friend double length(Triple a) { return std::sqrt(dot(a, a)); }
};

/// A planet relative to its star, with its mass times G.
struct Planet {
  double mass;
  Triple x;
  Triple v;

  /// 1/a, which is negative if it is not bound to a star of mass `star`.
  [[nodiscard]] double inverse_axis(double star) const {
    return (2 / length(x)) - (dot(v, v) / (star + mass));
  }
  /// Its semi-major axis, or its distance if it has none.
  [[nodiscard]] double orbit_size(double star) const {
    const double inverse = inverse_axis(star);
    return inverse > 0 ? 1 / inverse : length(x);
  }
};

class Frame {
 public:
  Frame(const Ensemble& ensemble, Index system);

  [[nodiscard]] int planets() const { return planets_; }
  [[nodiscard]] double star() const { return ensemble_->gravity * ensemble_->mass[first_]; }
  /// Planets are sorted by the size of their orbits, since Jacobi coordinates are built outwards. The star is
  /// -1.
  [[nodiscard]] int body(int planet) const { return planet < 0 ? 0 : bodies_[planet]; }
  /// At the start.
  [[nodiscard]] Planet planet(int planet) const { return relative(bodies_[planet]); }
  /// Of its Jacobi orbit at the start.
  [[nodiscard]] double orbit_size(int planet) const { return sizes_[planet]; }
  [[nodiscard]] double radius(int planet) const { return ensemble_->radius[first_ + body(planet)]; }

  /// Calls visit(planet, mass inside it, its motion about that mass's centre), outwards. Seen from one star
  /// of a binary, a planet round both is on no orbit that it will follow.
  template <class Visit>
  void each_in_jacobi(const Visit& visit) const {
    Planet inside{star(), {}, {}};
    for (int i = 0; i < planets_; ++i) {
      const auto [mass, x, v] = planet(i);
      const Planet orbit{mass, x - inside.x, v - inside.v};
      visit(i, inside.mass, orbit);
      const double share = mass / (inside.mass + mass);
      inside = {inside.mass + mass, inside.x + (share * orbit.x), inside.v + (share * orbit.v)};
    }
  }

  /// From a kernel's state at `elapsed` (negative on a backward run) to rows laid out like the ensemble's.
  void place(const double* state, double elapsed, double* position, double* velocity) const;

 private:
  [[nodiscard]] Planet relative(int body) const;
  void sort_by_size();

  const Ensemble* ensemble_;
  Index first_;
  int planets_;
  std::array<std::uint8_t, max_bodies> bodies_{};
  std::array<double, max_bodies> sizes_;
};

}  // namespace lanewise::orbits::engine

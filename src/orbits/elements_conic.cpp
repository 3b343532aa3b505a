#include "orbits/elements_conic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lanewise::orbits::conics {
namespace {

using std::numbers::pi;

/// An eccentricity or a tilt below this is rounding, and has no direction.
constexpr double negligible = 1e-14;

/// Gₙ = sⁿ·cₙ(βs²), where cₙ are Stumpff's functions.
struct Universal {
  double g1;
  double g2;
  double g3;
};

Universal universal(double beta, double s) {
  const double z = beta * s * s;
  if (std::abs(z) < 1) {
    double c2 = 1;
    double c3 = 1;
    for (int n = 18; n > 2; n -= 2) {
      c2 = 1 - z * c2 * (1.0 / (n * (n - 1)));
      c3 = 1 - z * c3 * (1.0 / (n * (n + 1)));
    }
    const double g3 = s * s * s * c3 / 6;
    return {.g1 = s - beta * g3, .g2 = s * s * c2 / 2, .g3 = g3};
  }
  const double root = std::sqrt(std::abs(beta));
  const double g1 = (beta > 0 ? std::sin(root * s) : std::sinh(root * s)) / root;
  const double g0 = beta > 0 ? std::cos(root * s) : std::cosh(root * s);
  return {.g1 = g1, .g2 = (1 - g0) / beta, .g3 = (s - g1) / beta};
}

/// An s that is not below the root of q·s + μe·G₃(s) = time, for a time up to half a period.
double anomaly_bound(const Conic& conic, double time) {
  const double root = std::sqrt(std::abs(conic.beta));
  const double mean = conic.mean_motion() * time;
  double s = time / conic.q;
  if (conic.e > 0.5) s = std::min(s, std::cbrt(pi * pi * time / (conic.mu * conic.e)));
  if (conic.beta > 0) s = std::min(s, std::min(pi, mean + conic.e) / root);
  if (conic.beta < 0) s = std::min(s, std::asinh((mean + root * s) / conic.e) / root);
  return s;
}

/// From the orbit's own plane, in which x points to the pericentre.
Motion oriented(const Conic& conic, double x, double y, double vx, double vy) {
  const double cos_node = std::cos(conic.node);
  const double sin_node = std::sin(conic.node);
  const double cos_peri = std::cos(conic.peri);
  const double sin_peri = std::sin(conic.peri);
  const double cos_inc = std::cos(conic.inc);
  const double sin_inc = std::sin(conic.inc);
  const auto turn = [&](double along, double across) {
    const double u = along * cos_peri - across * sin_peri;
    const double v = along * sin_peri + across * cos_peri;
    return Vector{u * cos_node - v * cos_inc * sin_node, u * sin_node + v * cos_inc * cos_node, v * sin_inc};
  };
  return {.position = turn(x, y), .velocity = turn(vx, vy)};
}

double angular_momentum(const Conic& conic) {
  return std::sqrt(conic.mu * conic.q * (1 + conic.e));
}

/// 1 + cos(angle), with its digits near a half turn.
double vercosine(double angle) {
  const double half = std::cos(angle / 2);
  return 2 * half * half;
}

}  // namespace

double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double Conic::mean_motion() const {
  return beta == 0 ? std::sqrt(mu / (2 * q)) / q : std::abs(beta) * std::sqrt(std::abs(beta)) / mu;
}

double Conic::distance_at(double true_anomaly) const {
  return q * (1 + e) / (1 - e + e * vercosine(true_anomaly));
}

double Conic::time_at(double true_anomaly, double distance) const {
  const double root = std::sqrt(std::abs(beta));
  double s = distance * std::sin(true_anomaly) / angular_momentum(*this);  // G₁, which for a parabola is s
  if (beta > 0) s = 2 * std::atan(root * q / angular_momentum(*this) * std::tan(true_anomaly / 2)) / root;
  if (beta < 0) s = std::asinh(root * s) / root;
  return q * s + mu * e * universal(beta, s).g3;
}

double Conic::conjunction() const {
  return (std::sin(inc) < 0 ? -pi : pi) / 2 - peri;
}

Motion Conic::at_anomaly(double true_anomaly) const {
  const double distance = distance_at(true_anomaly);
  const double speed = mu / angular_momentum(*this);
  const double sine = std::sin(true_anomaly);
  return oriented(*this, distance * std::cos(true_anomaly), distance * sine, -speed * sine,
                  speed * (e - 1 + vercosine(true_anomaly)));
}

Motion Conic::at_time(double time) const {
  if (beta > 0) time = std::remainder(time, 2 * pi / mean_motion());
  // Kepler's equation is convex here, so Newton's steps descend from the bound until rounding stops them.
  constexpr int most_steps = 100;
  double s = anomaly_bound(*this, std::abs(time));
  Universal g = universal(beta, s);
  for (int step = 0; step < most_steps; ++step) {
    const double excess = (q * s + mu * e * g.g3 - std::abs(time)) / (q + mu * e * g.g2);
    if (excess <= 2e-16 * s) break;
    s -= excess;
    g = universal(beta, s);
  }
  const double g1 = time < 0 ? -g.g1 : g.g1;
  const double distance = q + mu * e * g.g2;
  const double h = angular_momentum(*this);
  return oriented(*this, q - mu * g.g2, h * g1, -mu * g1 / distance, h * (1 - beta * g.g2) / distance);
}

Osculation osculate(const Motion& motion, double mu) {
  const auto& [position, velocity] = motion;
  const double distance = std::sqrt(dot(position, position));
  const Vector normal = cross(position, velocity);
  const double h = std::sqrt(dot(normal, normal));
  const double tilt = std::sqrt(normal[0] * normal[0] + normal[1] * normal[1]);
  const Vector to_node =
      tilt <= negligible * h ? Vector{1, 0, 0} : Vector{-normal[1] / tilt, normal[0] / tilt, 0};
  const double latitude = std::atan2(dot(position, cross(normal, to_node)), h * dot(position, to_node));
  const double e_cos = h * h / (mu * distance) - 1;
  const double e_sin = h * dot(position, velocity) / (mu * distance);
  const double e = std::sqrt(e_cos * e_cos + e_sin * e_sin);
  const double anomaly = e < negligible ? latitude : std::atan2(e_sin, e_cos);
  return {.conic = {.mu = mu,
                    .q = h * h / (mu * (1 + e)),
                    .e = e,
                    .beta = 2 * mu / distance - dot(velocity, velocity),
                    .inc = std::atan2(tilt, normal[2]),
                    .node = std::atan2(to_node[1], to_node[0]),
                    .peri = latitude - anomaly},
          .true_anomaly = anomaly,
          .distance = distance};
}

}  // namespace lanewise::orbits::conics

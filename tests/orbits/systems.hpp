// Systems to test with, and answers that owe nothing to the integrators.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "lanewise/orbits.hpp"

namespace lanewise::test {

inline constexpr double turn = 2 * std::numbers::pi;

struct Orbit {
  double mass = 0;
  double pericentre = 1;
  double e = 0;
  double inclination = 0;
  /// Of the pericentre, from the x axis.
  double argument = 0;
  double true_anomaly = 0;
};

/// Appends planets on conics about a star at rest, with G = 1.
inline void add_system(orbits::Ensemble& ensemble, const std::vector<Orbit>& planets, double star = 1) {
  ensemble.systems += 1;
  ensemble.bodies = static_cast<int>(planets.size()) + 1;
  ensemble.mass.push_back(star);
  ensemble.position.insert(ensemble.position.end(), 3, 0.0);
  ensemble.velocity.insert(ensemble.velocity.end(), 3, 0.0);
  for (const Orbit& orbit : planets) {
    const auto append = [&](std::vector<double>& to, double x, double y) {
      to.insert(to.end(), {x, y * std::cos(orbit.inclination), y * std::sin(orbit.inclination)});
    };
    const double latus = orbit.pericentre * (1 + orbit.e);
    const double r = latus / (1 + (orbit.e * std::cos(orbit.true_anomaly)));
    const double speed = std::sqrt((star + orbit.mass) / latus);
    const double angle = orbit.argument + orbit.true_anomaly;
    ensemble.mass.push_back(orbit.mass);
    append(ensemble.position, r * std::cos(angle), r * std::sin(angle));
    append(ensemble.velocity, -speed * (std::sin(angle) + (orbit.e * std::sin(orbit.argument))),
           speed * (std::cos(angle) + (orbit.e * std::cos(orbit.argument))));
  }
}

inline orbits::Ensemble one_system(const std::vector<Orbit>& planets, double star = 1) {
  orbits::Ensemble ensemble;
  add_system(ensemble, planets, star);
  return ensemble;
}

/// Planets at random phases, seen nearly edge on, each orbit `ratio` times the size of the last.
inline orbits::Ensemble random_systems(int systems, int planets, double mass, double ratio = 1.6,
                                       double most_e = 0.1, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit;
  orbits::Ensemble ensemble;
  for (int system = 0; system < systems; ++system) {
    std::vector<Orbit> orbits;
    orbits.reserve(planets);
    for (int i = 0; i < planets; ++i) {
      orbits.push_back({mass * (0.5 + unit(random)), std::pow(ratio, i), most_e * unit(random),
                        1.55 + (0.1 * most_e * unit(random)), turn * unit(random), turn * unit(random)});
    }
    add_system(ensemble, orbits);
  }
  return ensemble;
}

inline orbits::Ensemble system_of(const orbits::Ensemble& ensemble, Index system) {
  const int bodies = ensemble.bodies_of(system);
  const auto part = [&](const std::vector<double>& all, Index width) {
    const auto first = all.begin() + (system * ensemble.bodies * width);
    return std::vector(first, first + (bodies * width));
  };
  return {.systems = 1,
          .bodies = bodies,
          .mass = part(ensemble.mass, 1),
          .position = part(ensemble.position, 3),
          .velocity = part(ensemble.velocity, 3),
          .time = {ensemble.time_of(system)},
          .gravity = ensemble.gravity};
}

/// One system after `duration`, by classical Runge-Kutta in long double.
inline orbits::Ensemble runge_kutta(orbits::Ensemble system, double duration, int steps) {
  using State = std::vector<long double>;
  const std::size_t size = system.position.size();
  const auto slope = [&](const State& state) {
    State change(2 * size);
    for (std::size_t i = 0; i < size; i += 3) {
      for (std::size_t j = 0; j < size; j += 3) {
        if (i == j) continue;
        const std::array d{state[j] - state[i], state[j + 1] - state[i + 1], state[j + 2] - state[i + 2]};
        const long double r2 = (d[0] * d[0]) + (d[1] * d[1]) + (d[2] * d[2]);
        const long double pull = system.gravity * system.mass[j / 3] / (r2 * std::sqrt(r2));
        for (std::size_t axis = 0; axis < 3; ++axis) change[size + i + axis] += pull * d[axis];
      }
      for (std::size_t axis = 0; axis < 3; ++axis) change[i + axis] = state[size + i + axis];
    }
    return change;
  };
  const auto plus = [](State state, long double time, const State& change) {
    for (std::size_t i = 0; i < state.size(); ++i) state[i] += time * change[i];
    return state;
  };
  State state(system.position.begin(), system.position.end());
  state.insert(state.end(), system.velocity.begin(), system.velocity.end());
  const long double h = static_cast<long double>(duration) / steps;
  for (int step = 0; step < steps; ++step) {
    const State a = slope(state);
    const State b = slope(plus(state, h / 2, a));
    const State c = slope(plus(state, h / 2, b));
    const State d = slope(plus(state, h, c));
    state = plus(plus(plus(plus(state, h / 6, a), h / 3, b), h / 3, c), h / 6, d);
  }
  for (std::size_t i = 0; i < size; ++i) {
    system.position[i] = static_cast<double>(state[i]);
    system.velocity[i] = static_cast<double>(state[size + i]);
  }
  system.time = {system.time[0] + duration};
  return system;
}

/// From the pericentre to the true anomaly, within half a turn, by Kepler's and Barker's equations.
inline double time_from_pericentre(const Orbit& orbit, double star = 1) {
  const long double e = orbit.e;
  const long double q = orbit.pericentre;
  const long double mu = star + orbit.mass;
  const long double half = std::tan(static_cast<long double>(orbit.true_anomaly) / 2);
  if (e == 1) return static_cast<double>(std::sqrt(2 * q * q * q / mu) * (half + (half * half * half / 3)));
  const long double ratio = std::sqrt(std::abs(1 - e) / (1 + e)) * half;
  const long double anomaly = 2 * (e < 1 ? std::atan(ratio) : std::atanh(ratio));
  const long double mean = e < 1 ? anomaly - (e * std::sin(anomaly)) : (e * std::sinh(anomaly)) - anomaly;
  return static_cast<double>(mean * std::sqrt(std::pow(q / std::abs(1 - e), 3) / mu));
}

/// NaN if either holds one.
inline double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double most = a.size() == b.size() ? 0 : NAN;
  for (std::size_t i = 0; i < a.size() && !std::isnan(most); ++i) {
    if (!(std::abs(a[i] - b[i]) <= most)) most = std::abs(a[i] - b[i]);
  }
  return most;
}

/// One coordinate of a body of the first system, relative to another.
inline double offset(const std::vector<double>& values, int body, int axis, int from = 0) {
  return values[(3 * body) + axis] - values[(3 * from) + axis];
}

inline double distance(const orbits::Ensemble& ensemble, int a, int b) {
  return std::hypot(offset(ensemble.position, a, 0, b), offset(ensemble.position, a, 1, b),
                    offset(ensemble.position, a, 2, b));
}

inline constexpr std::array every_method{orbits::Method::wisdom_holman, orbits::Method::saba,
                                         orbits::Method::hermite, orbits::Method::hermite_adaptive};

}  // namespace lanewise::test

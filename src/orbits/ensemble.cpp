// The checks of an ensemble, and the names of methods and statuses.
#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "lanewise/orbits.hpp"

namespace lanewise::orbits {
namespace {

constexpr std::array<std::string_view, 4> method_names{"wh", "saba", "hermite", "hermite-adaptive"};
constexpr std::array<std::string_view, 8> status_names{"finished",          "unreliable", "encounter",
                                                       "collision",         "ejection",   "orbit_crossing",
                                                       "numerical_failure", "running"};

void check_values(const std::vector<double>& values, std::string_view name, const Ensemble& ensemble,
                  int width) {
  const Index expected = element_count({ensemble.systems, ensemble.bodies, width});
  require(std::ssize(values) == expected, "{} has {} values; expected {} for {} systems of {} bodies", name,
          values.size(), expected, ensemble.systems, ensemble.bodies);
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const Index body = (bad - values.begin()) / width;
  fail("system {}, body {}: the {} is {}; expected a finite number", body / ensemble.bodies,
       body % ensemble.bodies, name, *bad);
}

void check_system(const Ensemble& ensemble, Index system) {
  const int count = ensemble.bodies_of(system);
  if (count < 2 || count > std::min(ensemble.bodies, max_bodies)) {
    fail("system {} has {} bodies; expected from 2, a star and a planet, to {}", system, count,
         std::clamp(ensemble.bodies, 2, max_bodies));
  }
  if (!std::isfinite(ensemble.time_of(system))) {
    fail("system {}: the time is {}; expected a finite number", system, ensemble.time_of(system));
  }
  const Index first = system * ensemble.bodies;
  const double* position = &ensemble.position[3 * first];
  for (Index body = 0; body < count; ++body) {
    const double mass = ensemble.mass[first + body];
    if (mass < 0) fail("system {}, body {}: the mass is negative ({})", system, body, mass);
    if (body == 0 && mass == 0) fail("system {}, body 0: the mass is 0; expected a star with a mass", system);
    if (!ensemble.radius.empty() && ensemble.radius[first + body] < 0) {
      fail("system {}, body {}: the radius is negative ({})", system, body, ensemble.radius[first + body]);
    }
    const double* here = position + (3 * body);
    for (Index other = 0; other < body; ++other) {
      if (std::equal(here, here + 3, position + (3 * other))) {
        fail("system {}, body {}: it is coincident with body {}, at ({}, {}, {})", system, body, other,
             here[0], here[1], here[2]);
      }
    }
  }
}

}  // namespace

void validate(const Ensemble& ensemble) {
  require(std::isfinite(ensemble.gravity) && ensemble.gravity > 0, "G is {}; expected a positive number",
          ensemble.gravity);
  check_values(ensemble.mass, "mass", ensemble, 1);
  check_values(ensemble.position, "position", ensemble, 3);
  check_values(ensemble.velocity, "velocity", ensemble, 3);
  if (!ensemble.radius.empty()) check_values(ensemble.radius, "radius", ensemble, 1);
  require(ensemble.time.size() == 1 || std::ssize(ensemble.time) == ensemble.systems,
          "time has {} values; expected 1, or one for each of {} systems", ensemble.time.size(),
          ensemble.systems);
  require(ensemble.body_counts.empty() || std::ssize(ensemble.body_counts) == ensemble.systems,
          "there are {} body counts; expected one for each of {} systems", ensemble.body_counts.size(),
          ensemble.systems);
  for (Index system = 0; system < ensemble.systems; ++system) check_system(ensemble, system);
}

Method parse_method(std::string_view name) {
  const auto* found = std::ranges::find(method_names, name);
  require(found != method_names.end(), "method is '{}'; expected wh, saba, hermite or hermite-adaptive",
          name);
  return static_cast<Method>(found - method_names.begin());
}

std::string_view to_string(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

std::string_view to_string(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

}  // namespace lanewise::orbits

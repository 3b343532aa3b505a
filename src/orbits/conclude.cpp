#include <algorithm>

#include "orbits/record.hpp"

namespace lanewise::orbits::engine {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// About the centre of mass, times G. Each comes with the size of its terms.
struct Integrals {
  double energy = 0;
  double potential = 0;
  Triple momentum{};
  double turning = 0;
};

/// Where every planet is massless, each counts as a unit of mass that pulls nothing.
Integrals integrals_of(double star, std::span<const Planet> planets, double relativity, bool massless) {
  Integrals sum;
  double total = star;
  Triple moment{};
  Triple impulse{};
  for (std::size_t i = 0; i < planets.size(); ++i) {
    const auto& [mass, x, v] = planets[i];
    const double weight = massless ? 1 : mass;
    const double depth = star / length(x);
    sum.energy += weight * dot(v, v) / 2;
    sum.potential += weight * depth * (1 + (relativity * depth / 2));
    for (std::size_t j = 0; j < i; ++j) {
      if (mass * planets[j].mass > 0) sum.potential += mass * planets[j].mass / length(x - planets[j].x);
    }
    sum.momentum = sum.momentum + (weight * cross(x, v));
    sum.turning += weight * std::sqrt(star * length(x));
    total += mass;
    moment = moment + (mass * x);
    impulse = impulse + (mass * v);
  }
  sum.energy -= sum.potential + (dot(impulse, impulse) / (2 * total));
  sum.momentum = sum.momentum - ((1 / total) * cross(moment, impulse));
  return sum;
}

/// Sets the errors, and tells whether the planets have any mass.
bool measure_errors(const Problem& problem, const Frame& frame, const double* state, double direction,
                    Index system, Result& result) {
  std::array<Planet, max_planets> storage;
  const std::span planets(storage.data(), frame.planets());
  for (int i = 0; i < frame.planets(); ++i) planets[i] = frame.planet(i);
  const bool massless = std::ranges::all_of(planets, [](const Planet& planet) { return planet.mass == 0; });
  const Integrals before = integrals_of(frame.star(), planets, problem.plan.relativity, massless);
  for (Planet& planet : planets) {
    planet = {planet.mass, Triple::at(state), direction * Triple::at(state + 3)};
    state += 6;
  }
  const Integrals after = integrals_of(frame.star(), planets, problem.plan.relativity, massless);
  // A parabola has no energy to compare with, and a radial orbit no angular momentum.
  constexpr double floor = 1e-4;
  result.energy_error[system] =
      std::abs(after.energy - before.energy) / std::max(std::abs(before.energy), floor * before.potential);
  result.angular_momentum_error[system] =
      length(after.momentum - before.momentum) / std::max(length(before.momentum), floor * before.turning);
  return !massless;
}

double chi_square_of(const Problem& problem, const Track& track, const double* record) {
  double sum = track.chi_square;
  if (problem.offset_weight > 0)
    sum -= track.velocity_residual * track.velocity_residual / problem.offset_weight;
  for (int i = 0; problem.plan.transits && i < static_cast<int>(track.planets); ++i) {
    TransitCount count = reinterpret_cast<const TransitCount*>(record + problem.plan.layout.counts)[i];
    match_transits(problem.observed_transits.data(), infinity, count, sum);
  }
  return std::max(sum, 0.0);
}

}  // namespace

Result empty_result(const Problem& problem) {
  const Ensemble& given = *problem.ensemble;
  const auto each = static_cast<std::size_t>(given.systems);
  Result result{.ensemble = given};
  result.ensemble.time.resize(each);
  result.status.resize(each);
  result.event_bodies.resize(each, {-1, -1});
  result.trusted.resize(each);
  result.energy_error.resize(each);
  result.angular_momentum_error.resize(each);
  result.megno.resize(problem.plan.megno ? each : 0);
  result.step.resize(each);
  result.steps.resize(each);
  result.chi_square.resize(problem.fits ? each : 0, infinity);
  return result;
}

void conclude_record(const Problem& problem, Index system, const double* record, Result& result) {
  const auto& track = *reinterpret_cast<const Track*>(record);
  const double* state = record + problem.plan.layout.ends;
  const Frame frame(*problem.ensemble, system);
  auto status = static_cast<Status>(static_cast<int>(track.status));
  const double elapsed = track.running() ? 0 : track.direction * track.stop;
  double* position = &result.ensemble.position[3 * system * result.ensemble.bodies];
  double* velocity = &result.ensemble.velocity[3 * system * result.ensemble.bodies];
  frame.place(state, elapsed, position, velocity);
  result.ensemble.time[system] =
      status == Status::finished ? problem.until_of(system) : track.start + elapsed;
  result.steps[system] = static_cast<Index>(track.stop_steps);
  result.step[system] =
      problem.plan.step_factor == 0 ? track.step : track.stop / std::max(track.stop_steps, 1.0);
  if (problem.plan.megno) result.megno[system] = track.stop_megno;

  const bool has_mass =
      elapsed != 0 && measure_errors(problem, frame, state, track.direction, system, result);
  if (status == Status::numerical_failure || !std::isfinite(result.energy_error[system])) {
    std::fill_n(position, 3 * (frame.planets() + 1), not_a_number);
    std::fill_n(velocity, 3 * (frame.planets() + 1), not_a_number);
    result.energy_error[system] = result.angular_momentum_error[system] = not_a_number;
    if (problem.plan.megno) result.megno[system] = not_a_number;
    result.status[system] = Status::numerical_failure;
    return;
  }

  if (track.second_body >= 0) {
    const auto inner = static_cast<int>(track.first_body);
    const auto outer = static_cast<int>(track.second_body);
    result.event_bodies[system] = {std::min(frame.body(inner), frame.body(outer)),
                                   std::max(frame.body(inner), frame.body(outer))};
    if (status == Status::encounter && problem.collides() &&
        frame.radius(inner) + frame.radius(outer) >= encounter_distance(problem, frame, inner, outer)) {
      status = Status::collision;
    }
  }
  // A splitting is exact where nothing kicks, and an encounter is asked for at whatever strain it brings.
  const bool is_exact = elapsed == 0 || (!problem.is_hermite() && !has_mass && problem.plan.relativity == 0);
  const bool resolved = is_exact || status == Status::encounter || problem.plan.step_factor != 0 ||
                        track.stop_strain * track.step * track.step <= problem.traits.pair_strain;
  // A planet that turns by a quarter in one step can pass its star unseen.
  const bool sees_transits = !problem.plan.transits || problem.plan.step_factor != 0 ||
                             4 * track.step < fastest_period(frame, track.direction, track.span);
  const bool trusted =
      resolved && sees_transits && result.energy_error[system] <= problem.options.energy_tolerance;
  result.trusted[system] = trusted && !track.running() ? 1 : 0;
  if (status == Status::finished && problem.fits)
    result.chi_square[system] = chi_square_of(problem, track, record);
  result.status[system] = status == Status::finished && !trusted ? Status::unreliable : status;
}

}  // namespace lanewise::orbits::engine

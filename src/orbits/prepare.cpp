#include <algorithm>
#include <numbers>

#include "orbits/record.hpp"
#include "orbits/schedule.hpp"

namespace lanewise::orbits::engine {
namespace {

/// The period of a circular orbit that turns as fast as this conic does where it is fastest from now on.
double passage_period(double mu, Triple x, Triple v, double span) {
  const double r = length(x);
  const double inverse_axis = (2 / r) - (dot(v, v) / mu);
  if (inverse_axis <= 0 && dot(x, v) >= 0) return 2 * std::numbers::pi * r / length(v);
  const double latus = dot(cross(x, v), cross(x, v)) / mu;
  const double one_plus_e = 1 + std::sqrt(std::max(0.0, 1 - (latus * inverse_axis)));
  const double passage = std::sqrt(latus * latus * latus / mu) / (one_plus_e * one_plus_e);
  // A nearly radial orbit would never end. With this floor it does, and its status tells whether it held.
  const double orbit = 1 / std::sqrt(mu * std::abs(inverse_axis * inverse_axis * inverse_axis));
  return 2 * std::numbers::pi *
         std::max(passage, std::min(1e-4 * orbit, span > 0 ? 1e-6 * span : std::sqrt(r * r * r / mu)));
}

/// Shares each pair's limit between its planets' reaches, in proportion to the sizes of their Hill spheres.
void prepare_limits(const Problem& problem, const Frame& frame, Track& track, double* record) {
  const Layout& layout = problem.plan.layout;
  double* reach = record + layout.reach;
  const double time = problem.plan.step_factor == 0 ? track.step * problem.plan.cell_reach() : 0;
  const auto limit_of = [&](int inner, int outer) {
    const double touch = problem.collides() ? frame.radius(inner) + frame.radius(outer) : 0;
    return record[layout.limit + pair_index(inner, outer)] =
               std::max(touch, encounter_distance(problem, frame, inner, outer));
  };
  std::array<double, max_planets> spheres;
  for (int outer = 0; outer < frame.planets(); ++outer) {
    const Planet planet = frame.planet(outer);
    spheres[outer] = problem.options.stops.hill_radii
                         ? frame.orbit_size(outer) * std::cbrt(planet.mass + (1e-30 * track.star))
                         : 1;
    for (int inner = 0; inner < outer; ++inner) {
      // From a distance b, the pair's own pull moves it by less than fall/b² within the cell.
      const double fall = (record[layout.mass + inner] + planet.mass) * time * time;
      const double limit = limit_of(inner, outer);
      const double both = limit + (fall < limit * limit * limit ? fall / (limit * limit) : std::cbrt(fall));
      const double share = spheres[inner] / (spheres[inner] + spheres[outer]);
      reach[inner] = std::max(reach[inner], both * share);
      reach[outer] = std::max(reach[outer], both * (1 - share));
    }
  }
  for (int i = 0; i < frame.planets(); ++i)
    track.star_reach = std::max(track.star_reach, limit_of(-1, i) - reach[i]);
}

/// A fixed direction with no symmetry, of unit length in MEGNO's norm.
void prepare_tangent(const Layout& layout, const Track& track, int stride, double* record) {
  double length2 = 0;
  const auto component = [](int n) { return std::fmod((n + 1) * (n + 1) * std::numbers::phi, 1.0) - 0.5; };
  const int count = 6 * static_cast<int>(track.planets);
  for (int n = 0; n < count; ++n) length2 += component(n) * component(n);
  for (int n = 0; n < count; ++n) {
    record[layout.tangent + (n / 6 * stride) + (n % 6)] =
        component(n) / std::sqrt(length2) / (n % 6 < 3 ? 1 : track.time_scale);
  }
}

void prepare_schedule(const Problem& problem, Track& track) {
  const auto& samples = problem.samples;
  const auto first =
      track.direction > 0
          ? std::ranges::lower_bound(samples, track.start, {}, &Sample::time) - samples.begin()
          : std::ranges::upper_bound(samples, track.start, {}, &Sample::time) - samples.begin() - 1;
  track.next_sample = static_cast<double>(first);
  track.due = std::min(track.span, next_sample_time(samples.data(), std::ssize(samples), track));
}

}  // namespace

double encounter_distance(const Problem& problem, const Frame& frame, int inner, int outer) {
  const Stops& stops = problem.options.stops;
  if (inner < 0 || !stops.hill_radii) return stops.min_distance.value_or(0);
  const Planet a = frame.planet(inner);
  const Planet b = frame.planet(outer);
  const double mutual = std::cbrt((a.mass + b.mass) / (3 * frame.star())) *
                        (frame.orbit_size(inner) + frame.orbit_size(outer)) / 2;
  return std::max(stops.min_distance.value_or(0), *stops.hill_radii * mutual);
}

double fastest_period(const Frame& frame, double direction, double span) {
  double period = infinity;
  std::array<bool, max_planets> is_moon{};
  for (int i = 0; i < frame.planets(); ++i) {
    const Planet planet = frame.planet(i);
    for (int j = 0; j < i; ++j) {
      // A moon's orbit is all kicks, so it needs far shorter steps.
      const Planet other = frame.planet(j);
      const Triple d = planet.x - other.x;
      const Triple u = direction * (planet.v - other.v);
      const double mu = planet.mass + other.mass;
      const double speed2 = dot(u, u);
      if (speed2 * speed2 * dot(d, d) >= 4 * mu * mu) continue;
      // Two bodies that happen to move alike are no pair unless their own pull outweighs the star's tide.
      const double apart = length(d) / std::min(length(planet.x), length(other.x));
      if (frame.star() * apart * apart * apart > mu) continue;
      period = std::min(period, passage_period(mu, d, u, span) / 16);
      is_moon[planet.mass < other.mass ? i : j] = true;
    }
  }
  frame.each_in_jacobi([&](int i, double inside, const Planet& orbit) {
    if (!is_moon[i])
      period = std::min(period, passage_period(inside + orbit.mass, orbit.x, direction * orbit.v, span));
  });
  return period;
}

double step_of(const Problem& problem, const Frame& frame, Index system) {
  const std::vector<double>& given = problem.options.step;
  if (!given.empty()) return given[given.size() == 1 ? 0 : system];
  if (problem.traits.default_steps == 0) return std::numeric_limits<double>::max();
  const double span = problem.until_of(system) - problem.ensemble->time_of(system);
  return fastest_period(frame, span < 0 ? -1 : 1, std::abs(span)) / problem.traits.default_steps;
}

void prepare_record(const Problem& problem, Index system, double* record) {
  const Plan& plan = problem.plan;
  const Layout& layout = plan.layout;
  const Frame frame(*problem.ensemble, system);
  const double start = problem.ensemble->time_of(system);
  const double span = problem.until_of(system) - start;
  std::fill_n(record, layout.size, 0.0);
  Track& track =
      *new (record) Track{.planets = static_cast<double>(frame.planets()),
                          .star = frame.star(),
                          .start = start,
                          .direction = span < 0 ? -1.0 : 1.0,
                          .span = std::abs(span),
                          .step = step_of(problem, frame, system),
                          .next_look = plan.shortest_passage > 0 && frame.planets() > 1 ? 0 : infinity,
                          .stop = std::abs(span)};
  for (Index i = 0; i < frame.planets(); ++i) {
    const Planet planet = frame.planet(static_cast<int>(i));
    record[layout.mass + i] = planet.mass;
    planet.x.store(record + layout.ends + (6 * i));
    (track.direction * planet.v).store(record + layout.ends + (6 * i) + 3);
    if (plan.transits) {
      const int body = frame.body(static_cast<int>(i));
      new (reinterpret_cast<TransitCount*>(record + layout.counts) + i)
          TransitCount{.next_observed = static_cast<double>(problem.observed_from[body]),
                       .end_observed = static_cast<double>(problem.observed_from[body + 1])};
    }
  }
  const double r = length(frame.planet(0).x);
  track.time_scale = std::sqrt(r * r * r / track.star);
  if (plan.pair_stops) prepare_limits(problem, frame, track, record);
  if (plan.megno) prepare_tangent(layout, track, problem.is_hermite() || plan.compensated ? 12 : 6, record);
  prepare_schedule(problem, track);
}

}  // namespace lanewise::orbits::engine

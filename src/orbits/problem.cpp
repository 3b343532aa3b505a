#include "orbits/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/require.hpp"
#include "orbits/schemes.hpp"

namespace lanewise::orbits::engine {
namespace {

/// In the order of `Method`.
constexpr std::array<MethodTraits, 4> method_traits{{
    {.default_steps = 20,
     .pair_strain = 0.02,
     .star_strain = 1,
     .shortest_passage = 1.2,
     .transit_reach = 5e-3,
     .cost = 1},
    {.default_steps = 24,
     .pair_strain = 0.1,
     .star_strain = 4,
     .shortest_passage = 0.5,
     .transit_reach = 1e-5,
     .cost = 9},
    {.default_steps = 400,
     .pair_strain = 0.02,
     .star_strain = 0.15,
     .shortest_passage = 1.5,
     .transit_reach = 1e-4,
     .cost = 1},
    {.default_steps = 0,
     .pair_strain = infinity,
     .star_strain = infinity,
     .shortest_passage = 0,
     .transit_reach = 1e-4,
     .cost = 1.5},
}};

void require_positive(std::optional<double> value, std::string_view name) {
  if (value)
    require(*value > 0 && std::isfinite(*value), "{} is {}; expected a positive number", name, *value);
}

void require_finite(std::span<const double> values, std::string_view name) {
  for (const double value : values) {
    if (!std::isfinite(value)) fail("{} holds {}; expected finite numbers", name, value);
  }
}

void require_one_or_each(std::span<const double> values, std::string_view name, Index systems) {
  require(values.size() == 1 || std::ssize(values) == systems,
          "{} has {} values; expected 1, or one for each of {} systems", name, values.size(), systems);
  require_finite(values, name);
}

void check_options(const Options& options, Index systems) {
  if (!options.step.empty()) require_one_or_each(options.step, "step", systems);
  for (const double step : options.step) require_positive(step, "step");
  require(options.step_factor > 0 && options.step_factor <= 0.25,
          "step_factor is {}; expected above 0, up to 0.25", options.step_factor);
  const int order = options.corrector;
  require(order == 0 || (order % 2 == 1 && order >= 3 && order <= Scheme::most_kicks + 1),
          "corrector is {}; expected 0, 3, 5, 7, 9 or 11", order);
  require(options.energy_tolerance > 0, "energy_tolerance is {}; expected a positive number",
          options.energy_tolerance);
  require_positive(options.speed_of_light, "speed_of_light");
  require_positive(options.stops.min_distance, "min_distance");
  require_positive(options.stops.hill_radii, "hill_radii");
  require_positive(options.stops.max_distance, "max_distance");
  require_positive(options.stops.escape_distance, "escape_distance");
  require_finite(options.snapshot_times, "snapshot_times");
  require_finite(options.radial_velocity_times, "radial_velocity_times");
}

Layout layout_for(const Plan& plan, int planets, bool keeps_memory) {
  int size = track_size;
  const auto take = [&](bool wanted, int count) { return std::exchange(size, size + (wanted ? count : 0)); };
  const int state = (keeps_memory ? 12 : 6) * planets;
  Layout layout;
  layout.ends = take(true, 6 * planets);
  layout.counts = take(plan.transits, planets * static_cast<int>(sizeof(TransitCount) / sizeof(double)));
  layout.mass = take(true, planets);
  layout.reach = take(plan.pair_stops, planets);
  layout.limit = take(plan.pair_stops, pair_index(-1, planets));
  layout.tangent = take(plan.megno, state);
  layout.state = take(true, state);
  layout.sky = take(plan.transits, planets);
  layout.size = size;
  return layout;
}

std::vector<Sample> samples_for(const Options& options, const Observations& observations) {
  std::vector<double> snapshots = options.snapshot_times;
  std::ranges::sort(snapshots);
  snapshots.erase(std::ranges::unique(snapshots).begin(), snapshots.end());
  std::vector<Sample> samples;
  samples.reserve(snapshots.size() + options.radial_velocity_times.size() +
                  observations.radial_velocities.size());
  for (const double time : snapshots) samples.push_back({.time = time});
  for (Index column = 0; const double time : options.radial_velocity_times) {
    samples.push_back({.time = time, .kind = Sample::Kind::velocity, .column = column++});
  }
  for (const auto& [time, velocity, sigma] : observations.radial_velocities) {
    samples.push_back({.time = time,
                       .kind = Sample::Kind::observed_velocity,
                       .observed = velocity,
                       .weight = 1 / (sigma * sigma)});
  }
  std::ranges::sort(samples, {}, [](const Sample& sample) {
    return std::tuple(sample.time, sample.kind, sample.column, sample.observed, sample.weight);
  });
  return samples;
}

}  // namespace

void check_observations(const Ensemble& ensemble, const Observations& observations) {
  const auto check = [](std::string_view kind, Index index, double time, double value, double sigma) {
    require(std::isfinite(time) && std::isfinite(value), "{} {} is not finite", kind, index);
    require(sigma > 0 && std::isfinite(sigma), "{} {} has sigma {}; expected a positive number", kind, index,
            sigma);
  };
  int last_body = 0;
  for (Index index = 0; const auto& [body, time, sigma] : observations.transits) {
    require(body >= 1, "observed transit {} is of body {}; expected a planet, from body 1", index, body);
    check("observed transit", index++, time, 0, sigma);
    last_body = std::max(last_body, body);
  }
  for (Index index = 0; const auto& [time, velocity, sigma] : observations.radial_velocities) {
    check("observed radial velocity", index++, time, velocity, sigma);
  }
  for (Index system = 0; system < ensemble.systems; ++system) {
    require(last_body < ensemble.bodies_of(system),
            "transits of body {} were observed, but system {} has only {} bodies", last_body, system,
            ensemble.bodies_of(system));
  }
}

Problem::Problem(const Ensemble& systems, std::span<const double> ends, const Options& settings,
                 const Observations& seen)
    : ensemble(&systems),
      until(ends.begin(), ends.end()),
      options(settings),
      traits(method_traits.at(static_cast<std::size_t>(settings.method))) {
  validate(systems);
  require_one_or_each(until, "until", systems.systems);
  check_options(options, systems.systems);
  for (Index system = 0; system < systems.systems; ++system) {
    most_planets = std::max(most_planets, systems.bodies_of(system) - 1);
  }

  auto transits = seen.transits;
  std::ranges::sort(transits, {}, [](const auto& transit) { return std::pair(transit.body, transit.time); });
  for (const auto& [body, time, sigma] : transits) observed_transits.push_back({time, 1 / (sigma * sigma)});
  for (int body = 0; body <= most_planets + 1; ++body) {
    observed_from.push_back(std::ranges::lower_bound(transits, body, {}, &Observations::TransitTime::body) -
                            transits.begin());
  }
  samples = samples_for(options, seen);
  fits = !seen.transits.empty() || !seen.radial_velocities.empty();
  if (seen.free_velocity_offset) {
    for (const Sample& sample : samples) offset_weight += sample.weight;
  }

  if (options.method == Method::wisdom_holman) use_wisdom_holman(plan, options.corrector);
  if (options.method == Method::saba) use_saba(plan);
  if (options.method == Method::hermite_adaptive) {
    plan.step_factor = options.step_factor;
  } else {
    plan.star_weight = traits.pair_strain / traits.star_strain;
  }
  if (const auto c = options.speed_of_light) plan.relativity = 6 / (*c * *c);
  const Stops& stops = options.stops;
  plan.megno = options.megno;
  plan.transits = options.transits || !transits.empty();
  plan.shortest_passage = traits.shortest_passage;
  plan.transit_reach = traits.transit_reach;
  plan.pair_stops = stops.min_distance || stops.hill_radii || collides();
  plan.orbit_crossing = stops.orbit_crossing;
  plan.max_distance = stops.max_distance.value_or(infinity);
  plan.escape_distance = stops.escape_distance.value_or(infinity);
  plan.sample_count = std::ssize(samples);
  plan.velocity_columns = std::ssize(options.radial_velocity_times);
  plan.layout = layout_for(plan, most_planets, is_hermite() || plan.compensated);
}

double Problem::step_seconds(int planets) const {
  return 1e-9 * (4 + (planets * (3 + (0.3 * planets)))) * traits.cost * (plan.megno ? 3 : 1) *
         (plan.transits ? 2.5 : 1);
}

std::uint64_t mix(std::uint64_t sum, std::span<const double> values) {
  for (const double value : values) {
    sum = std::rotl((sum ^ std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15, 29);
  }
  return sum + values.size();
}

std::uint64_t Problem::fingerprint() const {
  const Stops& stops = options.stops;
  const auto number = [](auto value) { return static_cast<double>(value); };
  const std::vector<double> scalars{ensemble->gravity,
                                    number(ensemble->bodies),
                                    number(options.method),
                                    plan.step_factor,
                                    number(options.corrector),
                                    plan.relativity,
                                    stops.min_distance.value_or(0),
                                    stops.hill_radii.value_or(0),
                                    plan.max_distance,
                                    plan.escape_distance,
                                    number(plan.orbit_crossing),
                                    number(collides()),
                                    number(plan.megno),
                                    number(plan.transits)};
  const std::vector<double> counts(ensemble->body_counts.begin(), ensemble->body_counts.end());
  std::uint64_t sum = 0;
  for (const std::vector<double>* values :
       {&scalars, &counts, &ensemble->mass, &ensemble->position, &ensemble->velocity, &ensemble->radius,
        &ensemble->time, &until, &options.step, &options.snapshot_times, &options.radial_velocity_times}) {
    sum = mix(sum, *values);
  }
  return sum;
}

}  // namespace lanewise::orbits::engine

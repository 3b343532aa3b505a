// Runs of labelled systems.
#include "io/orbits/enabled.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "orbits/elements_rows.hpp"

namespace lanewise::orbits {
namespace files {

Enabled::Enabled(const Systems& systems) : systems_(&systems) {
  for (Index system = 0; system < systems.ensemble.systems; ++system) {
    if (systems.labels.is_disabled(system)) disabled_.push_back(system);
  }
  if (disabled_.empty()) return;
  stand_ins_ = systems.ensemble;
  const int bodies = stand_ins_.bodies;
  for (const Index system : disabled_) {
    for (int body = 0; body < bodies; ++body) {
      const Index at = system * bodies + body;
      stand_ins_.mass[at] = body == 0 ? 1 / stand_ins_.gravity : 0;
      if (!stand_ins_.radius.empty()) stand_ins_.radius[at] = 0;
      std::ranges::copy(std::array<double, 3>{1.0 * body, 0, 0}, &stand_ins_.position[3 * at]);
      std::ranges::copy(std::array<double, 3>{0, body == 0 ? 0 : 1 / std::sqrt(body), 0},
                        &stand_ins_.velocity[3 * at]);
    }
  }
}

std::vector<double> Enabled::until(std::span<const double> wanted) const {
  std::vector<double> times(wanted.begin(), wanted.end());
  if (times.size() == 1 && !disabled_.empty()) times.assign(stand_ins_.systems, wanted.front());
  if (std::ssize(times) != stand_ins_.systems) return times;
  for (const Index system : disabled_) times[system] = stand_ins_.time_of(system);
  return times;
}

Records Enabled::kept(Records records) const {
  if (disabled_.empty()) return records;
  const Labels& labels = systems_->labels;
  std::erase_if(records.transits, [&](const Transit& transit) { return labels.is_disabled(transit.system); });
  const auto& [system, time, position, velocity] = records.snapshots;
  const Index rows = std::ssize(system);
  std::vector<Index> wanted;
  for (Index row = 0; row < rows; ++row) {
    if (!labels.is_disabled(system[row])) wanted.push_back(row);
  }
  records.snapshots = {take_rows(system, rows, wanted), take_rows(time, rows, wanted),
                       take_rows(position, rows, wanted), take_rows(velocity, rows, wanted)};
  return records;
}

Outcome Enabled::outcome(Result result, const Options& options) const {
  const Ensemble& given = systems_->ensemble;
  for (const Index system : disabled_) {
    for (const auto member : {&Ensemble::mass, &Ensemble::radius, &Ensemble::position, &Ensemble::velocity}) {
      const Index width = std::ssize(given.*member) / given.systems;
      std::copy_n((given.*member).begin() + system * width, width,
                  (result.ensemble.*member).begin() + system * width);
    }
    for (auto* values : {&result.energy_error, &result.angular_momentum_error, &result.megno, &result.step,
                         &result.radial_velocity}) {
      const Index width = std::ssize(*values) / given.systems;
      std::fill_n(values->begin() + system * width, width, NAN);
    }
    if (!result.chi_square.empty()) result.chi_square[system] = INFINITY;
    result.ensemble.time[system] = given.time_of(system);
    result.status[system] = disabled;
    result.event_bodies[system] = {-1, -1};
    result.trusted[system] = 0;
  }
  result.records = kept(std::move(result.records));
  Outcome outcome{.result = std::move(result),
                  .labels = systems_->labels,
                  .radial_velocity_times = options.radial_velocity_times};
  mark_stopped(outcome);
  return outcome;
}

void mark_stopped(Outcome& outcome) {
  std::vector<int>& states = outcome.labels.swarm_states;
  states.clear();
  for (const Status status : outcome.result.status) {
    const int ended = status <= Status::unreliable ? 1 : -1;
    states.push_back(status == Status::running ? 0 : ended);
  }
}

}  // namespace files

std::string_view status_name(Status status) {
  return status == disabled ? "disabled" : to_string(status);
}

Status parse_status(std::string_view name) {
  std::string spelled(name);
  std::ranges::replace(spelled, '-', '_');
  std::string known;
  for (int number = 0; number <= static_cast<int>(Status::running); ++number) {
    if (spelled == to_string(static_cast<Status>(number))) return static_cast<Status>(number);
    known += fmt::format("{}, ", to_string(static_cast<Status>(number)));
  }
  require(name == status_name(disabled), "the event is '{}'; expected {}or disabled", name, known);
  return disabled;
}

Systems select(const Systems& systems, std::span<const Index> indices) {
  const auto take = [&](const auto& values) { return take_rows(values, systems.ensemble.systems, indices); };
  const Labels& labels = systems.labels;
  return {
      .ensemble = select(systems.ensemble, indices),
      .labels = {take(labels.system_names), take(labels.body_names), take(labels.swarm_ids),
                 take(labels.swarm_states), take(labels.system_attributes), take(labels.body_attributes)}};
}

Outcome integrate(const Systems& systems, std::span<const double> until, const Options& options,
                  const Execution& execution) {
  const files::Enabled enabled(systems);
  return enabled.outcome(integrate(enabled.ensemble(), enabled.until(until), options, execution), options);
}

Outcome fit(const Systems& systems, const Observations& observations, const Options& options,
            const Execution& execution) {
  const files::Enabled enabled(systems);
  return enabled.outcome(fit(enabled.ensemble(), observations, options, execution), options);
}

std::vector<double> even_times(const Ensemble& ensemble, std::span<const double> until,
                               std::optional<double> interval, Index intervals) {
  constexpr Index most_intervals = 100'000'000;
  require(!until.empty() && !ensemble.time.empty(), "snapshots need a start and an end");
  const auto [first_start, last_start] = std::ranges::minmax(ensemble.time);
  const auto [first_end, last_end] = std::ranges::minmax(until);
  double start = std::min(first_start, first_end);
  double end = std::max(last_start, last_end);
  if (last_end <= last_start && first_end < first_start) std::swap(start, end);
  // The margin keeps the last time of an interval that divides the run.
  const double count =
      interval ? std::floor(std::abs(end - start) / *interval * (1 + 1e-12)) : static_cast<double>(intervals);
  require(count >= (interval ? 0 : 1) && count <= most_intervals && interval.value_or(1) > 0,
          "the run has {:.3g} intervals between snapshots; expected 1 to {}", count, most_intervals);
  if (start == end) return {start};
  std::vector<double> times(static_cast<Index>(count) + 1);
  for (double index = 0; double& time : times) {
    time = interval ? start + std::copysign(*interval * index, end - start)
                    : std::lerp(start, end, index / count);
    time = std::clamp(time, std::min(start, end), std::max(start, end));
    ++index;
  }
  return times;
}

}  // namespace lanewise::orbits

#include <algorithm>
#include <numbers>

#include "core/require.hpp"
#include "orbits/frame.hpp"
#include "orbits/run.hpp"

namespace lanewise::orbits {
namespace {

using engine::infinity;
using engine::Run;

/// From and to when each system runs for its fit: the transit nearest an observed one is within half a
/// period.
std::pair<std::vector<double>, std::vector<double>> observed_spans(const Ensemble& ensemble,
                                                                   const Observations& observations) {
  // The star's place holds the radial velocities.
  std::vector<std::pair<double, double>> seen(ensemble.bodies, {infinity, -infinity});
  const auto add = [&](int body, double time) {
    seen[body] = {std::min(seen[body].first, time), std::max(seen[body].second, time)};
  };
  for (const auto& transit : observations.transits) add(transit.body, transit.time);
  for (const auto& velocity : observations.radial_velocities) add(0, velocity.time);

  std::vector<double> from(ensemble.systems);
  std::vector<double> until(ensemble.systems);
  for (Index system = 0; system < ensemble.systems; ++system) {
    const engine::Frame frame(ensemble, system);
    from[system] = std::min(ensemble.time_of(system), seen[0].first);
    until[system] = seen[0].second;
    for (int i = 0; i < frame.planets(); ++i) {
      const auto [first, last] = seen[frame.body(i)];
      const double size = frame.orbit_size(i);
      const double margin = 0.6 * 2 * std::numbers::pi * std::sqrt(size * size * size / frame.star());
      from[system] = std::min(from[system], first - margin);
      until[system] = std::max(until[system], last + margin);
    }
  }
  return {from, until};
}

}  // namespace

Result fit(const Ensemble& ensemble, const Observations& observations, const Options& options,
           const Execution& execution) {
  validate(ensemble);
  require(!observations.transits.empty() || !observations.radial_velocities.empty(),
          "there are no observations; expected transit times or radial velocities");
  if (ensemble.systems == 0) return integrate(ensemble, 0.0, options, execution);
  engine::check_observations(ensemble, observations);
  const auto [from, until] = observed_spans(ensemble, observations);
  bool goes_back = false;
  for (Index system = 0; system < ensemble.systems; ++system)
    goes_back |= from[system] < ensemble.time_of(system);
  if (!goes_back) return Run({ensemble, until, options, observations}, execution).finish();

  Options plain = options;
  plain.megno = plain.transits = false;
  plain.snapshot_times = plain.radial_velocity_times = {};
  const Result back = integrate(ensemble, from, plain, execution);
  // A system that stopped on the way back takes no further part.
  const auto stopped = [&](Index system) { return back.status[system] > Status::unreliable; };
  const Index row = 3 * Index{ensemble.bodies};
  const auto copy_state = [&](const Ensemble& source, Ensemble& to, Index system) {
    std::copy_n(&source.position[system * row], row, &to.position[system * row]);
    std::copy_n(&source.velocity[system * row], row, &to.velocity[system * row]);
  };
  Ensemble earlier = back.ensemble;
  std::vector<double> ends = until;
  for (Index system = 0; system < ensemble.systems; ++system) {
    if (!stopped(system)) continue;
    copy_state(ensemble, earlier, system);
    ends[system] = earlier.time[system];
  }
  // With the same step both ways, a symmetric method retraces its path.
  Options onward = options;
  if (options.method != Method::hermite_adaptive) {
    onward.step = back.step;
    for (double& step : onward.step) step = step > 0 && step < infinity ? step : 1;
  }
  Result result = Run({earlier, ends, onward, observations}, execution).finish();
  for (Index system = 0; system < ensemble.systems; ++system) {
    if (back.trusted[system] == 0) result.trusted[system] = 0;
    if (back.status[system] == Status::unreliable && result.status[system] == Status::finished)
      result.status[system] = Status::unreliable;
    if (!stopped(system)) continue;
    copy_state(back.ensemble, result.ensemble, system);
    result.status[system] = back.status[system];
    result.event_bodies[system] = back.event_bodies[system];
    result.energy_error[system] = back.energy_error[system];
    result.angular_momentum_error[system] = back.angular_momentum_error[system];
    result.chi_square[system] = infinity;
  }
  return result;
}

}  // namespace lanewise::orbits

// What a run gives: its records as they come, its result, and both for a whole run.
#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "orbits/host.hpp"
#include "orbits/record.hpp"
#include "orbits/run.hpp"

namespace lanewise::orbits::engine {
namespace {

/// A stable counting sort across batches: put(batch, row, place).
template <class Rows, class Key, class Put>
void sort_rows(const std::vector<Records>& batches, Index keys, const Rows& rows, const Key& key,
               const Put& put) {
  std::vector<Index> places(std::max<Index>(keys, 0) + 1);
  for (const Records& batch : batches) {
    for (Index row = 0; row < rows(batch); ++row) ++places[key(batch, row) + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const Records& batch : batches) {
    for (Index row = 0; row < rows(batch); ++row) put(batch, row, places[key(batch, row)]++);
  }
}

Records in_order(const std::vector<Records>& batches, const Ensemble& ensemble) {
  const auto transits = [](const Records& batch) { return std::ssize(batch.transits); };
  const auto snapshots = [](const Records& batch) { return std::ssize(batch.snapshots.time); };
  const auto total = [&](const auto& rows) {
    return std::transform_reduce(batches.begin(), batches.end(), Index{0}, std::plus{}, rows);
  };
  Records all;
  if (const Index count = total(transits); count > 0) {
    all.transits.resize(count);
    sort_rows(
        batches, ensemble.systems * ensemble.bodies, transits,
        [&](const Records& batch, Index row) {
          return (batch.transits[row].system * ensemble.bodies) + batch.transits[row].body;
        },
        [&](const Records& batch, Index row, Index place) { all.transits[place] = batch.transits[row]; });
  }
  if (const Index count = total(snapshots); count > 0) {
    const Index width = 3 * Index{ensemble.bodies};
    Snapshots& to = all.snapshots;
    to = {std::vector<Index>(count), std::vector<double>(count), std::vector<double>(count * width),
          std::vector<double>(count * width)};
    sort_rows(
        batches, ensemble.systems, snapshots,
        [](const Records& batch, Index row) { return batch.snapshots.system[row]; },
        [&](const Records& batch, Index row, Index place) {
          const Snapshots& from = batch.snapshots;
          to.system[place] = from.system[row];
          to.time[place] = from.time[row];
          std::copy_n(&from.position[row * width], width, &to.position[place * width]);
          std::copy_n(&from.velocity[row * width], width, &to.velocity[place * width]);
        });
  }
  return all;
}

}  // namespace

void Run::gather_findings(const Context& context, const Job& job, const Outcome* outcomes) {
  const Index slots = job.count * quota_;
  const Index row = 3 * Index{problem_.ensemble->bodies};
  std::vector<Finding> staged_findings;
  std::vector<double> staged_states;
  const Finding* findings = on_host(context, job.findings, slots, staged_findings);
  const Index state_size = problem_.options.snapshot_times.empty() ? 0 : 6 * job.planets;
  const double* states = on_host(context, job.request_states, slots * state_size, staged_states);
  const auto each_finding = [&](Index place, const auto& body) {
    for (Index slot = place * quota_; slot < (place * quota_) + outcomes[place].requests; ++slot)
      body(findings[slot], slot);
  };
  const auto is_transit = [&](const Finding& found) {
    return found.kind == Finding::Kind::transit && problem_.options.transits;
  };

  // Each system's first rows, so that all can be filled at once.
  Snapshots& snapshots = found_.snapshots;
  std::vector<Index> transit_rows(job.count + 1, std::ssize(found_.transits));
  std::vector<Index> snapshot_rows(job.count + 1, std::ssize(snapshots.time));
  for_each_system(context, 0, job.count, [&](Index place) {
    transit_rows[place + 1] = snapshot_rows[place + 1] = 0;
    each_finding(place, [&](const Finding& found, Index /*slot*/) {
      transit_rows[place + 1] += is_transit(found) ? 1 : 0;
      snapshot_rows[place + 1] += found.kind == Finding::Kind::snapshot ? 1 : 0;
    });
  });
  std::partial_sum(transit_rows.begin(), transit_rows.end(), transit_rows.begin());
  std::partial_sum(snapshot_rows.begin(), snapshot_rows.end(), snapshot_rows.begin());
  found_.transits.resize(transit_rows.back());
  snapshots.system.resize(snapshot_rows.back());
  snapshots.time.resize(snapshot_rows.back());
  snapshots.position.resize(snapshot_rows.back() * row);
  snapshots.velocity.resize(snapshot_rows.back() * row);

  for_each_system(context, 0, job.count, [&](Index place) {
    if (outcomes[place].requests == 0) return;
    const Index system = round_[next_in_round_ + place];
    const Frame frame(*problem_.ensemble, system);
    each_finding(place, [&](const Finding& found, Index slot) {
      if (is_transit(found)) {
        found_.transits[transit_rows[place]++] = {system,     frame.body(found.planet), found.epoch,
                                                  found.time, found.separation,         found.speed};
      } else if (found.kind == Finding::Kind::snapshot) {
        const Index at = snapshot_rows[place]++;
        snapshots.system[at] = system;
        snapshots.time[at] = found.time;
        frame.place(states + (slot * state_size), found.time - problem_.ensemble->time_of(system),
                    &snapshots.position[at * row], &snapshots.velocity[at * row]);
      }
    });
  });
}

Result Run::result() const {
  const Context context(execution_, device_);
  Result result = empty_result(problem_);
  const Index systems = problem_.ensemble->systems;
  const Layout& layout = problem_.plan.layout;
  const Index stride = context.on_gpu() ? layout.mass : layout.size;
  std::vector<double> staging(context.on_gpu() ? std::min(systems, staged_systems) * stride : 0);
  for (Index first = 0; first < systems; first += staged_systems) {
    const Index end = std::min(systems, first + staged_systems);
    const double* records = records_.data() + (first * layout.size);
    if (context.on_gpu()) {
      copy_view(context, View<const double>(records, {end - first, stride}, {layout.size, 1}, device_),
                View<double>(staging.data(), {end - first, stride}));
      records = staging.data();
    }
    for_each_system(context, first, end, [&](Index system) {
      conclude_record(problem_, system, records + ((system - first) * stride), result);
    });
  }
  result.radial_velocity = velocities_.to_host(context);
  result.utilisation = use_.share();
  result.device = device_;
  return result;
}

Result Run::finish() {
  std::vector<Records> batches;
  Index bytes = 0;
  Index checked_bytes = 1 << 26;
  while (!done()) {
    advance();
    bytes += bytes_of(batches.emplace_back(take_records()));
    if (bytes > checked_bytes) {
      // Sorting takes a second copy.
      checked_bytes = bytes + (bytes / 8);
      require<OutOfMemory>(
          checked_bytes + (bytes / 4) < available_host_bytes(),
          "the transits and snapshots have reached {}, more than memory holds twice; send them to a file",
          format_bytes(bytes));
    }
  }
  Result all = result();
  all.records = in_order(batches, *problem_.ensemble);
  return all;
}

}  // namespace lanewise::orbits::engine

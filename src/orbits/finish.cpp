// A whole run in memory, with its records put in order.
#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "orbits/run.hpp"

namespace lanewise::orbits::engine {
namespace {

/// A stable counting sort across batches: put(batch, row, place).
template <class Rows, class Key, class Put>
void sort_rows(const std::vector<Records>& batches, Index keys, const Rows& rows, const Key& key,
               const Put& put) {
  std::vector<Index> places(keys + 1);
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

Result Run::finish() {
  std::vector<Records> batches;
  Index bytes = 0;
  Index checked_bytes = 1 << 26;
  while (!done()) {
    advance();
    const Records& batch = batches.emplace_back(take_records());
    bytes += static_cast<Index>((batch.transits.size() * sizeof(Transit)) +
                                (16 * (batch.snapshots.time.size() + batch.snapshots.position.size())));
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

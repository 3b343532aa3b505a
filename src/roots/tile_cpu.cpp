#include "lanes/compress_cpu.hpp"
#include "lanes/launch.hpp"
#include "roots/search_rows.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using roots::row_stride;

template <class T>
using Masks = std::array<Mask<T>, roots::tile_size / lane_count<T>>;

template <class T>
void deliver_stopped(const roots::AdvanceTile<T>& job, const Masks<T>& running) {
  const roots::Tile<T> tile = *job.tile;
  const roots::Limits<T> limits = job.limits;
  std::array<T, row_stride> x;
  std::array<T, row_stride> status;
  std::array<T, row_stride> origin;
  int count = 0;
  for (int i = 0; i < tile.count; i += lane_count<T>) {
    const Mask<T> stopped =
        first_lanes<T>(std::min(tile.count - i, lane_count<T>)) && !running[i / lane_count<T>];
    if (!any(stopped)) continue;
    const auto outcome = load_search(tile.rows + i, row_stride).outcome(limits);
    store(&x[count], compress(outcome.x, stopped));
    store(&status[count], compress(outcome.status, stopped));
    store(&origin[count], compress(load(tile.row(roots::origin_row) + i), stopped));
    count += count_true(stopped);
    *job.converged += count_true(stopped && outcome.status == Search<T>::code(RootStatus::converged));
  }
  const roots::Results<T> results = job.results;
  const int evaluations = job.evaluations;
  for (int i = 0; i < count; ++i) {
    const int problem = static_cast<int>(origin[i]);
    results.x[problem] = x[i];
    results.status[problem] = static_cast<RootStatus>(static_cast<int>(status[i]));
    results.evaluations[problem] = evaluations;
  }
}

template <class T>
void close_up(roots::Tile<T> tile, std::span<const int> carried, const Masks<T>& running) {
  int kept = 0;
  for (int i = 0; i < tile.count; i += lane_count<T>) {
    const Mask<T> mask = running[i / lane_count<T>];
    for (const int row : carried) store(tile.row(row) + kept, compress(load(tile.row(row) + i), mask));
    kept += count_true(mask);
  }
}

template <class T>
void execute(const Context& /*context*/, const roots::AdvanceTile<T>& job) {
  const roots::Tile<T> tile = *job.tile;
  const roots::Limits<T> limits = job.limits;
  const int evaluations = job.evaluations;
  Masks<T> running{};
  int count = 0;
  for (int i = 0; i < tile.count; i += lane_count<T>) {
    Search<T> search = load_search(tile.rows + i, row_stride);
    const Mask<T> goes_on = search.advance(load(tile.row(roots::value_row) + i), evaluations, limits) &&
                            first_lanes<T>(std::min(tile.count - i, lane_count<T>));
    for_each_field(search, [&](int row, Lane<T> field) { store(tile.row(row) + i, field); });
    running[i / lane_count<T>] = goes_on;
    count += count_true(goes_on);
  }
  if (count == tile.count) return;
  deliver_stopped(job, running);
  if (count > 0) close_up(tile, job.carried, running);
  job.tile->count = count;
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(roots::AdvanceTile<float>)
LANEWISE_EXPORT_KERNEL(roots::AdvanceTile<double>)

}  // namespace lanewise

// A stable counting sort, so that sums are taken in one order whatever the number of threads.
#include <vector>

#include "lanes/launch.hpp"
#include "nufft/tiling.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void execute(const Context& context, const nufft::SortSamples<T>& job) {
  const Index tiles = job.tiling.count();
  const Index count = job.points.count;
  const Index parts = threads_for(context, count);
  const auto places = Buffer<int>::zeros(context, parts * tiles);
  const auto for_each_sample = [&](const auto& visit) {
    in_parallel(context, count, [&] {
      const nufft::SortSamples<T> local = job;
#pragma omp for schedule(static) nowait
      for (Index part = 0; part < parts; ++part) {
        int* mine = places.data() + (part * tiles);
        for (Index i = part * count / parts, end = (part + 1) * count / parts; i < end; ++i) {
          nufft::Sample<T> sample;
          const int tile = local.tiling.place(local.points, i, local.band_limited, sample);
          if (tile >= 0) visit(mine[tile], sample);
        }
      }
    });
  };

  for_each_sample([](int& tally, const nufft::Sample<T>& /*sample*/) { ++tally; });
  job.sorted->batches = {context, tiles};
  int total = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    const int first = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(places.data()[(part * tiles) + tile], total);
    job.sorted->batches.data()[tile] = {.tile = tile, .first = first, .count = total - first};
  }
  job.sorted->samples = {context, total};
  for_each_sample([samples = job.sorted->samples.data()](int& next, const nufft::Sample<T>& sample) {
    samples[next++] = sample;
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::SortSamples<float>)
LANEWISE_EXPORT_KERNEL(nufft::SortSamples<double>)

}  // namespace lanewise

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
  const auto for_each_sample = [&](auto at_a_time, const auto& visit) {
    in_parallel(context, count, [&] {
      const nufft::SortSamples<T> local = job;
#pragma omp for schedule(static) nowait
      for (Index part = 0; part < parts; ++part) {
        int* mine = places.data() + (part * tiles);
        constexpr Index block = decltype(at_a_time)::value;
        std::array<nufft::Sample<T>, block> samples;
        std::array<int, block> tile;
        for (Index first = part * count / parts, end = (part + 1) * count / parts; first < end;
             first += block) {
          const Index size = std::min(block, end - first);
          for (Index i = 0; i < size; ++i)
            tile[i] = local.tiling.place(local.points, first + i, local.band_limited, samples[i]);
          for (Index i = 0; i < size; ++i) {
            if (tile[i] >= 0) visit(mine[tile[i]], samples[i]);
          }
        }
      }
    });
  };

  for_each_sample(std::integral_constant<Index, 1>{},
                  [](int& tally, const nufft::Sample<T>& /*sample*/) { ++tally; });
  job.sorted->batches = {context, tiles};
  int total = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    const int first = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(places.data()[(part * tiles) + tile], total);
    job.sorted->batches.data()[tile] = {.tile = tile, .first = first, .count = total - first};
  }
  job.sorted->samples = {context, total};
  // A sample that is copied as soon as its fields are stored has to wait for them.
  for_each_sample(std::integral_constant<Index, 32>{},
                  [samples = job.sorted->samples.data()](int& next, const nufft::Sample<T>& sample) {
                    samples[next++] = sample;
                  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::SortSamples<float>)
LANEWISE_EXPORT_KERNEL(nufft::SortSamples<double>)

}  // namespace lanewise

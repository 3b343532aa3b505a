// A counting sort by atomics, of which the host needs to know nothing.
#include <cooperative_groups.h>

#include "lanes/launch.hpp"
#include "nufft/tiling.hpp"

namespace lanewise {
namespace cuda {
namespace {

/// Takes the next place in a tile. Neighbouring samples mostly share a tile, and then share one atomic.
__device__ int take_place(int* counters, int tile) {
  namespace cg = cooperative_groups;
  const auto peers = cg::labeled_partition(cg::coalesced_threads(), tile);
  int first = 0;
  if (peers.thread_rank() == 0) first = atomicAdd(counters + tile, static_cast<int>(peers.size()));
  return peers.shfl(first, 0) + static_cast<int>(peers.thread_rank());
}

template <class T>
void sort_samples(const Context& context, const nufft::SortSamples<T>& job) {
  // Long enough to pay for clearing and adding a tile, short enough to share out the centre of k-space.
  const int longest = job.tiling.taps[0] > 1 ? 1024 : 320;
  const int tiles = job.tiling.count();
  const Index count = job.points.count;
  job.sorted->samples = {context, count};
  job.sorted->batches =
      Buffer<nufft::Batch>::zeros(context, std::min<Index>(tiles, count) + (count / longest));
  const auto counters = Buffer<int>::zeros(context, tiles + 2);
  int* places = counters.data();
  int* samples_taken = places + tiles;
  int* batches_taken = samples_taken + 1;
  nufft::Sample<T>* samples = job.sorted->samples.data();
  nufft::Batch* batches = job.sorted->batches.data();

  for_each(context, count, [=] __device__(Index i) {
    nufft::Sample<T> sample;
    if (const int tile = job.tiling.place(job.points, i, job.band_limited, sample); tile >= 0)
      take_place(places, tile);
  });
  for_each(context, tiles, [=] __device__(Index tile) {
    const int tally = places[tile];
    if (tally == 0) return;
    const int first = places[tile] = atomicAdd(samples_taken, tally);
    nufft::Batch* batch = batches + atomicAdd(batches_taken, ceil_div(tally, longest));
    for (int done = 0; done < tally; done += longest) {
      *batch++ = {.tile = static_cast<int>(tile), .first = first + done, .count = min(longest, tally - done)};
    }
  });
  for_each(context, count, [=] __device__(Index i) {
    nufft::Sample<T> sample;
    if (const int tile = job.tiling.place(job.points, i, job.band_limited, sample); tile >= 0) {
      samples[take_place(places, tile)] = sample;
    }
  });
}

template <class T>
void execute(const Context& context, const nufft::SortSamples<T>& job) {
  sort_samples(context, job);
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(nufft::SortSamples<float>)
LANEWISE_EXPORT_KERNEL(nufft::SortSamples<double>)

}  // namespace lanewise

// A stable sort by tile, of which the host needs to know nothing.
#include <bit>

#include "lanes/launch.hpp"
#include "nufft/tile_order.hpp"
#include "sort/radix_sort.cuh"

namespace lanewise {
namespace cuda {
namespace {

/// Fills in `sample` and returns its tile, or −1 if it is left out.
template <class T>
__device__ int place(const nufft::SortSamples<T>& job, Index i, nufft::Sample<T>& sample) {
  sample = {.x = {}, .source = static_cast<std::uint32_t>(i), .cell = {}};
  int tile = 0;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (job.points.along[axis] == nullptr) continue;
    const double frequency = job.points.along[axis][i] * job.points.scale[axis];
    if (job.band_limited && nufft::is_past_nyquist(frequency)) return -1;
    const nufft::Spot spot = job.tiling.locate(axis, frequency);
    sample.x[axis] = static_cast<T>(spot.x);
    sample.cell[axis] = static_cast<std::uint8_t>(spot.cell);
    tile = (tile * job.tiling.tiles[axis]) + spot.tile;
  }
  return tile;
}

/// The first place whose key is at least `key`.
__device__ int first_place(const unsigned* keys, int count, unsigned key) {
  int first = 0;
  while (count > 0) {
    const int half = count / 2;
    const bool is_after = keys[first + half] < key;
    first += is_after ? half + 1 : 0;
    count = is_after ? count - half - 1 : half;
  }
  return first;
}

template <class T>
void sort_samples(const Context& context, const nufft::SortSamples<T>& job) {
  // Long enough to pay for clearing and adding a tile, short enough to share out the centre of k-space.
  const int longest = job.tiling.taps[0] > 1 || job.repeatable ? 1024 : 320;
  const nufft::TileOrder order(job.tiling, job.repeatable);
  const auto count = static_cast<int>(job.points.count);
  const unsigned ranks = order.ranks();
  job.sorted->samples = {context, count};
  job.sorted->batches = Buffer<nufft::Batch>::zeros(context, count > 0 ? ranks + (count / longest) : 0);
  if (count == 0) return;

  Halves<unsigned> keys(context, count);
  Halves<unsigned> sources(context, count);
  for_each(context, count,
           [=, key = keys.buffer.Current(), source = sources.buffer.Current()] __device__(Index i) {
             nufft::Sample<T> sample;
             const int tile = place(job, i, sample);
             key[i] = tile >= 0 ? order.rank(tile) : ranks;
             source[i] = static_cast<unsigned>(i);
           });
  radix_sort(context, keys.buffer, &sources.buffer, count, std::bit_width(ranks));

  const unsigned* const key = keys.buffer.Current();
  const unsigned* const source = sources.buffer.Current();
  nufft::Sample<T>* const samples = job.sorted->samples.data();
  nufft::Batch* const batches = job.sorted->batches.data();
  for_each(context, count, [=] __device__(Index i) {
    nufft::Sample<T> sample;
    const int tile = place(job, source[i], sample);
    samples[i] = sample;
    if (tile < 0 || (i > 0 && key[i - 1] == key[i])) return;

    // A tile's first sample lists its batches, in places that no other tile's can reach.
    const auto first = static_cast<int>(i);
    const int tally = first_place(key + first, count - first, key[i] + 1);
    const int after = job.repeatable ? first_place(key, first, order.first_of_colour(key[i])) : 0;
    nufft::Batch* batch = batches + key[i] + (first / longest);
    for (int left = tally; left > 0; left -= longest)
      *batch++ = {.tile = tile, .first = first + tally - left, .count = min(longest, left), .after = after};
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

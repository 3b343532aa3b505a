// A stable counting sort, so that sums are taken in one order whatever the number of threads.
#include <bit>

#include "lanes/launch.hpp"
#include "nufft/tiling.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// A few samples, placed an axis at a time so that each loop is one of vectors.
template <class T>
struct Block {
  static constexpr int capacity = 128;
  /// Negative for a sample that is left out.
  std::array<int, capacity> tiles;
  /// A byte for each axis.
  std::array<std::uint32_t, capacity> cells;
  std::array<std::array<T, capacity>, 3> x{};

  template <bool wants_windows>
  void place(const nufft::SortSamples<T>& job, Index first, int count) {
    const nufft::Tiling tiling = job.tiling;
    const int left_out = job.band_limited ? -1 : 0;
    tiles.fill(0);
    cells.fill(0);
    for (int axis = 0; axis < 3; ++axis) {
      if (job.points.along[axis] == nullptr) continue;
      const T* const along = job.points.along[axis] + first;
      const double scale = job.points.scale[axis];
#pragma omp simd
      for (int i = 0; i < count; ++i) {
        const double frequency = along[i] * scale;
        const nufft::Spot spot = tiling.locate(axis, frequency);
        tiles[i] = ((tiles[i] * tiling.tiles[axis]) + spot.tile) |
                   (nufft::is_past_nyquist(frequency) ? left_out : 0);
        if constexpr (wants_windows) {
          x[axis][i] = static_cast<T>(spot.x);
          cells[i] |= static_cast<std::uint32_t>(spot.cell) << (8 * axis);
        }
      }
    }
  }

  void write(int i, Index source, nufft::Sample<T>& sample) const {
    static_assert(std::endian::native == std::endian::little);
    for (int axis = 0; axis < 3; ++axis) sample.x[axis] = x[axis][i];
    sample.source = static_cast<std::uint32_t>(source);
    sample.cell = std::bit_cast<decltype(sample.cell)>(cells[i]);
  }
};

template <class T>
void execute(const Context& context, const nufft::SortSamples<T>& job) {
  const Index tiles = job.tiling.count();
  const Index count = job.points.count;
  const Index parts = threads_for(context, count);
  const auto places = Buffer<int>::zeros(context, parts * tiles);
  // Moves each sample's place on by one, and with `writes` first puts the sample there.
  const auto pass = [&]<bool writes>() {
    in_parallel(context, count, [&] {
      nufft::Sample<T>* const samples = job.sorted->samples.data();
      Block<T> block;
#pragma omp for schedule(static) nowait
      for (Index part = 0; part < parts; ++part) {
        int* const mine = places.data() + (part * tiles);
        const Index end = (part + 1) * count / parts;
        for (Index first = part * count / parts; first < end; first += Block<T>::capacity) {
          const auto size = static_cast<int>(std::min<Index>(Block<T>::capacity, end - first));
          block.template place<writes>(job, first, size);
          for (int i = 0; i < size; ++i) {
            if (block.tiles[i] < 0) continue;
            const int place = mine[block.tiles[i]]++;
            if (writes) block.write(i, first + i, samples[place]);
          }
        }
      }
    });
  };

  pass.template operator()<false>();
  job.sorted->batches = {context, tiles};
  int total = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    const int first = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(places.data()[(part * tiles) + tile], total);
    job.sorted->batches.data()[tile] = {.tile = tile, .first = first, .count = total - first};
  }
  job.sorted->samples = {context, total};
  pass.template operator()<true>();
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::SortSamples<float>)
LANEWISE_EXPORT_KERNEL(nufft::SortSamples<double>)

}  // namespace lanewise

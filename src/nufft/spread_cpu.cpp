// A thread holds one tile's box with the members of a group side by side in each cell. A row of a window is
// then a few whole vectors, however many members there are.
#include <span>
#include <vector>

#include "lanes/launch.hpp"
#include "lanes/shuffle_cpu.hpp"
#include "nufft/box_cpu.hpp"
#include "nufft/weights.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// The windows and values of a few samples, worked out ahead of their use.
template <class T, int width, int group>
class Stage {
 public:
  static constexpr int lanes = lane_count<T>;
  static constexpr int parts = 2 * group;
  static constexpr int row_vectors = ceil_div(width * parts, lanes);
  static constexpr int capacity = 32;
  using Row = std::array<Lane<T>, row_vectors>;

  /// An axis of length 1 keeps its single tap of 1.
  Stage() {
    for (auto& axis : weights_) axis[0].fill(1);
  }

  [[gnu::noinline]] void evaluate(const nufft::GridTransfer<T>& job, const nufft::Sample<T>* samples,
                                  int count) {
    for (int s = 0; s < count; ++s) {
      for (int axis = 0; axis < 3; ++axis) arguments_[axis][s] = samples[s].x[axis];
    }
    for (int axis = 0; axis < 3; ++axis) {
      for (int first = 0; first < count && job.tiling.taps[axis] > 1; first += lanes) {
        const Taps<T, width> taps =
            window_taps<width>(job.window, std::array{load(&arguments_[axis][first])})[0];
        if (axis == 2 && parts < lanes) {
          keep_by_sample(taps, first);
        } else {
          LANEWISE_UNROLL
          for (int tap = 0; tap < width; ++tap) store(&weights_[axis][tap][first], taps[tap]);
        }
      }
    }
  }

  [[nodiscard]] Complex<T>* values(int s) { return &values_[s * group]; }

  /// Vector v of a row in which each cell holds its weight along the last axis.
  [[nodiscard]] LANEWISE_INLINE Lane<T> row_weight(int s, int v) const {
    if constexpr (parts >= lanes) return weights_[2][v * lanes / parts][s];
    return load_stretched<parts>(&by_sample_[s][v * lanes / parts]);
  }

  /// Vector v of a row in which each cell holds the sample's values.
  [[nodiscard]] LANEWISE_INLINE Lane<T> row_value(int s, int v) const {
    return load_cycled<parts>(&values_[s * group].re + (v * lanes % parts));
  }

  /// Calls visit(cells, weight) for each row of the window that starts at `first`.
  template <class Visit>
  LANEWISE_INLINE void for_each_row(int s, T* first, const WindowRows& rows, const Visit& visit) const {
    if (rows.is_line) {
      visit(first, Lane<T>(T{1}));
      return;
    }
    for (int z = 0; z < rows.planes; ++z, first += rows.plane_pitch) {
      const Lane<T> depth_weight = weights_[0][z][s];
      T* cells = first;
      const auto visit_row = [&](int y) __attribute__((always_inline)) {
        visit(cells, depth_weight * weights_[1][y][s]);
        cells += rows.row_pitch;
      };
      // Short rows would be mostly loop.
      if constexpr (row_vectors <= 2) {
        LANEWISE_UNROLL
        for (int y = 0; y < width; ++y) visit_row(y);
      } else {
#pragma GCC unroll 1
        for (int y = 0; y < width; ++y) visit_row(y);
      }
    }
  }

 private:
  /// Where several cells share a vector, a sample's taps must lie side by side.
  LANEWISE_INLINE void keep_by_sample(const Taps<T, width>& taps, int first) {
    LANEWISE_UNROLL
    for (int tap = 0; tap < width; tap += lanes) {
      std::array<Lane<T>, lanes> tile;
      LANEWISE_UNROLL
      for (int i = 0; i < lanes; ++i)
        tile[i] = tap + i < width ? taps[min(tap + i, width - 1)] : Lane<T>(T{0});
      transpose(tile);
      LANEWISE_UNROLL
      for (int i = 0; i < lanes; ++i) store(&by_sample_[first + i][tap], tile[i]);
    }
  }

  using PerSample = std::array<T, capacity>;
  alignas(64) std::array<PerSample, 3> arguments_{};
  alignas(64) std::array<std::array<PerSample, width>, 3> weights_{};
  // These two have room for a whole vector to be read from their end.
  alignas(64) std::array<std::array<T, round_up(width, lanes)>, capacity + 1> by_sample_{};
  alignas(64) std::array<Complex<T>, (capacity * group) + lanes> values_{};
};

/// Samples that are neighbours in a tile may lie anywhere in the caller's array.
template <int group, class T>
LANEWISE_INLINE void prefetch_values(const Complex<T>* values, Index count, const nufft::Sample<T>& sample) {
  LANEWISE_UNROLL
  for (int m = 0; m < group; ++m) __builtin_prefetch(values + (m * count) + sample.source);
}

template <class T, int width, int group>
[[gnu::noinline]] void spread_tile(const nufft::Spread<T>& job, const nufft::Batch batch,
                                   const Box<T, group> box, Stage<T, width, group>& stage,
                                   const Complex<T>* values) {
  using Staged = Stage<T, width, group>;
  const WindowRows rows = box.window_rows();
  const Index stride = job.count;
  for (int done = 0; done < batch.count; done += Staged::capacity) {
    const nufft::Sample<T>* samples = job.samples + batch.first + done;
    const int count = min(+Staged::capacity, batch.count - done);
    for (int s = 0; s < count; ++s) {
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) stage.values(s)[m] = values[(m * stride) + samples[s].source];
    }
    stage.evaluate(job, samples, count);
    for (int s = 0; s < count; ++s) {
      prefetch_values<group>(values, stride, samples[min(s + Staged::capacity, batch.count - done - 1)]);
      typename Staged::Row row;
      LANEWISE_UNROLL
      for (int v = 0; v < Staged::row_vectors; ++v) row[v] = stage.row_weight(s, v) * stage.row_value(s, v);
      stage.for_each_row(
          s, box.at(samples[s].cell), rows, [&](T* cells, Lane<T> weight) __attribute__((always_inline)) {
            LANEWISE_UNROLL
            for (int v = 0; v < Staged::row_vectors; ++v) {
              store(cells + (v * Staged::lanes), load(cells + (v * Staged::lanes)) + (row[v] * weight));
            }
          });
    }
  }
}

template <class T, int width, int group>
[[gnu::noinline]] void interpolate_tile(const nufft::Interpolate<T>& job, const nufft::Batch batch,
                                        const Box<T, group> box, Stage<T, width, group>& stage,
                                        Complex<T>* values) {
  using Staged = Stage<T, width, group>;
  constexpr int cell_vectors = ceil_div(Staged::parts, Staged::lanes);
  const WindowRows rows = box.window_rows();
  const Index stride = job.count;
  for (int done = 0; done < batch.count; done += Staged::capacity) {
    const nufft::Sample<T>* samples = job.samples + batch.first + done;
    const int count = min(+Staged::capacity, batch.count - done);
    stage.evaluate(job, samples, count);
    for (int s = 0; s < count; ++s) {
      prefetch_values<group>(values, stride, samples[s]);
      typename Staged::Row row;
      row.fill(T{0});
      stage.for_each_row(s, box.at(samples[s].cell), rows,
                         [&](const T* cells, Lane<T> weight) __attribute__((always_inline)) {
                           LANEWISE_UNROLL
                           for (int v = 0; v < Staged::row_vectors; ++v)
                             row[v] += load(cells + (v * Staged::lanes)) * weight;
                         });
      std::array<Lane<T>, cell_vectors> sum;
      LANEWISE_UNROLL
      for (int v = 0; v < Staged::row_vectors; ++v) {
        const Lane<T> term = row[v] * stage.row_weight(s, v);
        sum[v % cell_vectors] = v < cell_vectors ? term : sum[v % cell_vectors] + term;
      }
      LANEWISE_UNROLL
      for (int v = 0; v < cell_vectors; ++v) {
        const Lane<T> total = sum_cycles<Staged::parts>(sum[v]);
        std::memcpy(&stage.values(s)->re + (v * Staged::lanes), &total,
                    min(+Staged::parts, +Staged::lanes) * sizeof(T));
      }
    }
    for (int s = 0; s < count; ++s) {
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) values[(m * stride) + samples[s].source] = stage.values(s)[m];
    }
  }
}

/// The tiles that hold samples, by the parity of their place along each axis, crowded ones first. Those of
/// one parity never touch, so they need no locks.
template <class T>
std::array<std::vector<nufft::Batch>, 8> batches_by_parity(const nufft::GridTransfer<T>& job) {
  std::array<std::vector<nufft::Batch>, 8> sets;
  const auto tiles = job.tiling.tiles;
  const Index crowded = 8 * job.count / job.batch_count;
  for (const bool wants_crowded : {true, false}) {
    for (const nufft::Batch& batch : std::span(job.batches, job.batch_count)) {
      const int row = batch.tile / tiles[2];
      const int parity = (batch.tile % tiles[2] % 2) + (row % tiles[1] % 2 * 2) + (row / tiles[1] % 2 * 4);
      if (batch.count > 0 && (batch.count > crowded) == wants_crowded) sets[parity].push_back(batch);
    }
  }
  return sets;
}

/// Calls visit(batch, box, stage, first member) for every tile of every set, finishing each set before the
/// next.
template <class T, class Sets, class Visit>
void for_each_tile(const Context& context, const nufft::GridTransfer<T>& job, const Sets& sets,
                   const Visit& visit) {
  for_each_member_group(job, [&](auto width, auto group, int first, int groups) {
    const Index size = Box<T, group>::size(job.tiling);
    const Buffer<T> boxes(context, size * context.threads());
    in_parallel(context, job.count * width, [&] {
      const Box<T, group> box(job.tiling, boxes.data() + (size * omp_get_thread_num()));
      box.clear();
      Stage<T, width, group> stage;
      for (int member = first; member < first + (groups * group); member += group) {
        for (const auto& set : sets) {
#pragma omp for schedule(dynamic)
          for (std::size_t i = 0; i < set.size(); ++i) visit(set[i], box, stage, member);
        }
      }
    });
  });
}

template <class T>
void execute(const Context& context, const nufft::Spread<T>& job) {
  for_each_tile(context, job, batches_by_parity(job),
                [&](const nufft::Batch& batch, const auto& box, auto& stage, int first) {
                  // A crowded tile is summed in parts, which bounds the growth of its rounding error.
                  constexpr int longest = sizeof(T) == 4 ? 2048 : 1 << 16;
                  for (int done = 0; done < batch.count; done += longest) {
                    const nufft::Batch part{.tile = batch.tile,
                                            .first = batch.first + done,
                                            .count = min(+longest, batch.count - done)};
                    spread_tile(job, part, box, stage, job.values + (first * job.count));
                    box.add_to(job.grids + (first * job.tiling.cells()), batch.tile);
                    box.clear();
                  }
                });
}

template <class T>
void execute(const Context& context, const nufft::Interpolate<T>& job) {
  const std::array all{std::span(job.batches, job.batch_count)};
  for_each_tile(context, job, all, [&](const nufft::Batch& batch, const auto& box, auto& stage, int first) {
    if (batch.count == 0) return;
    box.fill_from(job.grids + (first * job.tiling.cells()), batch.tile);
    interpolate_tile(job, batch, box, stage, job.values + (first * job.count));
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nufft::Spread<float>)
LANEWISE_EXPORT_KERNEL(nufft::Spread<double>)
LANEWISE_EXPORT_KERNEL(nufft::Interpolate<float>)
LANEWISE_EXPORT_KERNEL(nufft::Interpolate<double>)

}  // namespace lanewise

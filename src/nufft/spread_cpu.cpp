// A thread holds one tile's box with the members of a group side by side in each cell. A row of a window is
// then a few whole vectors, however many members there are.
#include <cstring>
#include <span>
#include <vector>

#include "lanes/launch.hpp"
#include "nufft/weights.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T, int group>
class Box {
 public:
  static constexpr int lanes = lane_count<T>;
  /// Real numbers in a cell.
  static constexpr int parts = 2 * group;

  Box(const nufft::Tiling& tiling, T* cells) : tiling_(tiling), cells_(cells), pitch_(pitch(tiling)) {}

  /// With room for the vectors that run past the end of the last row.
  static Index size(const nufft::Tiling& tiling) {
    return round_up(((Index{tiling.box[0]} * tiling.box[1] * pitch(tiling)) + (2 * parts * lanes)), lanes);
  }

  [[nodiscard]] int row_pitch() const { return pitch_; }
  [[nodiscard]] int plane_pitch() const { return pitch_ * tiling_.box[1]; }
  [[nodiscard]] T* at(const std::array<std::uint8_t, 4>& cell) const {
    return cells_ + (cell[0] * plane_pitch()) + (cell[1] * pitch_) + (cell[2] * parts);
  }

  void clear() const { std::memset(cells_, 0, size(tiling_) * sizeof(T)); }

  void add_to(Complex<T>* grids, int tile) const {
    for_each_run(tile, [grids, step = tiling_.cells()](const T* cells, Index at, int active) {
      std::array<Lane<T>, parts> vectors;
      LANEWISE_UNROLL
      for (int v = 0; v < parts; ++v) vectors[v] = load(cells + (v * lanes));
      deal(vectors);
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) {
        Complex<T>* target = grids + (m * step) + at;
        store(target, load(target, active) + Complex<Lane<T>>{vectors[2 * m], vectors[(2 * m) + 1]}, active);
      }
    });
  }

  void fill_from(const Complex<T>* grids, int tile) const {
    for_each_run(tile, [grids, step = tiling_.cells()](T* cells, Index at, int active) {
      std::array<Lane<T>, parts> vectors;
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) {
        const Complex<Lane<T>> value = load(grids + (m * step) + at, active);
        vectors[2 * m] = value.re;
        vectors[(2 * m) + 1] = value.im;
      }
      collect(vectors);
      // Whole vectors: what runs past the row is zero, and the next row overwrites it.
      LANEWISE_UNROLL
      for (int v = 0; v < parts; ++v) store(cells + (v * lanes), vectors[v]);
    });
  }

 private:
  /// Odd in cells, so that rows do not share cache sets.
  static int pitch(const nufft::Tiling& tiling) { return (tiling.box[2] | 1) * parts; }

  /// Calls visit(cells, index in the grid, count) for runs of up to a vector of cells that do not wrap.
  template <class Visit>
  void for_each_run(int tile, const Visit& visit) const {
    const auto origin = tiling_.origin(tile);
    const auto grid = tiling_.grid;
    const std::array along{tile / (tiling_.tiles[1] * tiling_.tiles[2]),
                           tile / tiling_.tiles[2] % tiling_.tiles[1], tile % tiling_.tiles[2]};
    const auto reach = [&](int axis) {
      return tiling_.start(axis, along[axis] + 1) - origin[axis] + tiling_.taps[axis] - 1;
    };
    const std::array extent{reach(0), reach(1), reach(2)};
    const auto wrapped = [&](int axis, int i) {
      return origin[axis] + i - (origin[axis] + i < grid[axis] ? 0 : grid[axis]);
    };
    for (int z = 0; z < extent[0]; ++z) {
      for (int y = 0; y < extent[1]; ++y) {
        const Index row = ((Index{wrapped(0, z)} * grid[1]) + wrapped(1, y)) * grid[2];
        T* cells = cells_ + (z * plane_pitch()) + (y * pitch_);
        for (int x = 0; x < extent[2];) {
          const int active = std::min({lanes, extent[2] - x, grid[2] - wrapped(2, x)});
          visit(cells + (x * parts), row + wrapped(2, x), active);
          x += active;
        }
      }
    }
  }

  nufft::Tiling tiling_;
  T* cells_;
  int pitch_;
};

/// The windows and values of a few samples, worked out ahead of their use.
template <class T, int width, int group>
class Stage {
 public:
  static constexpr int lanes = lane_count<T>;
  static constexpr int parts = 2 * group;
  static constexpr int row_vectors = ceil_div(width * parts, lanes);
  static constexpr int capacity = 32;
  using Row = std::array<Lane<T>, row_vectors>;

  void evaluate(const nufft::GridTransfer<T>& job, const nufft::Sample<T>* samples, int count) {
    for (int s = 0; s < count; ++s) {
      const auto taps = window_taps<width>(job.window, samples[s].x);
      std::memcpy(weights_[s].data(), taps.data(), sizeof(taps));
    }
    for (int axis = 0; axis < 2; ++axis) {
      for (int s = 0; s < count && job.tiling.taps[axis] == 1; ++s) weights_[s][axis * padded_width] = 1;
    }
  }

  [[nodiscard]] const T* weights(int s, int axis) const { return &weights_[s][axis * padded_width]; }
  [[nodiscard]] Complex<T>* values(int s) { return &values_[s * group]; }

  /// Vector v of a row in which each cell holds its weight along the last axis.
  [[nodiscard]] LANEWISE_INLINE Lane<T> row_weight(int s, int v) const {
    return load_stretched<parts>(weights(s, 2) + (v * lanes / parts));
  }

  /// Vector v of a row in which each cell holds the sample's values.
  [[nodiscard]] LANEWISE_INLINE Lane<T> row_value(int s, int v) const {
    return load_cycled<parts>(&values_[s * group].re + (v * lanes % parts));
  }

 private:
  static constexpr int padded_width = round_up(width, lanes);
  // Each has room for a whole vector to be read from its end.
  alignas(64) std::array<std::array<T, 3 * padded_width>, capacity + 1> weights_{};
  alignas(64) std::array<Complex<T>, (capacity * group) + lanes> values_{};
};

template <class T, int width, int group>
[[gnu::noinline]] void spread_tile(const nufft::Spread<T>& job, const nufft::Batch& batch,
                                   const Box<T, group>& box, Stage<T, width, group>& stage,
                                   const Complex<T>* values) {
  using Staged = Stage<T, width, group>;
  const auto [planes, rows, columns] = job.tiling.taps;
  const int row_pitch = box.row_pitch();
  const int plane_pitch = box.plane_pitch();
  for (int done = 0; done < batch.count; done += Staged::capacity) {
    const nufft::Sample<T>* samples = job.samples + batch.first + done;
    const int count = min(Staged::capacity, batch.count - done);
    for (int s = 0; s < count; ++s) {
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) stage.values(s)[m] = values[(m * job.count) + samples[s].source];
    }
    stage.evaluate(job, samples, count);
    for (int s = 0; s < count; ++s) {
      typename Staged::Row row;
      LANEWISE_UNROLL
      for (int v = 0; v < Staged::row_vectors; ++v) row[v] = stage.row_weight(s, v) * stage.row_value(s, v);
      T* plane = box.at(samples[s].cell);
      for (int z = 0; z < planes; ++z, plane += plane_pitch) {
        T* cells = plane;
        const T depth_weight = stage.weights(s, 0)[z];
        for (int y = 0; y < rows; ++y, cells += row_pitch) {
          const Lane<T> weight = depth_weight * stage.weights(s, 1)[y];
          LANEWISE_UNROLL
          for (int v = 0; v < Staged::row_vectors; ++v) {
            store(cells + (v * Staged::lanes), load(cells + (v * Staged::lanes)) + (row[v] * weight));
          }
        }
      }
    }
  }
}

template <class T, int width, int group>
[[gnu::noinline]] void interpolate_tile(const nufft::Interpolate<T>& job, const nufft::Batch& batch,
                                        const Box<T, group>& box, Stage<T, width, group>& stage,
                                        Complex<T>* values) {
  using Staged = Stage<T, width, group>;
  constexpr int cell_vectors = ceil_div(Staged::parts, Staged::lanes);
  const auto [planes, rows, columns] = job.tiling.taps;
  const int row_pitch = box.row_pitch();
  const int plane_pitch = box.plane_pitch();
  for (int done = 0; done < batch.count; done += Staged::capacity) {
    const nufft::Sample<T>* samples = job.samples + batch.first + done;
    const int count = min(Staged::capacity, batch.count - done);
    stage.evaluate(job, samples, count);
    for (int s = 0; s < count; ++s) {
      typename Staged::Row row;
      row.fill(T{0});
      const T* plane = box.at(samples[s].cell);
      for (int z = 0; z < planes; ++z, plane += plane_pitch) {
        const T* cells = plane;
        const T depth_weight = stage.weights(s, 0)[z];
        for (int y = 0; y < rows; ++y, cells += row_pitch) {
          const Lane<T> weight = depth_weight * stage.weights(s, 1)[y];
          LANEWISE_UNROLL
          for (int v = 0; v < Staged::row_vectors; ++v) row[v] += load(cells + (v * Staged::lanes)) * weight;
        }
      }
      std::array<Lane<T>, cell_vectors> sum;
      sum.fill(T{0});
      LANEWISE_UNROLL
      for (int v = 0; v < Staged::row_vectors; ++v) sum[v % cell_vectors] += row[v] * stage.row_weight(s, v);
      LANEWISE_UNROLL
      for (int v = 0; v < cell_vectors; ++v) {
        store(&stage.values(s)->re + (v * Staged::lanes), sum_cycles<Staged::parts>(sum[v]));
      }
    }
    for (int s = 0; s < count; ++s) {
      LANEWISE_UNROLL
      for (int m = 0; m < group; ++m) values[(m * job.count) + samples[s].source] = stage.values(s)[m];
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
                  spread_tile(job, batch, box, stage, job.values + (first * job.count));
                  box.add_to(job.grids + (first * job.tiling.cells()), batch.tile);
                  box.clear();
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

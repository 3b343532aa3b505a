// A block holds one tile's box in shared memory, with the members of a group side by side in each cell.
#include <cuda_pipeline_primitives.h>

#include <cuda/atomic>

#include "lanes/divisor.cuh"
#include "lanes/launch.hpp"
#include "lanes/prefetch.cuh"
#include "nufft/weights.hpp"

namespace lanewise {
namespace cuda {
namespace {

template <class T>
__device__ void atomic_add(Complex<T>* target, Complex<T> value) {
#if __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<T, float>) {
    atomicAdd(reinterpret_cast<float2*>(target), make_float2(value.re, value.im));
    return;
  }
#endif
  atomicAdd(&target->re, value.re);
  atomicAdd(&target->im, value.im);
}

/// Member m of this block's group.
template <int group>
__device__ int member(int m) {
  return (static_cast<int>(blockIdx.y) * group) + m;
}

/// The window along each axis. One of length 1 has a single tap.
template <int width, class T>
__device__ std::array<Taps<T, width>, 3> sample_taps(const nufft::GridTransfer<T>& job,
                                                     const nufft::Sample<T>& sample) {
  if (job.tiling.taps[0] > 1) return window_taps<width>(job.window, sample.x);
  const auto plane = window_taps<width>(job.window, std::array<T, 2>{sample.x[1], sample.x[2]});
  std::array<Taps<T, width>, 3> taps{Taps<T, width>{1}, plane[0], plane[1]};
  if (job.tiling.taps[1] == 1) taps[1][0] = 1;
  return taps;
}

template <class T, int group>
struct Box {
  std::array<int, 3> extent;
  Divisor row_elements;
  Divisor plane_rows;

  explicit Box(const nufft::Tiling& tiling)
      : extent(tiling.box), row_elements(extent[2] * group), plane_rows(extent[1]) {}

  __host__ __device__ int row_pitch() const { return extent[2] * group; }
  __host__ __device__ int plane_pitch() const { return extent[1] * row_pitch(); }
  __host__ __device__ int size() const { return round_up(extent[0] * plane_pitch(), 2); }
  __device__ static Complex<T>* cells() { return shared_memory<Complex<T>>(); }

  /// Where an element of the box lies in the grids.
  __device__ Index grid_index(const nufft::Tiling& tiling, const std::array<int, 3>& origin,
                              int element) const {
    const int row = row_elements.divide(element);
    const int in_row = element - (row * row_pitch());
    const int z = plane_rows.divide(row);
    const std::array<int, 3> cell{z, row - (z * extent[1]), in_row / group};
    Index index = member<group>(in_row % group);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int at = origin[axis] + cell[axis];
      index = (index * tiling.grid[axis]) + (at < tiling.grid[axis] ? at : at - tiling.grid[axis]);
    }
    return index;
  }
};

/// A sample, ready to spread.
template <class T, int width, int group>
struct alignas(16) Staged {
  std::array<T, round_up(width, 4)> row_weights;
  std::array<Complex<T>, group> values;
  std::array<T, width> plane_weights;
  std::array<T, width> column_weights;
  int first_plane;
  int offset;
};

/// The samples that a block stages at once.
template <class Sample>
constexpr int stage_capacity(int warps) {
  constexpr int most_bytes = sizeof(Sample) <= 160 ? 12'500 : 10'000;
  return warps > 1 ? most_bytes / sizeof(Sample) : warp_size;
}

template <class T, int width, int group>
__device__ void stage_samples(const nufft::Spread<T>& job, const Box<T, group>& box, int first, int count,
                              Staged<T, width, group>* stage) {
  for (int s = static_cast<int>(threadIdx.x); s < count; s += static_cast<int>(blockDim.x)) {
    const nufft::Sample<T> sample = job.samples[first + s];
    Staged<T, width, group> staged;
#pragma unroll
    for (int m = 0; m < group; ++m)
      staged.values[m] = job.values[(member<group>(m) * job.count) + sample.source];
    const auto taps = sample_taps<width>(job, sample);
#pragma unroll
    for (int tap = 0; tap < width; ++tap) {
      staged.plane_weights[tap] = taps[0][tap];
      staged.row_weights[tap] = taps[1][tap];
      staged.column_weights[tap] = taps[2][tap];
    }
    staged.first_plane = sample.cell[0];
    staged.offset =
        (sample.cell[0] * box.plane_pitch()) + (sample.cell[1] * box.row_pitch()) + (sample.cell[2] * group);
    stage[s] = staged;
  }
}

/// Blocks add their boxes to the grid colour by colour, and those of one tile one after another. Each waits
/// only for blocks before it, which have been started.
struct Turns {
  /// For each group of members: the samples added so far, then whether each batch has been. Null if any order
  /// will do.
  int* counters = nullptr;

  __device__ void wait(const nufft::Batch* batches) const {
    if (counters == nullptr) return;
    if (threadIdx.x == 0) {
      const nufft::Batch* const batch = batches + blockIdx.x;
      const bool follows = blockIdx.x > 0 && batch[-1].count > 0 && batch[-1].tile == batch->tile;
      const auto counter = at(follows ? blockIdx.x : 0);
      while (counter.load(::cuda::memory_order_acquire) < (follows ? 1 : batch->after)) __nanosleep(40);
    }
    __syncthreads();
  }

  __device__ void pass(int samples) const {
    if (counters == nullptr) return;
    __threadfence();
    __syncthreads();
    if (threadIdx.x != 0) return;
    at(blockIdx.x + 1).store(1, ::cuda::memory_order_release);
    at(0).fetch_add(samples, ::cuda::memory_order_release);
  }

  __device__ ::cuda::atomic_ref<int, ::cuda::thread_scope_device> at(unsigned counter) const {
    return ::cuda::atomic_ref<int, ::cuda::thread_scope_device>(
        counters[(Index{blockIdx.y} * (gridDim.x + 1)) + counter]);
  }
};

/// Warp w owns the planes of the box that are w modulo the window's depth, so every window meets each warp in
/// exactly one plane and no addition is atomic until the box goes to the grid. A warp's lanes cover as many
/// rows of the window as fit.
template <class T, int width, int group>
__global__ void __launch_bounds__(width* warp_size)
    spread_kernel(const __grid_constant__ nufft::Spread<T> job, const Box<T, group> box, const Turns turns) {
  constexpr int row_lanes = width * group;
  constexpr int rows_at_once = std::min(warp_size / row_lanes, width);
  constexpr int rounds = ceil_div(width, rows_at_once);
  await_previous_kernel();
  const nufft::Batch batch = job.batches[blockIdx.x];
  if (batch.count == 0) return;

  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  Complex<T>* const cells = box.cells();
  auto* const stage = reinterpret_cast<Staged<T, width, group>*>(cells + box.size());
  for (int element = thread; element < box.size(); element += threads) cells[element] = {};

  const int warp = thread / warp_size;
  const int in_row = thread % warp_size % row_lanes;
  const int first_row = thread % warp_size / row_lanes;
  const int rows = first_row < rows_at_once ? job.tiling.taps[1] : 0;
  const int capacity = stage_capacity<Staged<T, width, group>>(threads / warp_size);
  for (int done = 0; done < batch.count; done += capacity) {
    const int count = min(capacity, batch.count - done);
    stage_samples<T, width>(job, box, batch.first + done, count, stage);
    __syncthreads();
    for (int s = 0; s < count; ++s) {
      const Staged<T, width, group>& sample = stage[s];
      const int plane = job.tiling.taps[0] > 1
                            ? static_cast<unsigned>(warp + (64 * width) - sample.first_plane) % width
                            : 0;
      const Complex<T> value = sample.values[in_row % group] *
                               (sample.column_weights[in_row / group] * sample.plane_weights[plane]);
      Complex<T>* const target = cells + sample.offset + (plane * box.plane_pitch()) + in_row;
      std::array<Complex<T>, rounds> sums;
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        const int row = (round * rows_at_once) + (rows_at_once > 1 ? first_row : 0);
        const T weight = sample.row_weights[min(row, width - 1)];
        if (row < rows) sums[round] = target[row * box.row_pitch()] + (value * weight);
      }
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        const int row = (round * rows_at_once) + (rows_at_once > 1 ? first_row : 0);
        if (row < rows) target[row * box.row_pitch()] = sums[round];
      }
      __syncwarp();
    }
    __syncthreads();
  }

  const auto origin = job.tiling.origin(batch.tile);
  turns.wait(job.batches);
  for (int element = thread; element < box.size(); element += threads) {
    const Complex<T> value = cells[element];
    if (value.re != 0 || value.im != 0)
      atomic_add(job.grids + box.grid_index(job.tiling, origin, element), value);
  }
  turns.pass(batch.count);
}

/// A thread sums one member's window of one sample.
template <class T, int width, int group>
__global__ void interpolate_kernel(const __grid_constant__ nufft::Interpolate<T> job,
                                   const Box<T, group> box) {
  // The kernel before is never the sort, since the grids come between.
  const nufft::Batch batch = job.batches[blockIdx.x];
  prefetch_table(job.samples + batch.first, min(batch.count, static_cast<int>(blockDim.x)));
  await_previous_kernel();
  if (batch.count == 0) return;

  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  Complex<T>* const cells = box.cells();
  const auto origin = job.tiling.origin(batch.tile);
  for (int element = thread; element < box.extent[0] * box.plane_pitch(); element += threads) {
    __pipeline_memcpy_async(cells + element, job.grids + box.grid_index(job.tiling, origin, element),
                            sizeof(Complex<T>));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();

  const int mine = thread % group;
  for (int s = thread / group; s < batch.count; s += threads / group) {
    const nufft::Sample<T> sample = job.samples[batch.first + s];
    const auto taps = sample_taps<width>(job, sample);
    const Complex<T>* first = cells + (sample.cell[0] * box.plane_pitch()) +
                              (sample.cell[1] * box.row_pitch()) + (sample.cell[2] * group) + mine;
    Complex<T> sum{};
    constexpr int planes_unrolled = width <= 8 ? width : 1;
#pragma unroll planes_unrolled
    for (int z = 0; z < width; ++z) {
      if (z >= job.tiling.taps[0]) break;
      Complex<T> plane{};
#pragma unroll
      for (int y = 0; y < width; ++y) {
        if (y >= job.tiling.taps[1]) break;
        Complex<T> row{};
#pragma unroll
        for (int x = 0; x < width; ++x)
          row += first[(z * box.plane_pitch()) + (y * box.row_pitch()) + (x * group)] * taps[2][x];
        plane += row * taps[1][y];
      }
      sum += plane * taps[0][z];
    }
    job.values[(member<group>(mine) * job.count) + sample.source] = sum;
  }
}

template <class Job>
Job from_member(Job job, int first) {
  job.values += first * job.count;
  job.grids += first * job.tiling.cells();
  return job;
}

template <class T>
void execute(const Context& context, const nufft::Spread<T>& job) {
  for_each_member_group(job, [&](auto width, auto group, int first, int groups) {
    constexpr int w = decltype(width)::value;
    constexpr int g = decltype(group)::value;
    const Box<T, g> box(job.tiling);
    const int warps = job.tiling.taps[0];
    const LaunchShape shape{
        .blocks = dim3(job.batch_count, groups),
        .threads = static_cast<unsigned>(warps * warp_size),
        .shared_bytes = (box.size() * sizeof(Complex<T>)) +
                        (stage_capacity<Staged<T, w, g>>(warps) * sizeof(Staged<T, w, g>))};
    const auto counters =
        job.repeatable ? Buffer<int>::zeros(context, groups * (job.batch_count + 1)) : Buffer<int>();
    launch<spread_kernel<T, w, g>>(context, shape, from_member(job, first), box, Turns{counters.data()});
  });
}

template <class T>
void execute(const Context& context, const nufft::Interpolate<T>& job) {
  for_each_member_group(job, [&](auto width, auto group, int first, int groups) {
    constexpr int g = decltype(group)::value;
    const Box<T, g> box(job.tiling);
    const LaunchShape shape{.blocks = dim3(job.batch_count, groups),
                            .threads = 256,
                            .shared_bytes = box.size() * sizeof(Complex<T>)};
    launch<interpolate_kernel<T, decltype(width)::value, g>>(context, shape, from_member(job, first), box);
  });
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(nufft::Spread<float>)
LANEWISE_EXPORT_KERNEL(nufft::Spread<double>)
LANEWISE_EXPORT_KERNEL(nufft::Interpolate<float>)
LANEWISE_EXPORT_KERNEL(nufft::Interpolate<double>)

}  // namespace lanewise

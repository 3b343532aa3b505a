#pragma once

#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "core/cuda_check.cuh"
#include "lanes/lane.hpp"
#include "lanes/reduction.hpp"

namespace lanewise::cuda {

inline constexpr int warp_size = 32;
inline constexpr int loop_block = 256;

/// Every kernel calls this before it touches memory that an earlier one used. In return it is launched while
/// that one still runs, which hides the gap between short kernels.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

template <auto kernel, class... Args>
void launch(const Context& context, const LaunchShape& shape, const Args&... args) {
  if (shape.blocks.x == 0 || shape.blocks.y == 0 || shape.blocks.z == 0) return;
  struct Prepared {
    int device = -1;
    bool overlaps = false;
  };
  thread_local Prepared prepared;
  if (const int device = context.device().index; prepared.device != device) {
    cudaFuncAttributes attributes{};
    int most_shared = 0;
    gpu::check(cudaFuncGetAttributes(&attributes, kernel));
    gpu::check(cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    most_shared - static_cast<int>(attributes.sharedSizeBytes)));
    prepared = {.device = device, .overlaps = attributes.ptxVersion >= 90};
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = shape.blocks,
                                  .blockDim = shape.threads,
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = static_cast<cudaStream_t>(context.stream()),
                                  .attrs = &overlap,
                                  .numAttrs = prepared.overlaps ? 1U : 0U};
  gpu::check(cudaLaunchKernelEx(&config, kernel, args...));
}

/// The block's dynamic shared memory.
template <class T>
__device__ __forceinline__ T* shared_memory() {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): CUDA has no other form
  extern __shared__ __align__(16) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
}

inline unsigned blocks_for(Index count, Index per_block) {
  return static_cast<unsigned>(ceil_div(count, per_block));
}

template <class Body>
__global__ void for_each_kernel(Index count, Body body) {
  await_previous_kernel();
  const Index i = (Index{blockIdx.x} * loop_block) + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
void for_each(const Context& context, Index count, const Body& body) {
  launch<for_each_kernel<Body>>(context, {.blocks = blocks_for(count, loop_block), .threads = loop_block},
                                count, body);
}

template <class Body>
struct CellBody {
  Extent extent;
  Body body;

  template <class Integer>
  __device__ void split(Integer i) const {
    const Integer row = i / static_cast<Integer>(extent[2]);
    const Integer plane = row / static_cast<Integer>(extent[1]);
    body(plane, row - (plane * extent[1]), i - (row * extent[2]));
  }

  __device__ void operator()(Index i) const {
    // Division in 64 bits is several times slower.
    if ((volume(extent) >> 32) == 0) {
      split(static_cast<unsigned>(i));
    } else {
      split(i);
    }
  }
};

template <class Body>
void for_each_cell(const Context& context, const Extent& extent, const Body& body) {
  for_each(context, volume(extent), CellBody<Body>{extent, body});
}

template <class Body>
struct LaneBody {
  Body body;
  __device__ void operator()(Index /*plane*/, Index row, Index i) const { body(row, i, 1); }
};

template <class T, class Body>
void for_each_lane(const Context& context, Index rows, Index length, const Body& body) {
  for_each_cell(context, {1, rows, length}, LaneBody<Body>{body});
}

template <class Element, class Body>
struct ScratchBody {
  Index count;
  Index length;
  Strided<Element> scratch;
  Body body;

  __device__ void operator()(Index worker) const {
    for (Index i = worker; i < count; i += scratch.stride) {
      body(i / length, i % length, 1, Strided<Element>{scratch.first + worker, scratch.stride});
    }
  }
};

/// Enough threads to fill the card each take many items, and interleave their scratch to coalesce it.
template <class T, class Element, class Body>
void for_each_lane_with_scratch(const Context& context, Index rows, Index length, int size,
                                const Body& body) {
  constexpr Index most_workers = 1 << 16;
  constexpr Index most_elements = 1 << 25;
  const auto workers = static_cast<int>(std::min({rows * length, most_workers, most_elements / size}));
  const Buffer<Element> scratch(context, Index{size} * workers);
  for_each(context, workers,
           ScratchBody<Element, Body>{rows * length, length, {scratch.data(), workers}, body});
}

/// Each block leaves a total, and the last one to finish adds them in a fixed order.
template <class Total, class Body, class Finish>
__global__ void reduce_kernel(Index count, ReductionScratch* scratch, Body body, Finish finish) {
  using BlockReduce = cub::BlockReduce<Total, loop_block>;
  __shared__ typename BlockReduce::TempStorage storage;
  __shared__ bool is_last;
  const auto add = [](Total a, const Total& b) {
    a += b;
    return a;
  };
  await_previous_kernel();

  typename Total::Partial partial{};
#pragma unroll 4
  for (Index i = (Index{blockIdx.x} * loop_block) + threadIdx.x; i < count;
       i += Index{gridDim.x} * loop_block) {
    body(partial, i, 1);
  }
  Total total{};
  total += partial;
  total = BlockReduce(storage).Reduce(total, add);

  auto* totals = reinterpret_cast<Total*>(scratch->totals.data());
  if (threadIdx.x == 0) {
    totals[blockIdx.x] = total;
    __threadfence();
    is_last = atomicInc(&scratch->finished_pieces, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  total = Total{};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += loop_block) total += totals[block];
  total = BlockReduce(storage).Reduce(total, add);
  if (threadIdx.x == 0) finish(total);
}

template <class T, class Total, class Body, class Finish>
void reduce_lanes(const Context& context, Index count, ReductionScratch* scratch, const Body& body,
                  const Finish& finish) {
  static_assert(sizeof(Total) <= ReductionScratch::max_total_bytes);
  const auto blocks =
      std::clamp<Index>(ceil_div<Index>(count, Index{4} * loop_block), 1, ReductionScratch::max_pieces);
  launch<reduce_kernel<Total, Body, Finish>>(context,
                                             {.blocks = static_cast<unsigned>(blocks), .threads = loop_block},
                                             count, scratch, body, finish);
}

}  // namespace lanewise::cuda

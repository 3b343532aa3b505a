// Matrix products on tensor cores. A float is the sum of two halves, so three half-precision products make
// one of single precision: the fourth is below its rounding.
#include <cuda_pipeline_primitives.h>

#include <array>

#include "lanes/launch.hpp"
#include "lanewise/warp.hpp"
#include "nudft/operand.hpp"
#include "nudft/product.hpp"

namespace lanewise {
namespace cuda {
namespace {

using nudft::gpu_panel;
using nudft::MultiplyMatrices;

constexpr int block_threads = 256;
constexpr int block_rows = 128;

/// The calling block's part of the sum, and its corner of the product.
struct Block {
  Index row, column, first, depth;
  double* corner;

  template <class T>
  __device__ Block(const MultiplyMatrices<T>& job, int columns)
      : row(Index{blockIdx.y} * block_rows),
        column(Index{blockIdx.x} * columns),
        first(blockIdx.z * job.share),
        depth(min(job.share, job.depth - first)),
        corner(job.product + (((blockIdx.z * job.rows) + row) * job.product_pitch) + column) {}
};

__device__ __forceinline__ void deliver(double* to, double first, double second, bool accumulate) {
  auto* pair = reinterpret_cast<double2*>(to);
  const double2 before = accumulate ? *pair : make_double2(0, 0);
  *pair = make_double2(before.x + first, before.y + second);
}

namespace single {

// Each warp multiplies one panel of the left operand by one of the right.
constexpr int left_panels = block_rows / gpu_panel;
constexpr int right_panels = 4;
constexpr int panels = left_panels + right_panels;
constexpr int step_depth = 16;
constexpr int stages = 4;
/// In pieces of 16 bytes: a row of a panel has 8 of leading halves and 8 of remainders.
constexpr int row_pieces = 16;
constexpr int remainders = 8;
constexpr Index step_pieces = Index{step_depth} * row_pieces;
static_assert(step_pieces == block_threads);

using Fragment = std::array<unsigned, 4>;
using Tile = std::array<float, 4>;

/// Eight rows at one column fall in different banks.
LANEWISE_INLINE constexpr int swizzled(int k, int piece) {
  return (k * row_pieces) + (piece ^ (k % 8));
}
static_assert(warp::bank_conflicts({.element_bytes = sizeof(uint4)}, remainders, [](int piece, int lane) {
                return swizzled(lane % step_depth, piece);
              }).none());

/// Four 8 × 8 matrices, transposed. Each lane names one row.
__device__ __forceinline__ Fragment load_fragment(const uint4* row) {
  Fragment f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row)))
               : "memory");
  return f;
}

/// c + a·b, for 16 rows of `a` and the first or second 8 columns of `b`.
__device__ __forceinline__ Tile multiply_add([[maybe_unused]] const Fragment& a,
                                             [[maybe_unused]] const Fragment& b, [[maybe_unused]] int half,
                                             Tile c) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(half == 0 ? b[0] : b[2]),
        "r"(half == 0 ? b[1] : b[3]));
#endif
  return c;
}

using Sums = std::array<std::array<Tile, 8>, 4>;

__device__ __forceinline__ void multiply_step(const uint4* left, const uint4* right, int lane, Sums& sums) {
  std::array<Fragment, 4> b;
  std::array<Fragment, 4> b_rest;
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    b[j] = load_fragment(right + swizzled(lane % 16, (2 * j) + (lane / 16)));
    b_rest[j] = load_fragment(right + swizzled(lane % 16, (2 * j) + (lane / 16)) + remainders);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const uint4* row = left + swizzled((lane % 8) + (lane / 16 * 8), (2 * i) + (lane / 8 % 2));
    const Fragment a = load_fragment(row);
    const Fragment a_rest = load_fragment(row + remainders);
    // Tensor cores truncate as they add, which would shrink a long sum. So they add only one step, small
    // terms first, and ordinary rounding adds the steps.
    std::array<Tile, 8> step;
#pragma unroll
    for (int j = 0; j < 8; ++j) step[j] = multiply_add(a, b_rest[j / 2], j % 2, Tile{});
#pragma unroll
    for (int j = 0; j < 8; ++j) step[j] = multiply_add(a_rest, b[j / 2], j % 2, step[j]);
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      step[j] = multiply_add(a, b[j / 2], j % 2, step[j]);
#pragma unroll
      for (int e = 0; e < 4; ++e) sums[i][j][e] += step[j][e];
    }
  }
}

__global__ void __launch_bounds__(block_threads, 1) multiply(MultiplyMatrices<float> job) {
  const Block block(job, right_panels * gpu_panel);
  const auto thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_size;
  const Index left_panel = thread / warp_size / right_panels;
  const Index right_panel = thread / warp_size % right_panels;
  const auto steps = static_cast<int>(block.depth / step_depth);
  const auto* left = reinterpret_cast<const uint4*>(panel_row(job.left, block.first, block.row)) + thread;
  const auto* right =
      reinterpret_cast<const uint4*>(panel_row(job.right, block.first, block.column)) + thread;
  const auto stage = [](int step) {
    return shared_memory<uint4>() + (step_pieces * panels * (step % stages));
  };
  const auto fetch = [&](int step) {
    if (step < steps) {
      uint4* to = stage(step) + swizzled(thread / row_pieces, thread % row_pieces);
#pragma unroll
      for (int p = 0; p < panels; ++p) {
        const uint4* from = p < left_panels ? left + (p * job.left.pitch * row_pieces)
                                            : right + ((p - left_panels) * job.right.pitch * row_pieces);
        __pipeline_memcpy_async(to + (p * step_pieces), from + (step * step_pieces), sizeof(uint4));
      }
    }
    __pipeline_commit();
  };
  await_previous_kernel();

  Sums sums{};
  for (int step = 0; step < stages - 1; ++step) fetch(step);
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
    multiply_step(stage(step) + (left_panel * step_pieces),
                  stage(step) + ((left_panels + right_panel) * step_pieces), lane, sums);
    fetch(step + stages - 1);
  }

  double* mine = block.corner + (((left_panel * gpu_panel) + (lane / 4)) * job.product_pitch) +
                 (right_panel * gpu_panel) + (Index{2} * (lane % 4));
#pragma unroll
  for (Index i = 0; i < 8; ++i) {
#pragma unroll
    for (Index j = 0; j < 8; ++j) {
      const Tile& tile = sums[i / 2][j];
      deliver(mine + (8 * i * job.product_pitch) + (8 * j), tile[i % 2 * 2], tile[(i % 2 * 2) + 1],
              job.accumulate);
    }
  }
}

}  // namespace single

namespace twofold {

// Each warp takes 32 rows and one panel of columns, straight from the cache.
constexpr int right_panels = 2;
constexpr int warp_rows = 32;

__device__ __forceinline__ void multiply_add(double a, double b, std::array<double, 2>& c) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c[0]), "+d"(c[1])
      : "d"(a), "d"(b));
#endif
}

__global__ void __launch_bounds__(block_threads, 1) multiply(MultiplyMatrices<double> job) {
  const Block block(job, right_panels * gpu_panel);
  const auto thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_size;
  const int row = thread / warp_size / right_panels * warp_rows;
  const int column = thread / warp_size % right_panels * gpu_panel;
  const double* left =
      panel_row(job.left, block.first + (lane % 4), block.row + row) + (row % gpu_panel) + (lane / 4);
  const double* right = panel_row(job.right, block.first + (lane % 4), block.column + column) + (lane / 4);
  await_previous_kernel();

  std::array<std::array<std::array<double, 2>, 8>, 4> sums{};
#pragma unroll 4
  for (Index k = 0; k < block.depth * gpu_panel; k += Index{4} * gpu_panel) {
#pragma unroll
    for (Index j = 0; j < 8; ++j) {
#pragma unroll
      for (Index i = 0; i < 4; ++i) multiply_add(left[k + (8 * i)], right[k + (8 * j)], sums[i][j]);
    }
  }

  double* mine = block.corner + ((row + (lane / 4)) * job.product_pitch) + column + (Index{2} * (lane % 4));
#pragma unroll
  for (Index i = 0; i < 4; ++i) {
#pragma unroll
    for (Index j = 0; j < 8; ++j)
      deliver(mine + (8 * i * job.product_pitch) + (8 * j), sums[i][j][0], sums[i][j][1], job.accumulate);
  }
}

}  // namespace twofold

template <auto kernel, class T>
void launch_blocks(const Context& context, const MultiplyMatrices<T>& job, Index block_columns,
                   std::size_t shared_bytes) {
  int major = 0;
  gpu::check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, context.device().index));
  if (major < 8) throw DeviceError("the exact sum on a grid needs a GPU of compute capability 8.0 or later");
  const dim3 blocks(blocks_for(job.columns, block_columns), blocks_for(job.rows, block_rows),
                    blocks_for(job.depth, job.share));
  launch<kernel>(context, {.blocks = blocks, .threads = block_threads, .shared_bytes = shared_bytes}, job);
}

void execute(const Context& context, const MultiplyMatrices<float>& job) {
  launch_blocks<single::multiply>(context, job, Index{single::right_panels} * gpu_panel,
                                  sizeof(uint4) * single::stages * single::panels * single::step_pieces);
}

void execute(const Context& context, const MultiplyMatrices<double>& job) {
  launch_blocks<twofold::multiply>(context, job, Index{twofold::right_panels} * gpu_panel, 0);
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_KERNEL(nudft::MultiplyMatrices<float>)
LANEWISE_EXPORT_KERNEL(nudft::MultiplyMatrices<double>)

}  // namespace lanewise

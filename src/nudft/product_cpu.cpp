#include "nudft/product.hpp"

#include "lanes/launch.hpp"
#include "lanes/wide.hpp"
#include "nudft/operand.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

// A tile of the product fills the registers. One run of the left operand stays in the first cache, and a
// block of the right one and of the product in the second.
template <class T>
constexpr int tile_rows = std::min(lane_count<T>, Target::LANEWISE_TARGET == Target::avx512 ? 8 : 4);
constexpr int tile_vectors = 3;
constexpr Index run_depth = 256;
constexpr Index block_rows = 128;
constexpr Index block_vectors = 12;

template <class T, int vectors>
[[gnu::noinline]] void multiply_tile(const nudft::MultiplyMatrices<T>& job, Index row, Index column,
                                     Index first, Index depth, bool accumulate, double* product) {
  constexpr Index lanes = lane_count<T>;
  const T* left = panel_row(job.left, first, row) + (row % lanes);
  const T* right = panel_row(job.right, first, column);
  const Index next_panel = job.right.pitch * lanes;
  const Index pitch = job.product_pitch;
  double* corner = product + (row * pitch) + column;

  std::array<std::array<Lane<T>, vectors>, tile_rows<T>> sums;
  LANEWISE_UNROLL
  for (int i = 0; i < tile_rows<T>; ++i) {
    LANEWISE_UNROLL
    for (int j = 0; j < vectors; ++j) sums[i][j] = T{0};
  }
  for (Index k = 0; k < depth * lanes; k += lanes) {
    std::array<Lane<T>, vectors> across;
    LANEWISE_UNROLL
    for (int j = 0; j < vectors; ++j) across[j] = load(right + (j * next_panel) + k);
    LANEWISE_UNROLL
    for (int i = 0; i < tile_rows<T>; ++i) {
      const Lane<T> factor = left[k + i];
      LANEWISE_UNROLL
      for (int j = 0; j < vectors; ++j) sums[i][j] += factor * across[j];
    }
  }
  LANEWISE_UNROLL
  for (int i = 0; i < tile_rows<T>; ++i) {
    LANEWISE_UNROLL
    for (int j = 0; j < vectors; ++j) {
      double* at = corner + (i * pitch) + (j * lanes);
      Wide<T> total = accumulate ? load_wide<T>(at) : wide_zeros<T>();
      add_widened<T>(total, sums[i][j]);
      store_wide<T>(at, total);
    }
  }
}

template <class T>
void multiply_block(const nudft::MultiplyMatrices<T>& job, Index part, Index first_row, Index first_column) {
  constexpr Index lanes = lane_count<T>;
  const Index end_row = std::min(job.rows, first_row + block_rows);
  const Index end_column = std::min(job.columns, first_column + (block_vectors * lanes));
  const Index end = std::min(job.depth, (part + 1) * job.share);
  double* product = job.product + (part * job.rows * job.product_pitch);
  for (Index k = part * job.share; k < end; k += run_depth) {
    const bool accumulate = job.accumulate || k > part * job.share;
    for (Index row = first_row; row < end_row; row += tile_rows<T>) {
      for (Index column = first_column; column < end_column; column += tile_vectors * lanes) {
        const auto vectors = static_cast<int>(std::min<Index>(tile_vectors, (end_column - column) / lanes));
        with_constant<1, 2, tile_vectors>(vectors, [&](auto width) {
          multiply_tile<T, width>(job, row, column, k, std::min(run_depth, end - k), accumulate, product);
        });
      }
    }
  }
}

template <class T>
void execute(const Context& context, const nudft::MultiplyMatrices<T>& job) {
  const Index parts = ceil_div(job.depth, job.share);
  in_parallel(context, job.rows * job.columns * job.depth / 64, [&] {
#pragma omp for collapse(3) schedule(dynamic) nowait
    for (Index part = 0; part < parts; ++part) {
      for (Index row = 0; row < job.rows; row += block_rows) {
        for (Index column = 0; column < job.columns; column += block_vectors * lane_count<T>)
          multiply_block(job, part, row, column);
      }
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(nudft::MultiplyMatrices<float>)
LANEWISE_EXPORT_KERNEL(nudft::MultiplyMatrices<double>)

}  // namespace lanewise

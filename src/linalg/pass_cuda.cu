// A pass is one kernel: a thread for each row of a slice, or a warp for each dense row. Its last block judges
// it.
#include "linalg/loops.hpp"
#include "linalg/pass_rows.hpp"

namespace lanewise {
namespace cuda {
namespace {

using linalg::Pass;
using linalg::slice_rows;
using linalg::SliceKind;

static_assert(slice_rows == warp_size);

template <class E>
using Partial = typename PassSums<E>::Partial;

/// Its first thread gets the sum.
template <class E>
__device__ E sum_over_warp(E value) {
  if constexpr (is_complex<E>) {
    return E{sum_over_warp(value.re), sum_over_warp(value.im)};
  } else {
#pragma unroll
    for (int apart = warp_size / 2; apart > 0; apart /= 2) value += __shfl_down_sync(~0U, value, apart);
    return value;
  }
}

/// What one thread loads at once.
template <class E, int count>
struct alignas(count * sizeof(E)) Bundle {
  std::array<E, count> elements;
};

/// One thread's share of a row times x.
template <int count, class E>
__device__ E dense_share(const E* row, const E* x, int columns, int lane) {
  const auto* const values = reinterpret_cast<const Bundle<E, count>*>(row);
  const auto* const factors = reinterpret_cast<const Bundle<E, count>*>(x);
  E sum{};
#pragma unroll 8
  for (int at = lane; at < columns / count; at += warp_size) {
    const Bundle<E, count> value = values[at];
    const Bundle<E, count> factor = factors[at];
#pragma unroll
    for (int i = 0; i < count; ++i) sum += value.elements[i] * factor.elements[i];
  }
  return sum;
}

template <class E>
struct DenseRows {
  static constexpr int bundled = 16 / sizeof(E);
  linalg::DensePass<E> job;
  bool is_aligned;

  __device__ void operator()(Partial<E>& sums, Index thread, int /*active*/) const {
    if (is_skipped(job.pass)) return;
    const Index row = thread / warp_size;
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const E* const values = job.values + (row * job.columns);
    const auto columns = static_cast<int>(job.columns);
    const E product = sum_over_warp(is_aligned ? dense_share<bundled>(values, job.pass.in, columns, lane)
                                               : dense_share<1>(values, job.pass.in, columns, lane));
    if (lane == 0) job.pass.out[row] = use_product(job.pass, sums, row, product, 1);
  }
};

template <class E>
struct PieceProducts {
  linalg::SlicedPass<E> job;

  __device__ void operator()(Index thread) const {
    if (is_skipped(job.pass)) return;
    const Index piece = thread / warp_size;
    const Index lane = thread % warp_size;
    const Index end = job.matrix.first_entries[piece + 1];
    E sum{};
#pragma unroll 4
    for (Index entry = job.matrix.first_entries[piece] + lane; entry < end; entry += warp_size)
      sum += job.matrix.piece_values[entry] * job.pass.in[job.matrix.piece_columns[entry]];
    sum = sum_over_warp(sum);
    if (lane == 0) job.piece_products[piece] = sum;
  }
};

template <class E>
struct SlicedRows {
  linalg::SlicedPass<E> job;

  __device__ void operator()(Partial<E>& sums, Index row, int /*active*/) const {
    const linalg::Slice slice = job.matrix.slices[row / slice_rows];
    if (is_skipped(job.pass)) return;
    const int lane = static_cast<int>(threadIdx.x % slice_rows);
    const E* const x = job.pass.in;
    E product;
    if (slice.kind == SliceKind::stencil) {
      product = banded_products<true>(job.matrix, slice, lane, x + (row - lane))[0];
    } else if (slice.kind == SliceKind::banded) {
      product = banded_products<false>(job.matrix, slice, lane, x + (row - lane))[0];
    } else {
      const auto slot = reinterpret_cast<const linalg::Slot*>(job.matrix.indices + slice.first_index)[lane];
      const Index window_row = row - (row % linalg::window_rows);
      product = slice.is_near ? scattered_products<std::int16_t>(job.matrix, slice, lane, x + window_row)[0]
                              : scattered_products<std::int32_t>(job.matrix, slice, lane, x)[0];
      row = window_row + slot.row;
      if (row >= job.pass.rows) return;
      if (!slot.holds_entries) product = sum_pieces(job, row);
    }
    job.pass.out[row] = use_product(job.pass, sums, row, product, 1);
  }
};

template <class E>
struct OperatorRows {
  linalg::OperatorPass<E> job;

  __device__ void operator()(Partial<E>& sums, Index row, int /*active*/) const {
    if (is_skipped(job.pass)) return;
    const E result = use_product(job.pass, sums, row, job.products[row], 1);
    if (job.pass.work == linalg::PassWork::sweep) job.pass.out[row] = result;
  }
};

template <class E>
struct Finish {
  Pass<E> pass;
  __device__ void operator()(const PassSums<E>& total) const { finish_pass(pass, total); }
};

template <class E, class Rows>
void run_pass(const Context& context, const Pass<E>& pass, Index threads, const Rows& rows) {
  reduce_promptly<Scalar<E>, PassSums<E>>(context, threads, pass.scratch, rows, Finish<E>{pass});
}

template <class E>
void execute(const Context& context, const linalg::DensePass<E>& job) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(job.values) | reinterpret_cast<std::uintptr_t>(job.pass.in);
  const bool is_aligned = addresses % 16 == 0 && job.columns % DenseRows<E>::bundled == 0;
  run_pass(context, job.pass, job.pass.rows * warp_size, DenseRows<E>{job, is_aligned});
}

template <class E>
void execute(const Context& context, const linalg::SlicedPass<E>& job) {
  for_each(context, job.matrix.pieces * warp_size, PieceProducts<E>{job});
  run_pass(context, job.pass, round_up<Index>(job.pass.rows, slice_rows), SlicedRows<E>{job});
}

template <class E>
void execute(const Context& context, const linalg::OperatorPass<E>& job) {
  run_pass(context, job.pass, job.pass.rows, OperatorRows<E>{job});
}

}  // namespace
}  // namespace cuda

LANEWISE_EXPORT_FOR_ELEMENTS(linalg::DensePass)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::SlicedPass)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::OperatorPass)

}  // namespace lanewise

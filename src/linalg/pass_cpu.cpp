// A pass takes a tile of rows at a time: first their products, and then the vector work while those are in
// cache.
#include <bit>

#include "lanes/registers_cpu.hpp"
#include "linalg/loops.hpp"
#include "linalg/pass_rows.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using linalg::Pass;
using linalg::slice_rows;
using linalg::SliceKind;

/// Writes the products of rows [first, end), and returns the vector that holds them.
template <class E>
using TileProducts = std::function<const E*(Index first, Index end)>;

template <class E>
PassSums<E> use_products(const Pass<E> pass, const E* products, Index first, Index end) {
  typename PassSums<E>::Partial sums{};
  const bool writes = pass.work == linalg::PassWork::sweep;
  step_lanes<Scalar<E>>(first, end, [&](Index row, int active) __attribute__((always_inline)) {
    const Lanes<E> result = use_product(pass, sums, row, load(products + row, active), active);
    if (writes) store(pass.out + row, result, active);
  });
  PassSums<E> total;
  total += sums;
  return total;
}

/// Over rows [first, end), on this thread.
template <class E>
PassSums<E> run_tiles(const Pass<E>& pass, Index first, Index end, Index tile_rows,
                      const TileProducts<E>& multiply) {
  PassSums<E> total;
  for (Index row = first; row < end; row += tile_rows) {
    const Index end_row = std::min(end, row + tile_rows);
    const E* const products = multiply(row, end_row);
    if (pass.work != linalg::PassWork::product) total += use_products(pass, products, row, end_row);
  }
  return total;
}

/// Calls `body(thread, threads)` on each thread.
void share_out(const Context& context, Index steps, const std::function<void(Index, Index)>& body) {
  in_parallel(context, steps, [&] { body(omp_get_thread_num(), omp_get_num_threads()); });
}

template <class E>
PassSums<E>* totals_of(const Pass<E>& pass) {
  return reinterpret_cast<PassSums<E>*>(pass.scratch->totals.data());
}

template <class E>
void finish_from_totals(const Pass<E>& pass, Index count) {
  PassSums<E> total;
  for (Index i = 0; i < count; ++i) total += totals_of(pass)[i];
  finish_pass(pass, total);
}

/// Its totals depend on neither the threads nor the direction.
template <class E>
void run_pass(const Context& context, const Pass<E>& pass, Index tile_rows, Index steps,
              const TileProducts<E>& multiply) {
  const Index piece = round_up(ceil_div<Index>(pass.rows, ReductionScratch::max_pieces), tile_rows);
  const Index pieces = is_skipped(pass) ? 0 : ceil_div(pass.rows, piece);
  share_out(context, steps, [&](Index thread, Index threads) {
    const Index first = pieces * thread / threads;
    const Index end = pieces * (thread + 1) / threads;
    for (Index step = first; step < end; ++step) {
      const Index p = pass.backwards ? first + end - 1 - step : step;
      totals_of(pass)[p] =
          run_tiles(pass, p * piece, std::min(pass.rows, (p + 1) * piece), tile_rows, multiply);
    }
  });
  finish_from_totals(pass, pieces);
}

/// The sum of each vector's lanes, by adding neighbours across all the vectors at once.
template <int live, int lanes_each, class Real, std::size_t count>
LANEWISE_INLINE void fold(std::array<Lane<Real>, count>& vectors) {
  if constexpr (lanes_each > 1) {
    LANEWISE_UNROLL
    for (int i = 0; i < live; i += 2) {
      Lane<Real> even = vectors[i];
      Lane<Real> odd = vectors[std::min(i + 1, live - 1)];
      unzip(even, odd);
      vectors[i / 2] = even + odd;
    }
    fold<(live + 1) / 2, lanes_each / 2>(vectors);
  }
}

template <class E, std::size_t count>
LANEWISE_INLINE std::array<E, count> sum_each(const std::array<Lanes<E>, count>& sums) {
  using Real = Scalar<E>;
  constexpr int numbers = count * sizeof(E) / sizeof(Real);
  auto vectors = std::bit_cast<std::array<Lane<Real>, numbers>>(sums);
  fold<numbers, lane_count<Real>>(vectors);
  std::array<E, count> totals;
  std::memcpy(totals.data(), vectors.data(), sizeof(totals));
  return totals;
}

struct Range {
  Index first = 0;
  Index end = 0;
};

/// Multiplies by `pass.in` over the columns of both ranges, and adds `carried` if `adds`. Over `shared` it
/// also multiplies by `pass.out`, for the next `carried`. Rows share each load of x, and each is a stream for
/// the prefetcher.
template <class E>
void multiply_dense(const linalg::DensePass<E>& job, Range tile, Range alone, Range shared, bool adds) {
  constexpr int together = (lane_count<float> == 16 ? 8 : 4) / (is_complex<E> ? 2 : 1);
  const Pass<E>& pass = job.pass;
  for (Index row = tile.first; row < tile.end; row += together) {
    std::array<const E*, together> rows;
    for (int i = 0; i < together; ++i) rows[i] = job.values + (std::min(row + i, tile.end - 1) * job.columns);
    std::array<Lanes<E>, together> now{};
    std::array<Lanes<E>, together> next{};
    step_lanes<Scalar<E>>(alone.first, alone.end,
                          [&](Index column, int active) __attribute__((always_inline)) {
                            const Lanes<E> x = load(pass.in + column, active);
                            LANEWISE_UNROLL
                            for (int i = 0; i < together; ++i) now[i] += load(rows[i] + column, active) * x;
                          });
    step_lanes<Scalar<E>>(shared.first, shared.end,
                          [&](Index column, int active) __attribute__((always_inline)) {
                            const Lanes<E> x = load(pass.in + column, active);
                            const Lanes<E> next_x = load(pass.out + column, active);
                            LANEWISE_UNROLL
                            for (int i = 0; i < together; ++i) {
                              const Lanes<E> entries = in_register(load(rows[i] + column, active));
                              now[i] += entries * x;
                              next[i] += entries * next_x;
                            }
                          });
    std::array<E, together> products = sum_each<E>(now);
    const auto keep = [&](Index count) __attribute__((always_inline)) {
      for (Index i = 0; adds && i < count; ++i) products[i] += pass.carried[row + i];
      std::copy_n(products.begin(), count, pass.out + row);
      if (pass.carried != nullptr) std::copy_n(sum_each<E>(next).begin(), count, pass.carried + row);
    };
    if (row + together <= tile.end) {
      keep(together);
    } else {
      keep(tile.end - row);
    }
  }
}

/// A Jacobi sweep that reads half of the matrix. Rows are taken in stages, downwards and upwards in turn. The
/// next x is already known in the columns of earlier stages, so one reading of those serves this sweep and
/// the next, which then needs only the other columns.
template <class E>
void sweep_dense(const Context& context, const linalg::DensePass<E>& job) {
  const Pass<E>& pass = job.pass;
  const Index n = pass.rows;
  const Index steps = n * n / 32;
  // Threads meet after each stage, so each needs enough rows in it.
  const Index team = threads_for(context, steps) > 1 ? context.threads() : 1;
  const auto stage_rows = round_up<Index>(std::max(n / 32, team == 1 ? 16 : 64 * team), 16);
  const Index stages = ceil_div(n, stage_rows);
  std::fill_n(totals_of(pass), team, PassSums<E>{});
  share_out(context, steps, [&](Index thread, Index threads) {
    PassSums<E> total;
    for (Index stage = 0; stage < stages; ++stage) {
      const Index first = (pass.backwards ? stages - 1 - stage : stage) * stage_rows;
      const Index end = std::min(n, first + stage_rows);
      const auto share = round_up<Index>(ceil_div(end - first, threads), 8);
      const Range mine{std::min(end, first + (thread * share)),
                       std::min(end, first + ((thread + 1) * share))};
      multiply_dense(job, mine, {first, pass.is_first ? n : end},
                     pass.backwards ? Range{end, n} : Range{0, first}, !pass.is_first);
      total += use_products(pass, pass.out, mine.first, mine.end);
      if (threads > 1) {
#pragma omp barrier
      }
    }
    totals_of(pass)[thread] = total;
  });
  finish_from_totals(pass, team);
}

template <class E>
E multiply_piece(const linalg::Slices<E>& matrix, Index piece, const E* x) {
  constexpr int lanes = lane_count<Scalar<E>>;
  Index entry = matrix.first_entries[piece];
  const Index end = matrix.first_entries[piece + 1];
  Lanes<E> sums{};
  for (; entry + lanes <= end; entry += lanes) {
    fetch_ahead(matrix.piece_values + entry);
    fetch_ahead(matrix.piece_columns + entry);
    sums += load(matrix.piece_values + entry) * gather(x, matrix.piece_columns + entry);
  }
  E sum = sum_elements<E>(sums);
  for (; entry < end; ++entry) sum += matrix.piece_values[entry] * x[matrix.piece_columns[entry]];
  return sum;
}

template <class E>
void multiply_window(const linalg::SlicedPass<E>& job, Index first, Index end) {
  const linalg::Slices<E> matrix = job.matrix;
  const E* const x = job.pass.in;
  E* const out = job.pass.out;
  const auto fill = [](E* to, const auto& products_from) __attribute__((always_inline)) {
    constexpr int lanes = lane_count<Scalar<E>>;
#pragma GCC unroll 1
    for (int lane = 0; lane < slice_rows; lane += held_vectors<E> * lanes) {
      const SliceProducts<E> products = products_from(lane);
      LANEWISE_UNROLL
      for (Index i = 0; i < held_vectors<E>; ++i) store(to + lane + (i * lanes), products[i]);
    }
  };
  for (Index row = first; row < end; row += slice_rows) {
    const linalg::Slice slice = matrix.slices[row / slice_rows];
    if (slice.kind == SliceKind::stencil) {
      fill(out + row, [&](int lane) { return banded_products<true>(matrix, slice, lane, x + row); });
    } else if (slice.kind == SliceKind::banded) {
      fill(out + row, [&](int lane) { return banded_products<false>(matrix, slice, lane, x + row); });
    } else {
      std::array<E, slice_rows> products;
      if (slice.is_near) {
        fill(products.data(),
             [&](int lane) { return scattered_products<std::int16_t>(matrix, slice, lane, x + first); });
      } else {
        fill(products.data(),
             [&](int lane) { return scattered_products<std::int32_t>(matrix, slice, lane, x); });
      }
      // Gathers leave memory time to bring what the tile needs next.
      for (Index i = row; i < row + slice_rows; i += 64 / sizeof(E)) {
        fetch_ahead(out, i + (job.pass.backwards ? -linalg::window_rows : linalg::window_rows));
        if (job.pass.work != linalg::PassWork::sweep) continue;
        fetch_ahead(job.pass.b, i);
        fetch_ahead(job.pass.weights, i);
      }
      const auto* const slots = reinterpret_cast<const linalg::Slot*>(matrix.indices + slice.first_index);
      for (int lane = 0; lane < slice_rows; ++lane) {
        const Index owner = first + slots[lane].row;
        if (slots[lane].holds_entries) [[likely]] {
          out[owner] = products[lane];
        } else if (owner < end) {
          out[owner] = sum_pieces(job, owner);
        }
      }
    }
  }
}

template <class E>
void execute(const Context& context, const linalg::DensePass<E>& job) {
  if (job.pass.work == linalg::PassWork::sweep) {
    sweep_dense(context, job);
    return;
  }
  constexpr Index tile_rows = 32;
  run_pass<E>(context, job.pass, tile_rows, job.pass.rows * job.columns / 8, [&](Index first, Index end) {
    multiply_dense(job, {first, end}, {0, job.columns}, {}, false);
    return job.pass.out;
  });
}

template <class E>
void execute(const Context& context, const linalg::SlicedPass<E>& job) {
  if (const Index pieces = job.matrix.pieces; pieces > 0) {
    for_each_task(context, pieces, job.matrix.first_entries[pieces] / 2, [&](Index piece) {
      job.piece_products[piece] = multiply_piece(job.matrix, piece, job.pass.in);
    });
  }
  run_pass<E>(context, job.pass, linalg::window_rows, job.entries / 4, [&](Index first, Index end) {
    multiply_window(job, first, end);
    return job.pass.out;
  });
}

template <class E>
void execute(const Context& context, const linalg::OperatorPass<E>& job) {
  run_pass<E>(context, job.pass, linalg::window_rows, job.pass.rows / 4,
              [&](Index /*first*/, Index /*end*/) { return job.products; });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_FOR_ELEMENTS(linalg::DensePass)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::SlicedPass)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::OperatorPass)

}  // namespace lanewise

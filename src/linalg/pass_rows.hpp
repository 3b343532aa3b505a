// The arithmetic of a pass: products of slices, and what becomes of each row's product.
#pragma once

#include <array>
#include <utility>

#include "lanes/totals.hpp"
#include "linalg/elements.hpp"
#include "linalg/pass.hpp"

namespace lanewise::LANEWISE_TARGET {

#ifdef __CUDACC__

/// The vectors of a slice that one thread holds, and the entries of each that it has in flight.
template <class E>
inline constexpr int held_vectors = 1;
inline constexpr int entries_in_flight = 4;

template <class E, class Column>
LANEWISE_INLINE E gather(const E* from, const Column* indices) {
  return from[*indices];
}

template <class Real>
LANEWISE_INLINE bool mask_from_bits(std::uint32_t bits) {
  return (bits & 1U) != 0;
}

#else

template <class E>
inline constexpr int held_vectors =
    std::min<int>(is_complex<E> ? 1 : 4, linalg::slice_rows / lane_count<Scalar<E>>);
inline constexpr int entries_in_flight = 1;

/// Loads one by one, which is as quick as a gather instruction at its best, and much quicker at its worst.
template <class E, class Column>
LANEWISE_INLINE Lanes<E> gather(const E* from, const Column* indices) {
  return [&]<int... i>(std::integer_sequence<int, i...>) __attribute__((always_inline)) {
    Lanes<E> lanes;
    if constexpr (is_complex<E>) {
      using Raw = decltype(lanes.re.raw.raw);
      lanes.re.raw.raw = Raw{from[indices[i]].re...};
      lanes.im.raw.raw = Raw{from[indices[i]].im...};
    } else {
      lanes.raw.raw = decltype(lanes.raw.raw){from[indices[i]]...};
    }
    return lanes;
  }(std::make_integer_sequence<int, lane_count<Scalar<E>>>{});
}

template <class Real>
LANEWISE_INLINE Mask<Real> mask_from_bits(std::uint64_t bits) {
  return hn::LoadMaskBits(Tag<Real>{}, reinterpret_cast<const std::uint8_t*>(&bits));
}

#endif

template <class E>
using PassSums = Sums<Scalar<E>, 3>;
template <class E>
using SliceProducts = std::array<Lanes<E>, held_vectors<E>>;

/// Adds up `term(k, lane, exists)` over a slice's width, for the rows from `first_lane` on. Past the width it
/// is asked for the last term again, so that loads need wait for no branch.
template <class E, class Term>
LANEWISE_INLINE SliceProducts<E> sum_terms(int width, int first_lane, const Term& term) {
  SliceProducts<E> sums{};
  for (int first = 0; first < width; first += entries_in_flight) {
    LANEWISE_UNROLL
    for (int ahead = 0; ahead < entries_in_flight; ++ahead) {
      const bool exists = ahead == 0 || first + ahead < width;
      LANEWISE_UNROLL
      for (int vector = 0; vector < held_vectors<E>; ++vector) {
        sums[vector] +=
            term(exists ? first + ahead : width - 1, first_lane + (vector * lane_count<Scalar<E>>), exists);
      }
    }
  }
  return sums;
}

template <class Column, class E>
LANEWISE_INLINE SliceProducts<E> scattered_products(const linalg::Slices<E>& matrix,
                                                    const linalg::Slice& slice, int first_lane, const E* x) {
  const E* const values = matrix.values + slice.first_value;
  const auto* const columns =
      reinterpret_cast<const Column*>(matrix.indices + slice.first_index + linalg::slice_rows);
  return sum_terms<E>(slice.width, first_lane, [&](int k, int lane, bool exists) {
    const int at = (k * linalg::slice_rows) + lane;
    fetch_ahead(values + at);
    if ((lane - first_lane) * sizeof(Column) % 64 == 0) fetch_ahead(columns + at);
    const Lanes<E> value = load(values + at);
    return (exists ? value : Lanes<E>{}) * gather(x, columns + at);
  });
}

/// `x` points at the element that faces the slice's first row.
template <bool is_stencil, class E>
LANEWISE_INLINE SliceProducts<E> banded_products(const linalg::Slices<E>& matrix, const linalg::Slice& slice,
                                                 int first_lane, const E* x) {
  const E* const values = matrix.values + slice.first_value;
  const auto* const diagonals = reinterpret_cast<const linalg::Diagonal*>(matrix.indices + slice.first_index);
  return sum_terms<E>(slice.width, first_lane, [&](int k, int lane, bool exists) {
    const linalg::Diagonal diagonal = diagonals[k];
    const auto present =
        mask_from_bits<Scalar<E>>((exists ? diagonal.rows : 0U) >> static_cast<unsigned>(lane));
    const int at = (k * linalg::slice_rows) + lane;
    if (!is_stencil) fetch_ahead(values + at);
    const Lanes<E> value = is_stencil ? broadcast(values[k]) : load(values + at);
    return value * choose(present, load(x + diagonal.offset + lane), Lanes<E>{});
  });
}

/// Of a row that has no entries in its slice.
template <class E>
LANEWISE_INLINE E sum_pieces(const linalg::SlicedPass<E>& job, Index row) {
  E sum{};
  if (job.matrix.pieces == 0) return sum;
  const Index end = job.matrix.first_pieces[row + 1];
  for (Index piece = job.matrix.first_pieces[row]; piece < end; ++piece) sum += job.piece_products[piece];
  return sum;
}

template <class E>
LANEWISE_INLINE bool is_skipped(const linalg::Pass<E>& pass) {
  return pass.skip != nullptr && *pass.skip != 0;
}

/// Returns what belongs in `pass.out`.
template <class E>
LANEWISE_INLINE Lanes<E> use_product(const linalg::Pass<E>& pass, typename PassSums<E>::Partial& sums,
                                     Index row, const Lanes<E>& product, int active) {
  if (pass.work == linalg::PassWork::product) return product;
  const Lanes<E> in = load(pass.in + row, active);
  if (pass.work == linalg::PassWork::sweep)
    return relax(sums, in, product, load(pass.b + row, active), load(pass.weights + row, active));
  sums[0] += real_dot(in, product);
  return product;
}

template <class E>
LANEWISE_HD void finish_pass(const linalg::Pass<E>& pass, const PassSums<E>& total) {
  if (pass.work == linalg::PassWork::curvature) pass.cg->choose_step(total.values[0]);
  if (pass.work != linalg::PassWork::sweep || is_skipped(pass)) return;
  linalg::JacobiState state = *pass.jacobi;
  const int done = state.outcome.iterations;
  state.judge<Scalar<E>>(total.values[0], total.values[1], total.values[2]);
  *pass.jacobi = state;
  if (done > 0) pass.residuals[done - 1] = state.outcome.residual;
  pass.progress->stopped = state.stopped != 0;
  pass.progress->iterations = state.outcome.iterations;
}

}  // namespace lanewise::LANEWISE_TARGET

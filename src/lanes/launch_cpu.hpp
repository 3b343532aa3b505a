#pragma once

#include <omp.h>

#include <algorithm>

#include "core/team.hpp"
#include "lanes/lane.hpp"
#include "lanes/reduction.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Waking a thread costs about as much as this many simple steps.
inline constexpr Index steps_per_thread = 8192;

inline int threads_for(const Context& context, Index steps) {
  return static_cast<int>(std::clamp<Index>(steps / steps_per_thread, 1, context.threads()));
}

template <class Body>
[[gnu::noinline]] void run_outlined(const Body& body) {
  body();
}

/// Runs `body` on every thread, or on this one if `steps` are few.
template <class Body>
void in_parallel(const Context& context, Index steps, const Body& body) {
  in_team(context, threads_for(context, steps) == 1, [&] { run_outlined(body); });
}

/// Shares out pieces of rows, so that one long row and many short ones both spread over the threads.
template <class Body>
void for_each_piece(const Context& context, Index rows, Index length, const Body& body) {
  constexpr Index piece = 4096;
  const Index pieces = ceil_div(length, piece);
  in_parallel(context, rows * length, [&] {
    const Body local = body;  // its captures then stay in registers
#pragma omp for collapse(2) schedule(static) nowait
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < pieces; ++i) local(row, i * piece, std::min(length, (i + 1) * piece));
    }
  });
}

template <class Body>
void for_each(const Context& context, Index count, const Body& body) {
  for_each_piece(context, 1, count, [body](Index /*row*/, Index first, Index end) {
    for (Index i = first; i < end; ++i) body(i);
  });
}

template <class Body>
void for_each_cell(const Context& context, const Extent& extent, const Body& body) {
  for_each_piece(context, extent[0] * extent[1], extent[2],
                 [body, extent](Index row, Index first, Index end) {
                   const Index i0 = row / extent[1];
                   const Index i1 = row % extent[1];
                   for (Index i2 = first; i2 < end; ++i2) body(i0, i1, i2);
                 });
}

template <class T, class Body>
LANEWISE_INLINE void step_lanes(Index first, Index end, const Body& body) {
  for (; first + lane_count<T> <= end; first += lane_count<T>) body(first, lane_count<T>);
  if (first < end) body(first, static_cast<int>(end - first));
}

template <class T, class Body>
void for_each_lane(const Context& context, Index rows, Index length, const Body& body) {
  for_each_piece(context, rows, length, [body](Index row, Index first, Index end) {
    step_lanes<T>(first, end, [&](Index i, int active) { body(row, i, active); });
  });
}

template <class T, class Element, class Body>
void for_each_lane_with_scratch(const Context& context, Index rows, Index length, int size,
                                const Body& body) {
  const Buffer<Element> scratch(context, Index{size} * context.threads());
  in_parallel(context, rows * length * size, [&] {
    const Body local = body;
    const Strided<Element> mine{scratch.data() + (Index{size} * omp_get_thread_num()), 1};
#pragma omp for schedule(dynamic) nowait
    for (Index row = 0; row < rows; ++row) {
      step_lanes<T>(0, length, [&](Index i, int active) { local(row, i, active, mine); });
    }
  });
}

template <class T, class Total, class Body, class Finish>
void reduce_lanes(const Context& context, Index count, ReductionScratch* scratch, const Body& body,
                  const Finish& finish) {
  static_assert(sizeof(Total) <= ReductionScratch::max_total_bytes);
  // A partial total takes few enough terms to stay accurate in single precision.
  constexpr Index run = 2048;
  const Index piece = round_up(ceil_div<Index>(std::max<Index>(count, 1), ReductionScratch::max_pieces), run);
  const Index pieces = ceil_div(count, piece);
  auto* totals = reinterpret_cast<Total*>(scratch->totals.data());
  in_parallel(context, count / 4, [&] {
    const Body local = body;
#pragma omp for schedule(static) nowait
    for (Index p = 0; p < pieces; ++p) {
      Total total{};
      for (Index first = p * piece; first < std::min(count, (p + 1) * piece); first += run) {
        typename Total::Partial partial{};
        step_lanes<T>(first, std::min(count, first + run),
                      [&](Index i, int active) { local(partial, i, active); });
        total += partial;
      }
      totals[p] = total;
    }
  });
  Total total{};
  for (Index p = 0; p < pieces; ++p) total += totals[p];
  finish(total);
}

}  // namespace lanewise::LANEWISE_TARGET

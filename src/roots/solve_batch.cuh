// The body of a kernel in which each thread takes problems in turn. NVRTC compiles this too.
#pragma once

#include "roots/chandrupatla.hpp"

namespace lanewise::cuda {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ __forceinline__ void add_from_warp(unsigned long long* total, unsigned long long value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(whole_warp, value, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

/// `f(x, values)` takes `count` parameters. It is called in one place, so that it is compiled once.
template <class T, int count, class F>
__device__ __forceinline__ void solve_batch(const roots::Batch<T>& batch, const F& f) {
  const bool solves = batch.results.status != nullptr;
  roots::Tally tally{};
  for (Index first = batch.first + (Index{blockIdx.x} * blockDim.x); first < batch.end;
       first += Index{gridDim.x} * blockDim.x) {
    const Index problem = first + threadIdx.x;
    const bool exists = problem < batch.end;
    T operands[2 + count];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array
#pragma unroll
    for (int i = 0; i < 2 + count; ++i) {
      const roots::Source<T>& source = batch.sources[i];
      operands[i] = exists && source.data != nullptr ? *source.address(batch.axes, problem) : source.number;
    }

    Search<T> search{};
    search.next = operands[0];
    search.x2 = operands[1];
    int evaluations = 0;
    int passes = 0;
    for (bool running = exists; __any_sync(whole_warp, running);) {
      ++passes;
      if (!running) continue;
      running = search.advance(f(search.next, operands + 2), passes, batch.limits) && solves;
      evaluations = passes;
    }
    tally.busy_lanes += evaluations;
    tally.all_lanes += passes;

    if (exists && solves) {
      const auto outcome = search.outcome(batch.limits);
      const auto status = static_cast<RootStatus>(static_cast<int>(outcome.status));
      batch.results.x[problem] = outcome.x;
      batch.results.status[problem] = status;
      batch.results.evaluations[problem] = evaluations;
      tally.converged += status == RootStatus::converged ? 1 : 0;
    } else if (exists) {
      batch.results.x[problem] = search.f1;
    }
  }
  if (!solves) return;
  add_from_warp(&batch.tally->converged, tally.converged);
  add_from_warp(&batch.tally->busy_lanes, tally.busy_lanes);
  add_from_warp(&batch.tally->all_lanes, tally.all_lanes);
}

}  // namespace lanewise::cuda

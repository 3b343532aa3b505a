// What the two GPU kernels share. Each block is one warp, which takes tickets until none is left.
#pragma once

#include "lanes/launch.hpp"
#include "wavefront/sweep.hpp"

namespace lanewise::cuda {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

/// The tasks of one launch.
struct Tickets {
  unsigned long long* taken;
  Index first;
  Index end;

  /// They are handed out in order, and whoever holds an earlier one is running.
  __device__ Index take() const {
    unsigned long long ticket = 0;
    if (threadIdx.x == 0) ticket = atomicAdd(taken, 1);
    return first + static_cast<Index>(__shfl_sync(whole_warp, ticket, 0));
  }
};

template <auto kernel>
int resident_warps(const Context& context) {
  int each = 0;
  int multiprocessors = 0;
  gpu::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, warp_size, 0));
  gpu::check(
      cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, context.device().index));
  return each * multiprocessors;
}

/// Runs `tasks` in launches of a fraction of a second, between which the call can be cancelled.
template <auto kernel, class Job>
void run_tasks(const Context& context, const Job& job, Index tasks, int warps, double cells) {
  constexpr double cells_per_launch = 4e11;
  const auto share =
      static_cast<Index>(static_cast<double>(tasks) * std::min(1.0, cells_per_launch / (cells + 1)));
  const Index per_launch = std::max<Index>(share, warps);
  const auto taken = Buffer<unsigned long long>::zeros(context, ceil_div(tasks, per_launch));
  for (Index first = 0; first < tasks; first += per_launch) {
    if (first > 0) context.synchronize();
    context.report("sweeping", first, tasks);
    const Tickets tickets{taken.data() + (first / per_launch), first, std::min(tasks, first + per_launch)};
    launch<kernel>(context, {.blocks = static_cast<unsigned>(warps), .threads = warp_size}, job, tickets);
  }
}

/// Columns with no channels beyond those in registers, and none of whose cells is masked, run with no branch.
template <class Rule>
__device__ __forceinline__ bool is_plain(const Rule& rule, const wavefront::Band& band, int least, int most) {
  return (Rule::substitutes || rule.channels <= Rule::gpu_held_channels) &&
         (!Rule::masks_band || band.holds(least, most));
}

/// A thread's rows of x, whose channels are compared with y's.
template <class Rule, int rows>
class ComparedRows {
 public:
  using T = typename Rule::Value;

  /// `packed` is this thread's lane of [row][channel][lane].
  __device__ ComparedRows(const Rule& rule, const T* packed) : packed_(packed) {
    LANEWISE_UNROLL
    for (int i = 0; i < rows * held; ++i) held_[i / held][i % held] = at(rule, i / held, i % held);
  }

  /// `first` is the step's first element, loaded early. The others lie `stride` apart.
  template <bool is_plain>
  __device__ auto costs(const Rule& rule, T first, const typename Rule::Element* step, int stride) const {
    return wavefront::compare_all<rows, held, !is_plain>(
        rule, [&](int row, int c) { return held_[row][c]; }, [&](int row, int c) { return at(rule, row, c); },
        [&](int /*row*/, int c) -> T {
          return Rule::reads_letters || c == 0 ? first : step[Index{c} * stride];
        });
  }

 private:
  static constexpr int held = Rule::gpu_held_channels;

  __device__ T at(const Rule& rule, int row, int channel) const {
    return packed_[((row * rule.channels) + channel) * warp_size];
  }

  const T* packed_;
  std::array<std::array<T, held>, rows> held_;
};

/// `diagonal` is j − i of the first cost.
template <class Rule, class Costs>
__device__ __forceinline__ void mask_band(Costs& costs, const wavefront::Band& band, int diagonal) {
  if constexpr (Rule::masks_band) {
    constexpr int rows = std::tuple_size_v<Costs>;
    if (band.holds(diagonal - rows + 1, diagonal)) return;
    LANEWISE_UNROLL
    for (int row = 0; row < rows; ++row) {
      if (!band.holds(diagonal - row, diagonal - row)) costs[row] = Rule::outside;
    }
  }
}

}  // namespace lanewise::cuda

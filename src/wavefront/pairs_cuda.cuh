// A pair in each thread, or two where scores have 16 bits. The table is swept in strips of rows, which stay
// in registers.
#pragma once

#include "lanes/prefetch.cuh"
#include "lanewise/warp.hpp"
#include "wavefront/halves_cuda.cuh"
#include "wavefront/strips_cuda.cuh"

namespace lanewise::cuda {

/// Sequences in groups of a warp, interleaved so that its loads coalesce.
template <class T>
struct Panel {
  const wavefront::Member* members;
  const Index* starts;
  T* data;
  /// Elements in each step or row.
  int width;

  __device__ T* lane_of(Index member) const {
    return data + (starts[member / warp_size] * width * warp_size) + (member % warp_size);
  }
  __device__ int steps_of(Index member) const {
    return static_cast<int>(starts[(member / warp_size) + 1] - starts[member / warp_size]);
  }
};

template <class T>
class PanelMemory {
 public:
  template <class Size>
  PanelMemory(const Context& context, const std::vector<wavefront::Member>& members, int width,
              const Size& size)
      : width_(width), members_(context, members) {
    const std::vector<Index> starts = wavefront::group_starts(members, warp_size, size);
    starts_ = {context, starts};
    data_ = {context, (starts.back() + 1) * width * warp_size};  // a step more, which is read ahead
  }

  [[nodiscard]] Panel<T> panel() const {
    return Panel<T>{members_.data(), starts_.data(), data_.data(), width_};
  }

 private:
  int width_;
  Buffer<wavefront::Member> members_;
  Buffer<Index> starts_;
  Buffer<T> data_;
};

template <class Rule>
struct PairJob {
  using T = typename Rule::Value;
  using V = std::conditional_t<Rule::substitutes, Halves, T>;
  static constexpr int pairs_per_thread = Rule::substitutes ? 2 : 1;

  Rule rule;
  const typename Rule::Element* x_data;
  const typename Rule::Element* y_data;
  Panel<T> rows;
  Panel<typename Rule::Element> columns;
  Index row_count;
  Index groups;
  bool in_grid;
  wavefront::Board<typename Rule::Score> board;
  /// The row above each warp's strip: [warp][column][value][lane].
  V* lines;
  int longest_y;

  /// Fills the panels.
  __device__ void operator()(Index i) const {
    if (i < groups * warp_size) {
      wavefront::pack_columns(y_data, columns.members[i], columns.width, columns.steps_of(i),
                              columns.lane_of(i), warp_size);
    } else if (i -= groups* warp_size; !Rule::substitutes) {
      wavefront::pack_rows(rule, x_data, rows.members[i], 0, rows.steps_of(i), rows.lane_of(i), warp_size);
    }
  }
};

/// The scores of a strip of two xs against every letter, which all the warp shares.
template <class Rule, int rows>
class SharedProfile {
 public:
  __device__ SharedProfile(const PairJob<Rule>& job, const std::array<wavefront::Member, 2>& xs,
                           int first_row) {
    __shared__ std::array<Halves, std::size_t{rows} * letters> memory;
    scores_ = memory.data();
    const int lane = static_cast<int>(threadIdx.x);
    const int low = Rule::letter_at(job.x_data + xs[0].first_step, xs[0].length, first_row + lane);
    const int high = Rule::letter_at(job.x_data + xs[1].first_step, xs[1].length, first_row + lane);
    const auto score = [&](int letter_of_lane, int row) {
      return job.rule.table[(__shfl_sync(whole_warp, letter_of_lane, row) * letters) + lane];
    };
    __syncwarp();
#pragma unroll 8
    for (int row = 0; row < rows; ++row)
      scores_[place(row, lane)] = Halves(score(low, row), score(high, row));
    __syncwarp();
  }

  template <bool is_plain>
  __device__ auto costs(const Rule& /*rule*/, int letter, const void* /*step*/, int /*stride*/) const {
    std::array<Halves, rows> costs;
    LANEWISE_UNROLL
    for (int row = 0; row < rows; ++row) costs[row] = scores_[place(row, letter)];
    return costs;
  }

  LANEWISE_INLINE static constexpr int place(int row, int letter) { return (row * letters) + letter; }

 private:
  static constexpr int letters = warp_size;
  static_assert(rows <= warp_size);
  Halves* scores_;
};

template <class Rule>
__device__ __forceinline__ auto strip_of(const PairJob<Rule>& job, Index x, const auto& xs, int first_row) {
  constexpr int rows = Rule::gpu_pair_rows;
  if constexpr (Rule::substitutes) {
    // Each letter has a bank to itself, whichever lanes ask for it.
    using Profile = SharedProfile<Rule, rows>;
    static_assert(warp::bank_conflicts({}, [](int lane) { return Profile::place(rows - 1, lane); }).none());
    return Profile(job, xs, first_row);
  } else {
    return ComparedRows<Rule, rows>(job.rule,
                                    job.rows.lane_of(x) + (Index{first_row} * job.rows.width * warp_size));
  }
}

template <class V>
__device__ __forceinline__ auto part_of(V value, [[maybe_unused]] int pair) {
  if constexpr (std::is_same_v<V, Halves>) {
    return value[pair];
  } else {
    return value;
  }
}

/// Scores row members x, and the next if there are two in a thread, against column member y.
template <class Rule>
__device__ __forceinline__ void sweep_pair(const PairJob<Rule>& job, Index x, Index y) {
  using V = typename PairJob<Rule>::V;
  using Cell = wavefront::CellOf<Rule, V>;
  constexpr int rows = Rule::gpu_pair_rows;
  constexpr int pairs = PairJob<Rule>::pairs_per_thread;
  constexpr int passed = Rule::passed_down;
  const Rule& rule = job.rule;
  const wavefront::Member column = job.columns.members[y];
  const int n = column.length;
  const auto* const steps = job.columns.lane_of(y);
  const int step_size = job.columns.width * warp_size;
  const Strided<V> line{job.lines + (Index{blockIdx.x} * job.longest_y * passed * warp_size) + threadIdx.x,
                        warp_size};

  std::array<wavefront::Member, pairs> xs;
  std::array<typename Rule::Score, pairs> totals;
  LANEWISE_UNROLL
  for (int p = 0; p < pairs; ++p) {
    xs[p] = x + p < job.row_count ? job.rows.members[x + p] : wavefront::Member{};
    totals[p] = wavefront::first_total(rule, n);
  }
  const wavefront::Band band(xs[0].length, n, rule.radius);
  const int row_count = wavefront::rows_of<Rule>(xs[0].length);
  V best(rule.edge(0, 0)[0]);  // NOLINT(misc-const-correctness): only some rules track it

  for (int first_row = 0, written = 0; first_row < row_count; first_row += rows) {
    const auto strip = strip_of(job, x, xs, first_row);
    const bool is_last = first_row + rows >= row_count;
    const int first = Rule::masks_band ? band.first_column(first_row) : 0;
    const int end = Rule::masks_band ? band.end_column(first_row + rows, n) : n;
    const auto above = [&](int j) {
      Cell cell = wavefront::broadcast<V>(rule.edge(0, j + 1));
      LANEWISE_UNROLL
      for (int k = 0; k < passed; ++k) {
        if (j < written) cell[k] = line[(j * passed) + k];
      }
      return cell;
    };
    std::array<Cell, rows> cells;
    LANEWISE_UNROLL
    for (int r = 0; r < rows; ++r) cells[r] = wavefront::broadcast<V>(rule.edge(first_row + r + 1, 0));
    Cell north_west = first == 0 ? wavefront::broadcast<V>(rule.edge(first_row, 0)) : above(first - 1);

    // Each column's inputs are loaded while the one before it is computed.
    Cell north = above(first);
    const auto* step = steps + (Index{first} * step_size);
    auto element = *step;
    const auto sweep_column = [&](int j, auto plain) {
      const Cell next_north = above(j + 1);
      // The lines of all the warps outgrow the cache.
      if (constexpr int ahead = 6; j + ahead < written) {
        LANEWISE_UNROLL
        for (int k = 0; k < passed; ++k) prefetch(&line[((j + ahead) * passed) + k]);
      }
      const auto next_element = step[step_size];
      auto costs = strip.template costs<plain>(rule, element, step, warp_size);
      if (!plain) mask_band<Rule>(costs, band, j - first_row);
      wavefront::advance(rule, cells, north, north_west, [&](int r) { return costs[r]; });
      if constexpr (Rule::tracks_best) {
        LANEWISE_UNROLL
        for (int r = 0; r < rows; ++r) best = max(best, cells[r][0]);
      }
      LANEWISE_UNROLL
      for (int k = 0; k < passed; ++k) {
        if (!is_last) line[(j * passed) + k] = cells[rows - 1][k];
      }
      north_west = north;
      north = next_north;
      element = next_element;
      step += step_size;
    };
    if (Rule::substitutes || is_plain(rule, band, first - first_row - rows + 1, end - 1 - first_row)) {
#pragma unroll 2
      for (int j = first; j < end; ++j) sweep_column(j, std::true_type{});
    } else if constexpr (!Rule::substitutes) {
      LANEWISE_ROLLED
      for (int j = first; j < end; ++j) sweep_column(j, std::false_type{});
    }
    written = end;

    LANEWISE_UNROLL
    for (int p = 0; p < pairs; ++p) {
      const int steps_left = xs[p].length - (first_row * Rule::steps_per_row);
      if (!Rule::sums_rows && steps_left > rows) continue;
      LANEWISE_UNROLL
      for (int r = 0; r < rows; ++r) {
        wavefront::CellOf<Rule, typename Rule::Value> cell;
        LANEWISE_UNROLL
        for (int k = 0; k < Rule::values; ++k) cell[k] = part_of(cells[r][k], p);
        const int left = steps_left - (r * Rule::steps_per_row);
        if (left > 0) rule.gather(totals[p], cell, left);
      }
    }
  }

  LANEWISE_UNROLL
  for (int p = 0; p < pairs; ++p) {
    if (xs[p].index < 0 || column.index < 0 || (job.in_grid && job.board.mirrored && y < x + p)) continue;
    if (Rule::tracks_best && rule.takes_best) totals[p] = part_of(best, p);
    job.board.put(xs[p].index, column.index, rule.score(totals[p], n));
  }
}

template <class Rule>
__global__ void __launch_bounds__(warp_size, 16)
    pairs_kernel(const __grid_constant__ PairJob<Rule> job, Tickets tickets) {
  await_previous_kernel();
  for (Index task = tickets.take(); task < tickets.end; task = tickets.take()) {
    const Index first_y = task % job.groups * warp_size;
    const Index x = job.in_grid ? task / job.groups * PairJob<Rule>::pairs_per_thread : first_y + threadIdx.x;
    if (job.in_grid && job.board.mirrored && first_y + warp_size <= x) continue;
    sweep_pair(job, x, first_y + threadIdx.x);
  }
}

template <class Rule>
void sweep_pairs(const Context& context, const wavefront::Sweep<Rule>& sweep,
                 const std::vector<wavefront::Member>& xs, const std::vector<wavefront::Member>& ys,
                 bool in_grid) {
  using Job = PairJob<Rule>;
  if (ys.empty()) return;
  const Rule& rule = sweep.rule;
  const PanelMemory<typename Rule::Value> rows(context, xs, rule.channels, [](int length) {
    return Rule::substitutes ? 0 : round_up(wavefront::rows_of<Rule>(length), int{Rule::gpu_pair_rows});
  });
  const PanelMemory<typename Rule::Element> columns(context, ys, wavefront::step_width(rule),
                                                    std::identity{});
  const Index groups = std::ssize(ys) / warp_size;
  const Index tasks = groups * (in_grid ? ceil_div<Index>(std::ssize(xs), Job::pairs_per_thread) : 1);
  const auto warps = static_cast<int>(std::min<Index>(tasks, resident_warps<pairs_kernel<Rule>>(context)));
  const int longest = wavefront::longest_of(ys);
  const Buffer<typename Job::V> lines(context, Index{warps} * longest * Rule::passed_down * warp_size);
  const Job job{rule,   sweep.rows, sweep.columns, rows.panel(), columns.panel(), std::ssize(xs),
                groups, in_grid,    sweep.board,   lines.data(), longest};
  for_each(context, std::ssize(xs) + std::ssize(ys), job);
  const double cells = wavefront::total_length(xs) * (in_grid ? wavefront::total_length(ys) : longest);
  run_tasks<pairs_kernel<Rule>>(context, job, tasks, warps, cells * wavefront::step_width(rule));
}

template <class Rule>
void sweep_grid(const Context& context, const wavefront::Sweep<Rule>& sweep) {
  sweep_pairs(context, sweep, sweep.plan.others, sweep.plan.lanes, true);
}

template <class Rule>
void sweep_groups(const Context& context, const wavefront::Sweep<Rule>& sweep) {
  if constexpr (!Rule::substitutes) {
    sweep_pairs(context, sweep, sweep.plan.group_rows, sweep.plan.group_columns, false);
  }
}

}  // namespace lanewise::cuda

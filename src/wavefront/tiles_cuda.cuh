// One pair across many warps. Each warp takes a strip, and follows the warp above it a few columns behind,
// so those that run at once lie along an anti-diagonal. Likewise each thread follows the thread above it.
#pragma once

#include <cstring>

#include "lanes/prefetch.cuh"
#include "lanewise/warp.hpp"
#include "wavefront/strips_cuda.cuh"

namespace lanewise::cuda {

/// The row between two strips. Each 32 bits of a cell are written in one store with the number of the strip
/// that may read them, so no fence is needed.
template <class Rule>
class Line {
 public:
  using Cell = wavefront::CellOf<Rule, typename Rule::Value>;
  static_assert(sizeof(typename Rule::Value) % 4 == 0, "on a GPU, a rule's values have 4 or 8 bytes");
  static constexpr int words = Rule::passed_down * sizeof(typename Rule::Value) / 4;
  using Tagged = std::array<std::uint64_t, words>;

  __device__ explicit Line(std::uint64_t* memory) : memory_(memory) {}

  /// Column `first + offset`, in which only the offset changes from one step to the next.
  __device__ void publish(bool is_wanted, int first, int offset, const Cell& cell, int reader) const {
    volatile std::uint64_t* const batch = memory_ + (Index{first} * words);
    std::array<unsigned, words> bits;
    std::memcpy(bits.data(), cell.data(), sizeof(bits));
    LANEWISE_UNROLL
    for (int w = 0; w < words; ++w) {
      if (is_wanted) batch[(offset * words) + w] = (static_cast<std::uint64_t>(reader) << 32) | bits[w];
    }
  }

  __device__ Tagged peek(int column) const {
    Tagged tagged;
    LANEWISE_UNROLL
    for (int w = 0; w < words; ++w) tagged[w] = memory_[(Index{column} * words) + w];
    return tagged;
  }

  /// `tagged` is from an earlier `peek`.
  __device__ void await(int column, Tagged tagged, int reader, Cell& cell) const {
    std::array<unsigned, words> bits;
    while (true) {
      bool is_ready = true;
      LANEWISE_UNROLL
      for (int w = 0; w < words; ++w) {
        is_ready = is_ready && static_cast<int>(tagged[w] >> 32) == reader;
        bits[w] = static_cast<unsigned>(tagged[w]);
      }
      if (is_ready) break;
      tagged = peek(column);
    }
    std::memcpy(cell.data(), bits.data(), sizeof(bits));
  }

 private:
  volatile std::uint64_t* memory_;
};

/// The scores of each thread's rows against every letter.
template <class Rule>
class ThreadProfile {
 public:
  static constexpr int rows = Rule::gpu_tile_rows;
  static_assert(rows == sizeof(std::uint64_t));

  __device__ ThreadProfile(const Rule& rule, const std::uint8_t* x, int length, int first_row) {
    __shared__ std::array<std::uint64_t, letters * warp_size> memory;
    scores_ = memory.data();
    std::array<const std::int8_t*, rows> by_letter;
    LANEWISE_UNROLL
    for (int r = 0; r < rows; ++r)
      by_letter[r] = rule.table + (Rule::letter_at(x, length, first_row + r) * letters);
    for (int letter = 0; letter < rule.letters; ++letter) {
      std::uint64_t bytes = 0;
      LANEWISE_UNROLL
      for (int r = 0; r < rows; ++r) {
        bytes |= std::uint64_t{static_cast<std::uint8_t>(by_letter[r][letter])} << (8 * r);
      }
      scores_[place(letter, static_cast<int>(threadIdx.x))] = bytes;
    }
  }

  template <bool is_plain>
  __device__ auto costs(const Rule& /*rule*/, int letter, const void* /*step*/, int /*stride*/) const {
    const std::uint64_t bytes = scores_[place(letter, static_cast<int>(threadIdx.x))];
    std::array<int, rows> costs;
    LANEWISE_UNROLL
    for (int r = 0; r < rows; ++r)
      costs[r] = sign_extended(static_cast<unsigned>(bytes >> (r / 4 * 32)), r % 4);
    return costs;
  }

  LANEWISE_INLINE static constexpr int place(int letter, int lane) { return (letter * warp_size) + lane; }

 private:
  static constexpr int letters = 32;

  __device__ static int sign_extended(unsigned word, int byte) {
    int value = 0;  // NOLINT(misc-const-correctness): the instruction writes it
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(value) : "r"(word), "r"(0x8880 + (0x1111 * byte)));
    return value;
  }

  std::uint64_t* scores_;
};

struct TiledPair {
  wavefront::Pair pair;
  Index first_strip;
  Index first_word;
};

template <class Rule>
struct TileJob {
  static constexpr int strip_rows = warp_size * Rule::gpu_tile_rows;
  static constexpr int strip_steps = strip_rows * Rule::steps_per_row;

  Rule rule;
  const typename Rule::Element* x_data;
  const typename Rule::Element* y_data;
  const TiledPair* pairs;
  int count;
  std::uint64_t* lines;
  /// Each warp's rows of x: [warp][row][channel][lane].
  typename Rule::Value* packed;
  typename Rule::Score* totals;
  wavefront::Board<typename Rule::Score> board;

  /// Delivers a score, once every strip is done.
  __device__ void operator()(Index i) const {
    const wavefront::Pair pair = pairs[i].pair;
    board.put(pair.row.index, pair.column.index, rule.score(totals[i], pair.column.length));
  }
};

template <class Rule>
__device__ __forceinline__ auto rows_of_thread(const TileJob<Rule>& job, const wavefront::Member& x,
                                               int first_row) {
  constexpr int rows = Rule::gpu_tile_rows;
  if constexpr (Rule::substitutes) {
    // Each thread keeps to its own banks, whichever letter it asks for.
    using Profile = ThreadProfile<Rule>;
    constexpr auto scattered = [](int lane) { return Profile::place(lane * 7 % 20, lane); };
    static_assert(warp::bank_conflicts({.element_bytes = rows}, scattered).none());
    return Profile(job.rule, job.x_data + x.first_step, x.length, first_row);
  } else {
    auto* const packed =
        job.packed + (Index{blockIdx.x} * rows * job.rule.channels * warp_size) + threadIdx.x;
    wavefront::pack_rows(job.rule, job.x_data, x, first_row, rows, packed, warp_size);
    return ComparedRows<Rule, rows>(job.rule, packed);
  }
}

template <class Rule>
__device__ __forceinline__ void sweep_strip(const TileJob<Rule>& job, const TiledPair& tiled, int strip,
                                            typename Rule::Score* total) {
  using T = typename Rule::Value;
  using Cell = wavefront::CellOf<Rule, T>;
  constexpr int rows = Rule::gpu_tile_rows;
  constexpr int strip_steps = TileJob<Rule>::strip_steps;
  // Columns are fetched from the warp above this many at a time, a batch ahead.
  constexpr int batch = 16;
  const Rule& rule = job.rule;
  const int lane = static_cast<int>(threadIdx.x);
  const int m = tiled.pair.row.length;
  const int n = tiled.pair.column.length;
  const int width = wavefront::step_width(rule);
  const auto* const y = job.y_data + (tiled.pair.column.first_step * width);
  const int first_row = ((strip * warp_size) + lane) * rows;
  const auto own_rows = rows_of_thread(job, tiled.pair.row, first_row);
  const Line<Rule> line(job.lines + tiled.first_word);
  const wavefront::Band band(m, n, rule.radius);
  const int first = band.first_column(strip * strip_steps);
  const int end = band.end_column((strip + 1) * strip_steps, n);
  const int written = strip == 0 ? 0 : band.end_column(strip * strip_steps, n);
  const bool publishes = lane == warp_size - 1 && (strip + 1) * strip_steps < m;

  std::array<Cell, rows> cells;
  LANEWISE_UNROLL
  for (int r = 0; r < rows; ++r) cells[r] = rule.edge(first_row + r + 1, 0);
  Cell north_west = rule.edge(first_row, 0);
  if (first > 0 && lane == 0) line.await(first - 1, line.peek(first - 1), strip, north_west);
  T best = rule.edge(0, 0)[0];  // NOLINT(misc-const-correctness): only some rules track it

  const auto step_at = [&](int j) { return y + (Index{min(max(j, 0), n - 1)} * width); };
  const auto fetches = [&](int t) { return lane < batch && t + lane < written; };
  typename Line<Rule>::Tagged ahead{};
  for (int t = first; t < end + warp_size - 1; t += batch) {
    std::array<typename Rule::Element, batch> elements;
    const bool is_inside = t - warp_size + 1 >= first && t + batch <= end;
    const int top = t - (strip * strip_steps);
    const bool runs_plain = is_inside && is_plain(rule, band, top - strip_steps - warp_size, top + batch);
    if (runs_plain) {
      LANEWISE_UNROLL
      for (int i = 0; i < batch; ++i) elements[i] = (y + (t - lane))[i];
    }
    Cell above = rule.edge(0, t + lane + 1);
    if (fetches(t)) line.await(t + lane, ahead, strip, above);
    __syncwarp();
    if (fetches(t + batch)) ahead = line.peek(t + batch + lane);
    prefetch(step_at(t + (2 * batch) + lane));

    const auto step = [&](int i, auto element, auto plain) {
      const int j = t + i - lane;
      auto costs = own_rows.template costs<plain>(rule, element, step_at(j), 1);
      if (!plain) mask_band<Rule>(costs, band, j - first_row);
      Cell north = above;
      LANEWISE_UNROLL
      for (int k = 0; k < Rule::passed_down; ++k) {
        const T from_line = __shfl_sync(whole_warp, above[k], i);
        const T from_thread = __shfl_up_sync(whole_warp, cells[rows - 1][k], 1);
        north[k] = lane == 0 ? from_line : from_thread;
      }
      if (plain || (j >= first && j < end)) {
        wavefront::advance(rule, cells, north, north_west, [&](int r) { return costs[r]; });
        line.publish(publishes, t - (warp_size - 1), i, cells[rows - 1], strip + 1);
      }
      if constexpr (Rule::tracks_best) {
        LANEWISE_UNROLL
        for (int r = 0; r < rows; ++r) best = max(best, cells[r][0]);
      }
      north_west = north;
    };
    if (runs_plain) {
      LANEWISE_UNROLL
      for (int i = 0; i < batch; ++i) step(i, elements[i], std::true_type{});
    } else {
      auto element = *step_at(t - lane);
#pragma unroll 2
      for (int i = 0; i < batch; ++i) {
        const auto next = *step_at(t + i + 1 - lane);
        step(i, element, std::false_type{});
        element = next;
      }
    }
  }

  if constexpr (Rule::tracks_best) {
    if (rule.takes_best) {
      atomicMax(total, best);
      return;
    }
  }
  typename Rule::Score sum{};
  LANEWISE_UNROLL
  for (int r = 0; r < rows; ++r) {
    const int steps_left = m - ((first_row + r) * Rule::steps_per_row);
    if (steps_left > 0) rule.gather(Rule::sums_rows ? sum : *total, cells[r], steps_left);
  }
  if constexpr (Rule::sums_rows) atomicAdd(total, sum);
}

template <class Rule>
__global__ void __launch_bounds__(warp_size)
    tiles_kernel(const __grid_constant__ TileJob<Rule> job, Tickets tickets) {
  await_previous_kernel();
  for (Index task = tickets.take(); task < tickets.end; task = tickets.take()) {
    int low = 0;
    for (int high = job.count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (job.pairs[middle].first_strip <= task ? low : high) = middle;
    }
    const TiledPair tiled = job.pairs[low];
    sweep_strip(job, tiled, static_cast<int>(task - tiled.first_strip), job.totals + low);
  }
}

template <class Rule>
void sweep_alone(const Context& context, const wavefront::Sweep<Rule>& sweep) {
  using Job = TileJob<Rule>;
  constexpr Index most_words = Index{1} << 25;
  constexpr std::size_t most_pairs = 1 << 20;
  const Rule& rule = sweep.rule;
  for (auto next = sweep.plan.alone.begin(); next != sweep.plan.alone.end();) {
    std::vector<TiledPair> pairs;
    std::vector<typename Rule::Score> first_totals;
    Index strips = 0;
    Index words = 0;
    double cells = 0;
    for (; next != sweep.plan.alone.end() && words < most_words && pairs.size() < most_pairs; ++next) {
      const int m = next->row.length;
      const int n = next->column.length;
      pairs.push_back(TiledPair{*next, strips, words});
      // With no columns, the table is its own left edge.
      first_totals.push_back(n > 0 ? wavefront::first_total(rule, n) : wavefront::edge_total(rule, m));
      if (n == 0) continue;
      strips += ceil_div(m, int{Job::strip_steps});
      words += m > Job::strip_steps ? Index{n} * Line<Rule>::words : 0;
      cells += static_cast<double>(m) * n * wavefront::step_width(rule);
    }
    const auto warps =
        static_cast<int>(std::clamp<Index>(strips, 1, resident_warps<tiles_kernel<Rule>>(context)));
    const Buffer<TiledPair> table(context, pairs);
    const Buffer<typename Rule::Score> totals(context, first_totals);
    const auto lines = Buffer<std::uint64_t>::zeros(context, words + 1);
    const Buffer<typename Rule::Value> packed(context, Index{warps} * Job::strip_rows * rule.channels);
    const Job job{rule,         sweep.rows,    sweep.columns, table.data(), static_cast<int>(pairs.size()),
                  lines.data(), packed.data(), totals.data(), sweep.board};
    if (strips > 0) run_tasks<tiles_kernel<Rule>>(context, job, strips, warps, 2 * cells);
    for_each(context, job.count, job);
  }
}

}  // namespace lanewise::cuda

// Shares a batch's tiles among the CPU's threads.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <numeric>

#include "core/team.hpp"
#include "lanes/dispatch.hpp"
#include "roots/problems.hpp"

namespace lanewise::roots {
namespace {

/// What the threads share.
class Team {
 public:
  Team(const Context& context, Index count)
      : context_(context),
        count_(count),
        share_(tile_size * std::clamp<Index>(count / tile_size / context.threads() / 16, 1, 64)) {}

  /// The next problems, as [first, end).
  std::pair<Index, Index> take() {
    const Index first = taken_.fetch_add(share_);
    return {first, std::min(count_, first + share_)};
  }

  /// False once a thread has failed. The calling thread reports progress here.
  bool goes_on() {
    constexpr std::chrono::milliseconds interval(20);
    if (omp_get_thread_num() == 0 && Clock::now() - reported_ > interval) {
      context_.report("finding roots", std::min(count_, taken_.load()), count_);
      reported_ = Clock::now();
    }
    return !failed_.load(std::memory_order_relaxed);
  }

  void add(const Effort& effort) {
    const std::scoped_lock lock(mutex_);
    effort_.converged += effort.converged;
    effort_.utilisation += effort.utilisation;
  }

  void fail(std::exception_ptr failure) {
    if (!failed_.exchange(true)) failure_ = std::move(failure);
  }

  Effort finish() const {
    if (failure_) std::rethrow_exception(failure_);
    return effort_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  const Context& context_;
  Index count_;
  Index share_;
  std::atomic<Index> taken_{0};
  Clock::time_point reported_ = Clock::now();
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  std::mutex mutex_;
  Effort effort_;
};

template <class T>
void gather(const Source<T>& source, const Axes& axes, Index first, int count, T* to) {
  if (source.data == nullptr) {
    std::fill_n(to, count, source.number);
    return;
  }
  const Index stride = source.strides[0];
  for (Index done = 0; done < count;) {
    const Index run = std::min(count - done, axes.lengths[0] - ((first + done) % axes.lengths[0]));
    const T* const from = source.address(axes, first + done);
    if (stride == 1) {
      std::copy_n(from, run, to + done);
    } else {
      for (Index i = 0; i < run; ++i) to[done + i] = from[i * stride];
    }
    done += run;
  }
}

/// The search's own rows, and those of the function's that differ between problems.
template <class T>
std::vector<int> carried_rows(const Function<T>& f, const Problems<T>& problems) {
  std::vector<int> rows(origin_row + 1);
  std::ranges::iota(rows, 0);
  for (const int row : f.use().carried) {
    const std::size_t source = row - first_parameter_row + 2;
    if (source >= problems.sources.size() || problems.sources[source].data != nullptr) rows.push_back(row);
  }
  return rows;
}

template <class T>
Tile<T> start_tile(const Problems<T>& problems, Index first, Index end, T* rows) {
  const Tile<T> tile{rows, static_cast<int>(std::min<Index>(tile_size, end - first))};
  static_assert(point_row == 0 && other_end_row == 1);
  for (int i = 0; i < std::ssize(problems.sources); ++i) {
    gather(problems.sources[i], problems.axes, first, tile.count,
           tile.row(i < 2 ? i : first_parameter_row + i - 2));
  }
  for (int i = 0; i < tile.count; ++i) tile.row(origin_row)[i] = static_cast<T>(i);
  return tile;
}

template <class T>
void work(const Context& context, const Function<T>& f, const Problems<T>& problems, const Limits<T>& limits,
          const Results<T>& results, Team& team) {
  const int lanes = vector_bytes(context.target()) / static_cast<int>(sizeof(T));
  const Buffer<T> rows(context, Index{f.use().rows} * row_stride);
  const Index used = std::min<Index>(problems.count + widest_vector, row_stride);
  for (Index row = 0; row < f.use().rows; ++row) std::fill_n(rows.data() + (row * row_stride), used, T{0});
  const std::vector<int> carried = carried_rows(f, problems);
  Effort effort;
  for (auto [first, end] = team.take(); first < end; std::tie(first, end) = team.take()) {
    for (; first < end; first += tile_size) {
      if (!team.goes_on()) return;
      Tile<T> tile = start_tile(problems, first, end, rows.data());
      f.prepare(context, tile);
      if (results.status == nullptr) {
        f.evaluate(context, tile);
        std::copy_n(tile.row(value_row), tile.count, results.x + first);
        continue;
      }
      const Results<T> own{results.x + first, results.status + first, results.evaluations + first};
      for (int evaluations = 1; tile.count > 0; ++evaluations) {
        if (evaluations % 64 == 0 && !team.goes_on()) return;
        effort.utilisation.record(tile.count, round_up(tile.count, lanes));
        f.evaluate(context, tile);
        run_on_cpu(context, AdvanceTile<T>{&tile, carried, evaluations, limits, own, &effort.converged});
      }
    }
  }
  team.add(effort);
}

}  // namespace

template <class T>
Effort run_tiles(const Context& context, const Function<T>& f, const Problems<T>& problems,
                 const Limits<T>& limits, const Results<T>& results) {
  const Index least_shared = (results.status != nullptr ? 4 : 32) * Index{tile_size};
  context.report("finding roots", 0, problems.count);
  Team team(context, problems.count);
  in_team(context, problems.count < least_shared, [&] {
    try {
      work(context, f, problems, limits, results, team);
    } catch (...) {
      team.fail(std::current_exception());
    }
  });
  return team.finish();
}

template Effort run_tiles(const Context&, const Function<float>&, const Problems<float>&,
                          const Limits<float>&, const Results<float>&);
template Effort run_tiles(const Context&, const Function<double>&, const Problems<double>&,
                          const Limits<double>&, const Results<double>&);

}  // namespace lanewise::roots

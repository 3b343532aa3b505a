#include "wavefront/workers.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace lanewise::wavefront {
namespace {

/// About 20 µs, beside which waking a thread or taking a range costs little.
constexpr double steps_per_range = 3e4;
/// About a fifth of a second, which is long to go without a chance to cancel.
constexpr double most_steps_unreported = 2e8;

}  // namespace

void Workers::report(Index done, Index total) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_report_) return;
  next_report_ = now + std::chrono::milliseconds(20);
  context_->report("sweeping", done, total);
}

void Workers::share_out(Index count, double steps, const Body& body, bool reports) {
  if (count == 0) return;
  const auto range = static_cast<Index>(
      std::max(1.0, static_cast<double>(count) * steps_per_range / std::max(steps, steps_per_range)));
  std::atomic<Index> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&](int thread) {
    try {
      for (Index first = 0; !failed.test() && (first = next.fetch_add(range)) < count;) {
        if (reports && thread == 0) report(first, count);
        body(first, std::min(count, first + range), thread);
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  if (context_->threads() > 1 && count >= 2 * range) {
#pragma omp parallel num_threads(context_->threads())
    work(omp_get_thread_num());
  } else {
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each_pair(const Context& context, std::span<const Pair> pairs, double cells_per_step,
                   const std::function<void(const Context&, const Pair&, int thread)>& body) {
  const auto steps_of = [&](const Pair& pair) {
    return static_cast<double>(pair.row.length) * pair.column.length / cells_per_step;
  };
  double total = 0;
  for (const Pair& pair : pairs) total += steps_of(pair);
  const double large =
      std::clamp(total / (2 * context.threads()), 4 * steps_per_range, most_steps_unreported);
  std::vector<Pair> small;
  for (const Pair& pair : pairs) {
    if (steps_of(pair) < large) {
      small.push_back(pair);
    } else {
      body(context, pair, 0);
      total -= steps_of(pair);
    }
  }
  const Execution quiet{.threads = 1};
  Workers(context).share_out(std::ssize(small), total, [&](Index first, Index end, int thread) {
    const Context single(quiet, Device::cpu(), context.target());
    for (Index i = first; i < end; ++i) body(single, small[i], thread);
  });
}

}  // namespace lanewise::wavefront

#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "lanes/launch.hpp"
#include "lanewise/sort.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Runs `count` tasks, on each thread through a function that `make_runner` gives. The calling thread reports
/// progress between its own. `steps` is the size of the whole job.
inline void run_tasks(const Context& context, Index count, Index steps,
                      const std::function<std::function<void(Index)>()>& make_runner) {
  std::atomic<Index> next = 0;
  std::exception_ptr failure;
  in_parallel(context, count > 1 ? steps : 0, [&] {
    try {
      const std::function<void(Index)> run_task = make_runner();
      for (Index task = next++; task < count; task = next++) {
        run_task(task);
        if (omp_get_thread_num() == 0) context.report("sorting", task + 1, count);
      }
    } catch (...) {
      next = count;
#pragma omp critical(lanewise_sort_failure)
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

/// Who works on a row: one of the threads, or the calling thread with all the others to help it.
struct Worker {
  const Context* context;
  SortMethod method;
  bool has_helpers;

  /// Calls body(first, end) over [0, count).
  void for_each_run(Index count, const std::function<void(Index, Index)>& body) const {
    constexpr Index run = Index{1} << 17;
    if (!has_helpers) {
      body(0, count);
      return;
    }
    run_tasks(*context, ceil_div(count, run), count,
              [&] { return [&](Index i) { body(i * run, std::min(count, (i + 1) * run)); }; });
  }
};

}  // namespace lanewise::LANEWISE_TARGET

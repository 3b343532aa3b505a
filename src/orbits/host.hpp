// The host's work on the records of a run.
#pragma once

#include <exception>

#include "core/memory.hpp"
#include "core/team.hpp"
#include "lanewise/orbits.hpp"

namespace lanewise::orbits::engine {

/// Records cross to and from a GPU this many at a time.
inline constexpr Index staged_systems = 1 << 14;
/// A multiple of the threads that an H100 holds at each occupancy, so that no wave ends half empty.
inline constexpr Index gpu_wave = Index{132} * 3072;

inline void report_progress(const Context& context, double share) {
  constexpr Index units = 10'000;
  context.report("integrating", static_cast<Index>(share * units), units);
}

/// With this, a cancellation is put in `cancellation` instead of being thrown, so that work can be saved
/// first.
inline Execution deferring(Execution execution, std::exception_ptr& cancellation) {
  execution.progress = [report = execution.progress, &cancellation](const Progress& progress) {
    try {
      if (report && !cancellation) report(progress);
    } catch (...) {
      cancellation = std::current_exception();
    }
  };
  return execution;
}

inline Index bytes_of(const Records& records) {
  return static_cast<Index>((records.transits.size() * sizeof(Transit)) +
                            (16 * (records.snapshots.time.size() + records.snapshots.position.size())));
}

/// `count` elements where the host can read them.
template <class T>
const T* on_host(const Context& context, const T* data, Index count, std::vector<T>& staging) {
  if (!context.on_gpu()) return data;
  staging.resize(count);
  copy_bytes(context, staging.data(), data, count * Index{sizeof(T)});
  context.synchronize();
  return staging.data();
}

template <class Body>
void for_each_system(const Context& context, Index first, Index end, const Body& body) {
  in_team(context, end - first <= 256, [&] {
#pragma omp for schedule(static) nowait
    for (Index system = first; system < end; ++system) body(system);
  });
}

}  // namespace lanewise::orbits::engine

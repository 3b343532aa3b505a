// The host's work on the records of a run.
#pragma once

#include "core/memory.hpp"

namespace lanewise::orbits::engine {

/// Records cross to and from a GPU this many at a time.
inline constexpr Index staged_systems = 1 << 14;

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
#pragma omp parallel for num_threads(context.threads()) schedule(static) if (end - first > 256)
  for (Index system = first; system < end; ++system) body(system);
}

}  // namespace lanewise::orbits::engine

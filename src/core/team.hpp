#pragma once

#include <omp.h>

#include "core/context.hpp"

namespace lanewise {

/// Runs `body` on every thread of the context, or on this one `alone`. libgomp ends the threads that a
/// smaller team leaves out and starts them again later, so every team has the context's size.
template <class Body>
[[gnu::always_inline]] inline void in_team(const Context& context, bool alone, const Body& body) {
  // Even a team of one takes as long to start as a small job. It is needed only inside another team, among
  // which the body's loops would otherwise be shared.
  if (alone && omp_get_level() == 0) {
    body();
    return;
  }
#pragma omp parallel num_threads(context.threads()) if (!alone)
  body();
}

}  // namespace lanewise

// One system's samples and end, in the order in which its run meets them.
#pragma once

#include "orbits/job.hpp"

namespace lanewise::orbits::engine {

/// A time within rounding of a cell's end belongs to the next cell.
inline constexpr double cell_share = 1 - 1e-9;

/// The time from the start to the next sample; infinite if the run covers no more.
LANEWISE_INLINE double next_sample_time(const Sample* samples, Index count, const Track& track) {
  const auto index = static_cast<Index>(track.next_sample);
  if (index < 0 || index >= count) return infinity;
  const double elapsed = (samples[index].time - track.start) * track.direction;
  if (elapsed > track.span) return infinity;
  return elapsed;
}

/// A transit late in the last cell shows only in the state of the next one.
LANEWISE_INLINE void close_after(const Plan& plan, Track& track, double cell) {
  track.last_cell = plan.transits ? cell + 1 : cell;
  track.due = -infinity;
}

}  // namespace lanewise::orbits::engine

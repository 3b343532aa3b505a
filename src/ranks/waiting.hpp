#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "ranks/transport.hpp"

namespace lanewise::ranks {

using Clock = std::chrono::steady_clock;

/// Between two polls: short while an answer is likely to come soon, and then long enough to cost no CPU time.
inline Clock::duration pause_since(Clock::time_point start) {
  using std::chrono::microseconds;
  return std::clamp<Clock::duration>((Clock::now() - start) / 4, microseconds(20), microseconds(1000));
}

inline Letter await_letter(Transport& transport) {
  for (const auto start = Clock::now();; std::this_thread::sleep_for(pause_since(start))) {
    if (auto letter = transport.poll()) return std::move(*letter);
  }
}

}  // namespace lanewise::ranks

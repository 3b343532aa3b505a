#pragma once

#include <cerrno>

#include "lanewise/device.hpp"

namespace lanewise::io {

/// Repeats a read or a write, `move(done)`, until all the bytes have moved. Returns how many did, which is
/// fewer at the end of a file, or -1 with the reason in `errno`.
template <class Move>
Index move_all(Index bytes, const Move& move) {
  Index done = 0;
  while (done < bytes) {
    const Index count = move(done);
    if (count == 0) break;
    if (count > 0) done += count;
    if (count < 0 && errno != EINTR) return -1;
  }
  return done;
}

}  // namespace lanewise::io

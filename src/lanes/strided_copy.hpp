#pragma once

#include <array>

#include "lanewise/device.hpp"

namespace lanewise {

/// Kernel: copies elements of 4, 8 or 16 bytes between two strided layouts on one device.
struct StridedCopy {
  static constexpr int max_rank = 8;
  struct Axis {
    Index length = 1;
    Index from_stride = 0;
    Index to_stride = 0;
  };

  const void* from;
  void* to;
  int element_bytes;
  /// The last is the fastest in `to`, and the one before it the fastest of the others in `from`.
  std::array<Axis, max_rank> axes;
};

}  // namespace lanewise

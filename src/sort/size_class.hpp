// Rows of like length are sorted together, padded to 3, 4 or 5 times a power of two.
#pragma once

#include <bit>

#include "core/portable.hpp"
#include "lanewise/device.hpp"

namespace lanewise::sorting {

LANEWISE_INLINE constexpr int class_base(int size_class) {
  return 3 + (size_class % 3);
}

/// 3, 4, 5, 6, 8, 10, 12, 16, 20 …
LANEWISE_INLINE constexpr int padded_length(int size_class) {
  return class_base(size_class) << (size_class / 3);
}

/// The first whose padded length is enough.
LANEWISE_INLINE constexpr int size_class_of(int length) {
  if (length <= 3) return 0;
#ifdef __CUDA_ARCH__
  const int doublings = 31 - __clz((length - 1) / 3);
#else
  const int doublings = 31 - std::countl_zero<unsigned>((length - 1) / 3);
#endif
  return (3 * doublings) + ((length - 1) >> doublings) - 2;
}

}  // namespace lanewise::sorting

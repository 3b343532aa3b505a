#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "core/portable.hpp"

namespace lanewise::cuda {

/// Two 16-bit lanes in one register. From compute capability 9.0 a sum and a maximum, or two maxima, are one
/// DPX instruction.
struct Halves {
  unsigned bits;

  Halves() = default;
  LANEWISE_INLINE Halves(int low, int high) : bits((low & 0xFFFFU) | (static_cast<unsigned>(high) << 16)) {}
  LANEWISE_INLINE Halves(std::int16_t both) : Halves(both, both) {}

  LANEWISE_INLINE std::int16_t operator[](int half) const {
    return static_cast<std::int16_t>(bits >> (16 * half));
  }

  // The rules are marked for the host too, but only the device runs them on this type.
  LANEWISE_INLINE friend Halves operator+(Halves a, [[maybe_unused]] Halves b) {
#ifdef __CUDA_ARCH__
    a.bits = __vadd2(a.bits, b.bits);
#endif
    return a;
  }

  LANEWISE_INLINE friend Halves max(Halves a, [[maybe_unused]] Halves b) {
#ifdef __CUDA_ARCH__
    a.bits = __vmaxs2(a.bits, b.bits);
#endif
    return a;
  }
};

}  // namespace lanewise::cuda

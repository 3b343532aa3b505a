#pragma once

#include "lanes/lane.hpp"

namespace lanewise::LANEWISE_TARGET {

inline constexpr int vector_registers =
    Target::LANEWISE_TARGET == Target::avx512 || Target::LANEWISE_TARGET == Target::neon ? 32 : 16;

/// Hides from g++ how a lane was made, so that it is neither loaded again for each use nor fused into one.
/// Other types pass through.
template <class V>
LANEWISE_INLINE V in_register(V value) {
  if constexpr (requires { value.raw.raw; }) {
#ifdef __x86_64__
    asm("" : "+v"(value.raw.raw));
#else
    asm("" : "+w"(value.raw.raw));
#endif
  }
  return value;
}

}  // namespace lanewise::LANEWISE_TARGET

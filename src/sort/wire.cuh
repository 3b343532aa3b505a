// What a GPU's networks compare: a key's code, and in a stable sort its slot too.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "lanes/lane.hpp"

namespace lanewise::cuda {

/// 64 bits. Given one integer, the compiler would compare twice for a minimum and a maximum.
struct alignas(8) WideWire {
  unsigned low;
  int high;

  __device__ static WideWire of(std::int64_t value) {
    return WideWire{static_cast<unsigned>(value), static_cast<int>(value >> 32)};
  }
  __device__ explicit operator std::int64_t() const { return (std::int64_t{high} << 32) | low; }
  __device__ bool operator<(WideWire other) const { return std::int64_t{*this} < std::int64_t{other}; }
};

/// A code of 64 bits, and the slot that breaks its ties.
struct alignas(16) RankedWire {
  WideWire code;
  unsigned slot;

  __device__ bool operator<(const RankedWire& other) const {
    const bool ties = std::int64_t{code} == std::int64_t{other.code};
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): with no branch
    return (code < other.code) | (ties & (slot < other.slot));
  }
};

template <class Bits, bool stable>
using Wire =
    std::tuple_element_t<(sizeof(Bits) / 8) + (stable ? 1 : 0), std::tuple<int, WideWire, RankedWire>>;

/// Field by field, which keeps them in registers.
__device__ __forceinline__ WideWire select(bool mask, WideWire yes, WideWire no) {
  return WideWire{select(mask, yes.low, no.low), select(mask, yes.high, no.high)};
}
__device__ __forceinline__ RankedWire select(bool mask, RankedWire yes, RankedWire no) {
  return RankedWire{select(mask, yes.code, no.code), select(mask, yes.slot, no.slot)};
}

template <class W>
__device__ __forceinline__ W wire_of_lane(W wire, int lane) {
  if constexpr (std::is_same_v<W, RankedWire>) {
    return RankedWire{wire_of_lane(wire.code, lane), wire_of_lane(wire.slot, lane)};
  } else if constexpr (std::is_same_v<W, WideWire>) {
    return WideWire{wire_of_lane(wire.low, lane), wire_of_lane(wire.high, lane)};
  } else {
    return __shfl_sync(~0U, wire, lane);
  }
}

/// 1 and −1, which the compiler cannot fold away.
static __constant__ std::array<unsigned, 2> signs{1, ~0U};

/// Of `a` and `b`, the one that is not `taken`: a + b − taken, on the multipliers.
template <class W>
__device__ __forceinline__ W the_other(W a, W b, W taken) {
  if constexpr (std::is_same_v<W, RankedWire>) {
    return RankedWire{the_other(a.code, b.code, taken.code), the_other(a.slot, b.slot, taken.slot)};
  } else if constexpr (std::is_same_v<W, WideWire>) {
    return WideWire{the_other(a.low, b.low, taken.low), the_other(a.high, b.high, taken.high)};
  } else {
    W other;
    asm("{ .reg .b32 sum; mad.lo.s32 sum, %1, %4, %2; mad.lo.s32 %0, %3, %5, sum; }"
        : "=r"(other)
        : "r"(a), "r"(b), "r"(taken), "r"(signs[0]), "r"(signs[1]));
    return other;
  }
}

/// Comparing and selecting keep one unit of a GPU full, so every other turn hands some work to another.
template <int turn, class W>
__device__ __forceinline__ void compare_exchange(W& low, W& high) {
  const W a = low;
  const W b = high;
  if constexpr (sizeof(W) == 4) {
    low = min(a, b);
    high = turn % 2 == 0 ? max(a, b) : the_other(a, b, low);
  } else {
    const bool swap = b < a;
    low = select(swap, b, a);
    if constexpr (turn % 2 == 0) {
      high = select(swap, a, b);
    } else {
      high = the_other(a, b, low);
    }
  }
}

/// One thread's half of a comparator.
template <class W>
__device__ __forceinline__ void keep(W& mine, W other, bool is_low) {
  if constexpr (sizeof(W) == 4) {
    mine = is_low ? min(mine, other) : max(mine, other);
  } else {
    mine = select((other < mine) == is_low, other, mine);
  }
}

}  // namespace lanewise::cuda

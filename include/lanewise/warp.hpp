// What a warp does, as constexpr arithmetic: the bank conflicts of its accesses, and how busy its lanes are.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "lanewise/device.hpp"

namespace lanewise::warp {

/// Lane-cycles that did work, among all that were spent. Parts of a job add up.
struct Utilisation {
  Index busy = 0;
  Index total = 0;

  /// Counts `cycles` steps of `lanes` lanes, of which `active` did work.
  constexpr void record(Index active, Index lanes, Index cycles = 1) {
    busy += active * cycles;
    total += lanes * cycles;
  }
  /// From 0 to 1. A job of no cycles wasted none, and gives 1.
  [[nodiscard]] constexpr double share() const {
    return total == 0 ? 1 : static_cast<double>(busy) / static_cast<double>(total);
  }

  constexpr Utilisation& operator+=(const Utilisation& other) {
    busy += other.busy;
    total += other.total;
    return *this;
  }
  friend constexpr Utilisation operator+(Utilisation a, const Utilisation& b) { return a += b; }
  friend constexpr bool operator==(const Utilisation&, const Utilisation&) = default;
};

/// From `is_active(lane, cycle)`.
template <class Activity>
constexpr Utilisation utilisation(Index lanes, Index cycles, Activity is_active) {
  Utilisation result;
  for (Index cycle = 0; cycle < cycles; ++cycle) {
    for (Index lane = 0; lane < lanes; ++lane) result.record(is_active(lane, cycle) ? 1 : 0, 1);
  }
  return result;
}

/// Of `count` jobs that run in order, `lanes` at a time, where job i takes `cycles_of(i)` and each group
/// waits for its longest.
template <class Cycles>
constexpr Utilisation lockstep_utilisation(Index count, Index lanes, Cycles cycles_of) {
  Utilisation result;
  for (Index first = 0; first < count; first += lanes) {
    Index longest = 0;
    for (Index job = first; job < std::min(count, first + lanes); ++job) {
      const Index cycles = cycles_of(job);
      result.busy += cycles;
      longest = std::max(longest, cycles);
    }
    result.total += longest * lanes;
  }
  return result;
}

inline constexpr int max_banks = 1024;
/// The element of a lane that takes no part in an access.
inline constexpr Index idle = -1;

/// Shared memory, and the warp that reads it. The defaults are those of NVIDIA's GPUs, with floats.
struct Memory {
  int element_bytes = 4;
  /// At most `max_banks`.
  int banks = 32;
  /// A power of two.
  int bank_bytes = 4;
  int lanes = 32;

  /// An element is moved in the widest pieces, up to 16 bytes, that stay aligned.
  [[nodiscard]] constexpr int piece_bytes() const { return std::gcd(element_bytes, 16); }
  [[nodiscard]] constexpr int piece_words() const { return std::max(1, piece_bytes() / bank_bytes); }
  /// Only lanes that are served together can conflict: half a warp for 8 bytes, and a quarter for 16.
  [[nodiscard]] constexpr int lanes_served_together() const { return std::max(1, banks / piece_words()); }
  /// The bank of an element's first byte.
  [[nodiscard]] constexpr int bank_of(Index element) const {
    return static_cast<int>(element * element_bytes / bank_bytes % banks);
  }
};

/// The cost of accesses. In one pass each bank gives one word, to all the lanes that want it.
struct BankConflicts {
  Index passes = 0;
  /// With no conflicts.
  Index ideal_passes = 0;
  /// The most words that one bank had to give in turn: 2 is a two-way conflict.
  int ways = 0;

  [[nodiscard]] constexpr Index count() const { return passes - ideal_passes; }
  [[nodiscard]] constexpr bool none() const { return count() == 0; }

  constexpr BankConflicts& operator+=(const BankConflicts& other) {
    passes += other.passes;
    ideal_passes += other.ideal_passes;
    ways = std::max(ways, other.ways);
    return *this;
  }
  friend constexpr BankConflicts operator+(BankConflicts a, const BankConflicts& b) { return a += b; }
  friend constexpr bool operator==(const BankConflicts&, const BankConflicts&) = default;
};

namespace detail {

/// Of lanes [first, end), which read the piece that starts `offset` bytes into their elements.
template <class Pattern>
constexpr BankConflicts served_together(const Memory& memory, Pattern& element_of, int first, int end,
                                        int offset) {
  std::array<Index, max_banks> distinct;
  Index* const words = distinct.data();
  int count = 0;
  int ways = 0;
  for (int lane = first; lane < end; ++lane) {
    const Index element = element_of(lane);
    if (element < 0) continue;
    const Index start = ((element * memory.element_bytes) + offset) / memory.bank_bytes;
    for (Index word = start; word < start + memory.piece_words(); ++word) {
      int earlier = 0;
      int rivals = 0;
      for (; earlier < count && words[earlier] != word; ++earlier) {
        if ((word - words[earlier]) % memory.banks == 0) ++rivals;
      }
      if (earlier < count) continue;
      words[count++] = word;
      ways = std::max(ways, rivals + 1);
    }
  }
  return BankConflicts{ways, (count + memory.banks - 1) / memory.banks, ways};
}

}  // namespace detail

/// Of one access, in which each lane reads or writes element `element_of(lane)`, or is `idle`.
template <class Pattern>
constexpr BankConflicts bank_conflicts(const Memory& memory, Pattern element_of) {
  const int together = memory.lanes_served_together();
  BankConflicts result;
  for (int offset = 0; offset < memory.element_bytes; offset += memory.piece_bytes()) {
    for (int first = 0; first < memory.lanes; first += together) {
      result += detail::served_together(memory, element_of, first, std::min(memory.lanes, first + together),
                                        offset);
    }
  }
  return result;
}

/// Of `accesses` of them, given by `element_of(access, lane)`.
template <class Pattern>
constexpr BankConflicts bank_conflicts(const Memory& memory, int accesses, Pattern element_of) {
  BankConflicts result;
  for (int access = 0; access < accesses; ++access) {
    result += bank_conflicts(memory, [&](int lane) { return element_of(access, lane); });
  }
  return result;
}

/// A place in a row-major tile. A lane whose row or column is negative is idle.
struct Cell {
  Index row = 0;
  Index column = 0;

  /// Where rows start `pitch` elements apart.
  [[nodiscard]] constexpr Index element(Index pitch) const {
    return row < 0 || column < 0 ? Index{idle} : (row * pitch) + column;
  }
};

/// The fewest elements to add to each row of `columns` so that no access to `cell_of(access, lane)` has a
/// conflict. None if no padding does it.
template <class Pattern>
constexpr std::optional<int> smallest_padding(const Memory& memory, Index columns, int accesses,
                                              Pattern cell_of) {
  // Banks repeat after one period. A second is tried, since short rows may share words that longer ones do
  // not.
  const int span = memory.banks * memory.bank_bytes;
  const int period = span / std::gcd(span, memory.element_bytes);
  for (int padding = 0; padding < 2 * period; ++padding) {
    bool is_free = true;
    for (int access = 0; access < accesses && is_free; ++access) {
      const auto element_of = [&](int lane) { return cell_of(access, lane).element(columns + padding); };
      is_free = bank_conflicts(memory, element_of).none();
    }
    if (is_free) return padding;
  }
  return std::nullopt;
}

}  // namespace lanewise::warp

#pragma once

#include <cstdint>
#include <vector>

#include "core/context.hpp"
#include "lanewise/sort.hpp"
#include "sort/codec.hpp"

namespace lanewise::sorting {

/// Places in a row are held in 32 bits.
inline constexpr Index longest_row = (Index{1} << 32) - 1;
/// The longest rows that the kernels take with other rows' keys between their own.
inline constexpr Index longest_interleaved_row = 512;

struct alignas(16) Row {
  Index first = 0;
  Index length = 0;
};

/// The middle axis of a row-major (count / step, length, step) array, or else segments.
struct Rows {
  Index count = 0;
  Index length = 0;
  /// From one key of a row to the next.
  Index step = 1;
  const Index* offsets = nullptr;
  /// The offset of element 0.
  Index origin = 0;

  [[nodiscard]] LANEWISE_INLINE Row operator[](Index row) const {
    if (offsets != nullptr) return Row{offsets[row] - origin, offsets[row + 1] - offsets[row]};
    if (step == 1) return Row{row * length, length};
    return Row{(row / step * step * length) + (row % step), length};
  }

  /// These two need a step of 1.
  [[nodiscard]] Index keys() const { return offsets != nullptr ? offsets[count] - origin : count * length; }
  [[nodiscard]] Rows slice(Index first, Index end) const {
    if (offsets == nullptr) return {.count = end - first, .length = length};
    return {.count = end - first, .offsets = offsets + first, .origin = offsets[first]};
  }
};

/// Throws an error that names the first fault in offsets on the host, if they have one.
void check_offsets(const Index* offsets, Index segments, Index keys);

/// Kernel: writes `sorted` alone, which may be `keys`; or `medians`; or, stably, any of `order`, `sorted` and
/// `sorted_values`. It checks the offsets.
template <class Bits>
struct SortRows {
  Rows rows;
  Index size = 0;
  Codec<Bits> codec;
  SortMethod method = SortMethod::automatic;
  const Bits* keys = nullptr;
  Bits* sorted = nullptr;
  void* medians = nullptr;
  Index* order = nullptr;
  int value_bytes = 0;
  const void* values = nullptr;
  void* sorted_values = nullptr;

  [[nodiscard]] LANEWISE_INLINE bool is_stable() const { return order != nullptr || values != nullptr; }

  /// What `order` counts from, in a row that starts at `first`.
  [[nodiscard]] LANEWISE_INLINE Index order_origin(Index first) const {
    return rows.offsets != nullptr ? 0 : first;
  }

  LANEWISE_INLINE void move_pair(Index from, Index to) const {
    const Bits key = keys[from];
    if (value_bytes == 4) {
      static_cast<std::int32_t*>(sorted_values)[to] = static_cast<const std::int32_t*>(values)[from];
    } else {
      static_cast<std::int64_t*>(sorted_values)[to] = static_cast<const std::int64_t*>(values)[from];
    }
    sorted[to] = key;
  }

  /// From `key_at(i)`, the sorted row.
  template <class KeyAt>
  LANEWISE_INLINE void write_median(Index row, Index length, const KeyAt& key_at) const {
    if (length == 0) {
      codec.write_no_median(medians, row);
    } else {
      codec.write_median(medians, row, key_at((length - 1) / 2), key_at(length / 2), key_at(length - 1));
    }
  }
};

/// A row that is too long for a block of the GPU.
struct LongRow {
  Index number;
  Row keys;
};

/// Kernel, for the GPU alone: the part of a job that is in these rows.
template <class Bits>
struct SortLongRows {
  SortRows<Bits> job;
  std::vector<LongRow> rows;
};

}  // namespace lanewise::sorting

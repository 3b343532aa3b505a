// A sparse matrix repacked so that each lane takes one row. Rows come in slices of 32, and slices in windows.
#pragma once

#include <cstdint>

#include "core/memory.hpp"
#include "core/portable.hpp"

namespace lanewise::linalg {

inline constexpr int slice_rows = 32;
inline constexpr int window_slices = 32;
inline constexpr int window_rows = window_slices * slice_rows;
/// A longer row is cut into pieces, whose entries lie along the lanes.
inline constexpr int longest_sliced_row = 64;
inline constexpr int piece_entries = 2048;

enum class SliceKind : std::uint8_t {
  /// Its indices are 32 `Slot`s, and then 32 columns for each 32 values. A window's scattered slices share
  /// their
  /// rows out by length, so that little is padding.
  scattered,
  /// Its entries lie on a few diagonals, so x is loaded and not gathered. Its indices are `Diagonal`s, with
  /// 32
  /// values each.
  banded,
  /// Banded, with one value for each diagonal.
  stencil,
};

struct Slice {
  Index first_value;
  Index first_index;
  int width;
  SliceKind kind;
  /// A scattered slice's columns then have 16 bits, and count from its window's first row.
  bool is_near;
};

struct alignas(8) Diagonal {
  /// Column minus row.
  std::int32_t offset;
  /// A bit for each row that has an entry on it.
  std::uint32_t rows;
};

/// Which row a lane of a scattered slice works on.
struct alignas(4) Slot {
  /// Within the window.
  std::uint16_t row;
  /// If not, the lane is all padding, and the row is long or empty.
  bool holds_entries;
};

template <class E>
struct Slices {
  Slice* slices;
  std::int32_t* indices;
  E* values;

  Index pieces;
  /// Where each row's pieces start, and where each piece's entries do. Null with no pieces.
  Index* first_pieces;
  Index* first_entries;
  std::int32_t* piece_columns;
  E* piece_values;
};

/// 32-bit or 64-bit integers.
struct AnyIndices {
  const void* data;
  bool wide;

  LANEWISE_INLINE Index operator[](Index i) const {
    return wide ? static_cast<const std::int64_t*>(data)[i] : static_cast<const std::int32_t*>(data)[i];
  }
};

/// Compressed rows on the working device.
struct Pattern {
  Index rows;
  Index columns;
  Index entries;
  AnyIndices row_starts;
  AnyIndices column_indices;
};

/// Counts, or offsets, of what windows hold.
struct WindowSize {
  Index values = 0;
  Index indices = 0;
  Index pieces = 0;
  Index piece_entries = 0;
};

/// Kernel: sums each row's diagonal entries, and sets `faulty` if an index or a value is out of range.
template <class E>
struct CheckRows {
  Pattern pattern;
  const E* values;
  E* diagonal;
  int* faulty;
};

/// Kernel: chooses each slice's kind and width, and counts what each window holds.
template <class E>
struct PlanSlices {
  Pattern pattern;
  const E* values;
  Slice* slices;
  WindowSize* sizes;
};

/// Kernel: moves the entries to where they were planned.
template <class E>
struct FillSlices {
  Pattern pattern;
  const E* values;
  const WindowSize* offsets;
  Slices<E> packed;
  /// Scratch, for each piece.
  Index* piece_sources;
};

}  // namespace lanewise::linalg

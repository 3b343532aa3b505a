#include <limits>

#include "linalg/elements.hpp"
#include "linalg/loops.hpp"
#include "linalg/slices.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

using linalg::Diagonal;
using linalg::longest_sliced_row;
using linalg::Pattern;
using linalg::Slice;
using linalg::slice_rows;
using linalg::SliceKind;
using linalg::Slot;
using linalg::window_rows;
using linalg::window_slices;
using linalg::WindowSize;

template <class E>
LANEWISE_INLINE bool is_finite(const E& value) {
  if constexpr (is_complex<E>) {
    return is_finite(value.re) && is_finite(value.im);
  } else {
    return abs(value) <= std::numeric_limits<E>::max();
  }
}

template <class E>
LANEWISE_INLINE bool is_same(const E& a, const E& b) {
  if constexpr (is_complex<E>) {
    return a.re == b.re && a.im == b.im;
  } else {
    return a == b;
  }
}

LANEWISE_INLINE Index length_of(const Pattern& pattern, Index row) {
  return row < pattern.rows ? pattern.row_starts[row + 1] - pattern.row_starts[row] : 0;
}

/// The entries that a row has in its slice.
LANEWISE_INLINE int sliced_length(const Pattern& pattern, Index row) {
  const Index length = length_of(pattern, row);
  return length > longest_sliced_row ? 0 : static_cast<int>(length);
}

LANEWISE_INLINE Index slices_of(const Pattern& pattern) {
  return ceil_div<Index>(pattern.rows, slice_rows);
}

LANEWISE_INLINE Index end_of_window(const Pattern& pattern, Index window) {
  const Index end = (window + 1) * window_slices;
  return end < slices_of(pattern) ? end : slices_of(pattern);
}

/// Whether 16 bits reach from the window's first row to every column of the slice.
[[gnu::noinline]] LANEWISE_HD bool lies_near(const Pattern& pattern, Index slice) {
  const Index least = (slice / window_slices * window_rows) + std::numeric_limits<std::int16_t>::min();
  const Index end_row = (slice + 1) * slice_rows < pattern.rows ? (slice + 1) * slice_rows : pattern.rows;
  const Index first = pattern.row_starts[slice * slice_rows];
  const Index end = pattern.row_starts[end_row];
  if (end - first > Index{slice_rows} * longest_sliced_row) return false;
  for (Index entry = first; entry < end; ++entry) {
    if (static_cast<std::uint64_t>(pattern.column_indices[entry] - least) > 0xFFFF) return false;
  }
  return true;
}

/// The diagonals of one slice, from left to right.
struct Band {
  static constexpr int most_diagonals = 32;
  std::array<Diagonal, most_diagonals> diagonals;
  int count = 0;

  /// False if the slice is better left scattered.
  [[gnu::noinline]] LANEWISE_HD bool find(const Pattern& pattern, Index first_row) {
    if (first_row + slice_rows > pattern.rows) return false;
    for (unsigned lane = 0; lane < slice_rows; ++lane) {
      const Index row = first_row + lane;
      const Index end = pattern.row_starts[row + 1];
      int at = 0;
      for (Index entry = pattern.row_starts[row]; entry < end; ++entry, ++at) {
        const auto offset = static_cast<std::int32_t>(pattern.column_indices[entry] - row);
        if (at == count || diagonals[at].offset != offset) {
          const bool in_order = at == 0 || diagonals[at - 1].offset < offset;
          const bool in_range = first_row + offset >= 0 && first_row + offset + slice_rows <= pattern.columns;
          if (!in_order || !in_range || !seek(at, offset)) return false;
        }
        diagonals[at].rows |= 1U << lane;
      }
    }
    const Index entries = pattern.row_starts[first_row + slice_rows] - pattern.row_starts[first_row];
    return Index{2} * count * slice_rows <= 3 * entries;
  }

  /// Moves `at` on to the diagonal, which is added if there is room.
  LANEWISE_HD bool seek(int& at, std::int32_t offset) {
    while (at < count && diagonals[at].offset < offset) ++at;
    if (at < count && diagonals[at].offset == offset) return true;
    if (count == most_diagonals) return false;
    for (int later = count++; later > at; --later) diagonals[later] = diagonals[later - 1];
    diagonals[at] = Diagonal{offset, 0};
    return true;
  }

  /// Calls `visit(diagonal, lane, value)` for each of the slice's `values`, in their order.
  template <class E, class Visit>
  LANEWISE_INLINE void for_each_entry(const E* values, const Visit& visit) const {
    for (unsigned lane = 0; lane < slice_rows; ++lane) {
      for (int k = 0; k < count; ++k) {
        if ((diagonals[k].rows >> lane & 1U) != 0) visit(k, lane, *values++);
      }
    }
  }

  template <class E>
  LANEWISE_HD bool is_constant(const E* values) const {
    std::array<E, most_diagonals> first;
    bool constant = true;
    for_each_entry(values, [&](int k, unsigned lane, const E& value) {
      if ((diagonals[k].rows & ((1U << lane) - 1)) == 0) first[k] = value;
      constant &= is_same(first[k], value);
    });
    return constant;
  }
};

/// For each length, how many rows of a window's scattered slices are longer: its first rank among them.
struct Ranks {
  std::array<int, longest_sliced_row + 1> first{};

  LANEWISE_HD Ranks(const Pattern& pattern, const Slice* slices, Index window) {
    for (Index slice = window * window_slices; slice < end_of_window(pattern, window); ++slice) {
      if (slices[slice].kind != SliceKind::scattered) continue;
      for (int lane = 0; lane < slice_rows; ++lane)
        ++first[sliced_length(pattern, (slice * slice_rows) + lane)];
    }
    for (int length = longest_sliced_row, longer = 0; length >= 0; --length) {
      const int count = first[length];
      first[length] = longer;
      longer += count;
    }
  }

  [[nodiscard]] LANEWISE_HD int length_at(int rank) const {
    int length = 0;
    while (first[length] > rank) ++length;
    return length;
  }
};

[[gnu::noinline]] LANEWISE_HD WindowSize plan_window(const Pattern& pattern, Slice* slices, Index window) {
  const Ranks ranks(pattern, slices, window);
  WindowSize size;
  bool is_near = true;
  for (Index index = window * window_slices; index < end_of_window(pattern, window); ++index)
    is_near = is_near && slices[index].is_near;
  int rank = 0;
  for (Index index = window * window_slices; index < end_of_window(pattern, window); ++index) {
    Slice& slice = slices[index];
    slice.first_value = size.values;
    slice.first_index = size.indices;
    slice.is_near = is_near;
    const bool scattered = slice.kind == SliceKind::scattered;
    if (scattered) slice.width = ranks.length_at(slice_rows * rank++);
    // Whole slices of both keep every vector aligned.
    const Index width = slice.width;
    size.values += slice.kind == SliceKind::stencil ? round_up<Index>(width, 8) : width * slice_rows;
    size.indices +=
        scattered ? slice_rows + (width * slice_rows / (is_near ? 2 : 1)) : round_up<Index>(2 * width, 8);
    for (int lane = 0; scattered && lane < slice_rows; ++lane) {
      const Index length = length_of(pattern, (index * slice_rows) + lane);
      if (length <= longest_sliced_row) continue;
      size.pieces += ceil_div<Index>(length, linalg::piece_entries);
      size.piece_entries += length;
    }
  }
  return size;
}

/// Moves a window's slices to their offsets, and deals its rows out to the scattered ones.
[[gnu::noinline]] LANEWISE_HD void place_window(const Pattern& pattern, Slice* slices, std::int32_t* indices,
                                                Index window, const WindowSize& offset) {
  Ranks ranks(pattern, slices, window);
  std::array<Slot*, window_slices> slots;
  int scattered = 0;
  for (Index index = window * window_slices; index < end_of_window(pattern, window); ++index) {
    Slice& slice = slices[index];
    slice.first_value += offset.values;
    slice.first_index += offset.indices;
    if (slice.kind == SliceKind::scattered)
      slots[scattered++] = reinterpret_cast<Slot*>(indices + slice.first_index);
  }
  for (Index index = window * window_slices; index < end_of_window(pattern, window); ++index) {
    if (slices[index].kind != SliceKind::scattered) continue;
    for (Index row = index * slice_rows; row < (index + 1) * slice_rows; ++row) {
      const int length = sliced_length(pattern, row);
      const int rank = ranks.first[length]++;
      slots[rank / slice_rows][rank % slice_rows] =
          Slot{static_cast<std::uint16_t>(row % window_rows), length > 0};
    }
  }
}

template <class E>
LANEWISE_HD void cut_long_rows(const linalg::FillSlices<E>& job, Index window) {
  const Pattern& pattern = job.pattern;
  Index piece = job.offsets[window].pieces;
  Index entry = job.offsets[window].piece_entries;
  for (Index row = window * window_rows; row < (window + 1) * window_rows && row < pattern.rows; ++row) {
    const Index length = length_of(pattern, row);
    for (Index done = 0; length > longest_sliced_row && done < length; ++piece) {
      const Index taken = length - done < linalg::piece_entries ? length - done : linalg::piece_entries;
      job.piece_sources[piece] = pattern.row_starts[row] + done;
      done += taken;
      job.packed.first_entries[piece + 1] = entry += taken;
    }
    job.packed.first_pieces[row + 1] = piece;
  }
  if (window == 0) job.packed.first_pieces[0] = job.packed.first_entries[0] = 0;
}

template <class E>
LANEWISE_HD void fill_band(const linalg::FillSlices<E>& job, const Slice& slice, Index first_row) {
  Band band;
  band.find(job.pattern, first_row);
  auto* const diagonals = reinterpret_cast<Diagonal*>(job.packed.indices + slice.first_index);
  for (int k = 0; k < band.count; ++k) diagonals[k] = band.diagonals[k];
  E* const values = job.packed.values + slice.first_value;
  const bool banded = slice.kind == SliceKind::banded;
  for (int i = 0; banded && i < band.count * slice_rows; ++i) values[i] = E{};
  band.for_each_entry(
      job.values + job.pattern.row_starts[first_row],
      [&](int k, unsigned lane, const E& value) { values[banded ? (k * slice_rows) + lane : k] = value; });
}

template <class E>
LANEWISE_HD void fill_scattered(const linalg::FillSlices<E>& job, const Slice& slice,
                                Index first_window_row) {
  std::int32_t* const indices = job.packed.indices + slice.first_index;
  E* const values = job.packed.values + slice.first_value;
  const Pattern pattern = job.pattern;
  const E* const source = job.values;
  const int width = slice.width;
  const bool is_near = slice.is_near;
  // Longer rows come first, and lend their start to any with no entries.
  Index first = 0;
  for (int lane = 0; lane < slice_rows; ++lane) {
    const Slot slot = reinterpret_cast<const Slot*>(indices)[lane];
    const Index row = first_window_row + slot.row;
    const int length = sliced_length(pattern, row);
    if (slot.holds_entries) first = pattern.row_starts[row];
    // Padding repeats a column of its row, whose x is then in cache, and spreads no NaN to other rows.
    for (int k = 0; k < width; ++k) {
      const Index entry = k < length ? first + k : first;
      const Index column = pattern.column_indices[entry];
      if (is_near) {
        reinterpret_cast<std::int16_t*>(indices + slice_rows)[(k * slice_rows) + lane] =
            static_cast<std::int16_t>(column - first_window_row);
      } else {
        indices[((k + 1) * slice_rows) + lane] = static_cast<std::int32_t>(column);
      }
      values[(k * slice_rows) + lane] = source[entry] * static_cast<Scalar<E>>(k < length);
    }
  }
}

/// A window's rows are read out of order, so a CPU asks for the next window's meanwhile.
template <class E>
LANEWISE_INLINE void fetch_next_window(const linalg::FillSlices<E>& job, Index first_row) {
  const Pattern& pattern = job.pattern;
  const Index row = first_row + window_rows;
  if (lane_count<float> == 1 || row + slice_rows > pattern.rows) return;
  const Index words = pattern.column_indices.wide ? 2 : 1;
  for (Index entry = pattern.row_starts[row]; entry < pattern.row_starts[row + slice_rows]; entry += 4) {
    fetch_ahead(job.values, entry);
    fetch_ahead(static_cast<const std::int32_t*>(pattern.column_indices.data), entry * words);
  }
}

template <class E>
void execute(const Context& context, const linalg::CheckRows<E>& job) {
  for_each(context, job.pattern.rows, [=] LANEWISE_HD(Index row) {
    const Pattern& pattern = job.pattern;
    const Index first = pattern.row_starts[row];
    const Index end = pattern.row_starts[row + 1];
    const bool in_range = first >= 0 && first <= end && end <= pattern.entries && (row > 0 || first == 0);
    bool sound = in_range;
    E diagonal{};
    for (Index entry = first; in_range && entry < end; ++entry) {
      const Index column = pattern.column_indices[entry];
      const E value = job.values[entry];
      sound &= static_cast<std::uint64_t>(column) < static_cast<std::uint64_t>(pattern.columns);
      diagonal += value * static_cast<Scalar<E>>(column == row);
    }
    job.diagonal[row] = diagonal;
    // A value that is not finite has spoilt the sum, even where it was multiplied by zero.
    if (!sound || !is_finite(diagonal)) *job.faulty = 1;
  });
}

template <class E>
void execute(const Context& context, const linalg::PlanSlices<E>& job) {
  const Pattern pattern = job.pattern;
  for_each_task(context, slices_of(pattern), pattern.entries, [=] LANEWISE_HD(Index index) {
    Band band;
    Slice slice{0, 0, 0, SliceKind::scattered, true};
    if (band.find(pattern, index * slice_rows)) {
      const bool constant = band.is_constant(job.values + pattern.row_starts[index * slice_rows]);
      slice.kind = constant ? SliceKind::stencil : SliceKind::banded;
      slice.width = band.count;
    } else {
      slice.is_near = lies_near(pattern, index);
    }
    job.slices[index] = slice;
  });
  for_each_task(
      context, ceil_div<Index>(pattern.rows, window_rows), pattern.rows,
      [=] LANEWISE_HD(Index window) { job.sizes[window] = plan_window(pattern, job.slices, window); });
}

template <class E>
void execute(const Context& context, const linalg::FillSlices<E>& job) {
  const Index rows = job.pattern.rows;
  for_each_task(context, ceil_div<Index>(rows, window_rows), rows, [=] LANEWISE_HD(Index window) {
    place_window(job.pattern, job.packed.slices, job.packed.indices, window, job.offsets[window]);
    if (job.packed.pieces > 0) cut_long_rows(job, window);
  });
  for_each_task(context, slices_of(job.pattern), job.pattern.entries, [=] LANEWISE_HD(Index index) {
    const Slice slice = job.packed.slices[index];
    if (slice.kind == SliceKind::scattered) {
      fetch_next_window(job, index * slice_rows);
      fill_scattered(job, slice, index / window_slices * window_rows);
    } else {
      fill_band(job, slice, index * slice_rows);
    }
  });
  const Index sharers = context.on_gpu() ? slice_rows : 1;
  const Index pieces = job.packed.pieces;
  for_each_task(context, pieces * sharers, pieces * longest_sliced_row, [=] LANEWISE_HD(Index task) {
    const Index piece = task / sharers;
    const Index first = job.packed.first_entries[piece];
    const Index count = job.packed.first_entries[piece + 1] - first;
    const Index source = job.piece_sources[piece];
    for (Index i = task % sharers; i < count; i += sharers) {
      job.packed.piece_columns[first + i] = static_cast<std::int32_t>(job.pattern.column_indices[source + i]);
      job.packed.piece_values[first + i] = job.values[source + i];
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_FOR_ELEMENTS(linalg::CheckRows)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::PlanSlices)
LANEWISE_EXPORT_FOR_ELEMENTS(linalg::FillSlices)

}  // namespace lanewise

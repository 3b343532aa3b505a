// Moves lines of any layout into the lanes of columns and back. Line l is lane l % lanes of column l / lanes.
#pragma once

#include <bit>

#include "fft/columns_cpu.hpp"
#include "fft/lines.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise::LANEWISE_TARGET {

/// Calls `visit(i, row)` for each row of lines that lie side by side, prefetching rows that are far apart.
template <class T, class Visit>
LANEWISE_INLINE void for_each_row(const fft::PairedLines<T>& array, int lines, const Visit& visit) {
  const auto rows = static_cast<int>(ceil_div<Index>(array.scalars, 2));
  const Index bytes = lines * array.stride * Index{sizeof(T)};
  const int prefetched = rows > 2 * prefetch_rows ? rows - prefetch_rows : 0;
  T* row = array.data;
  for (int i = 0; i < rows; ++i, row += array.step) {
    if (i < prefetched) {
      prefetch(row + (prefetch_rows * array.step), bytes);
      if (array.stride == 1) prefetch(row + (prefetch_rows * array.step) + array.gap, bytes);
    }
    visit(i, row);
  }
}

/// Squares visit memory in an order that the hardware does not foresee. So each square prefetches its share
/// of the lines to come, in the order of their addresses.
template <class E>
class LinePrefetcher {
 public:
  explicit LinePrefetcher(const fft::PairedLines<E>& lines)
      : dense_(lines.stride >= lines.scalars && lines.stride <= lines.scalars + 2),
        line_bytes_(lines.scalars * Index{sizeof(E)}),
        skip_(dense_ ? 0 : (lines.stride * Index{sizeof(E)}) - round_up<Index>(line_bytes_, cache_line)),
        next_(reinterpret_cast<const char*>(lines.data + (lanes * lines.stride))),
        left_(line_bytes_) {}

  LANEWISE_INLINE void advance() {
    constexpr Index square_bytes = sizeof(E) * lanes * lanes;
    if (dense_) {
      prefetch(next_, square_bytes);
      next_ += square_bytes;
      return;
    }
    for (Index done = 0; done < square_bytes; done += cache_line) {
      prefetch(next_, 1);
      next_ += cache_line;
      left_ -= cache_line;
      if (left_ > 0) continue;
      next_ += skip_;
      left_ = line_bytes_;
    }
  }

 private:
  static constexpr int lanes = lane_count<std::remove_const_t<E>>;
  bool dense_;
  Index line_bytes_;
  Index skip_;
  const char* next_;
  Index left_;
};

/// Transposes squares of contiguous lines.
template <class T, class Put>
LANEWISE_INLINE void gather_along(const fft::PairedLines<const T>& from, int lines, const Put& put) {
  constexpr int lanes = lane_count<T>;
  LinePrefetcher prefetcher(from);
  const auto square = [&](Index first, Index scalars, int present) __attribute__((always_inline)) {
    prefetcher.advance();
    std::array<Lane<T>, lanes> tile;
    const T* at = from.data + first;
    LANEWISE_UNROLL
    for (int line = 0; line < lanes; ++line, at += line < present ? from.stride : 0)
      tile[line] = load(at, scalars);
    transpose(tile);
    LANEWISE_UNROLL
    for (int p = 0; p < lanes; p += 2) {
      if (p < scalars) put(static_cast<int>(first / 2) + (p / 2), Point<T>{tile[p], tile[p + 1]});
    }
  };
  Index first = 0;
  for (; lines == lanes && first + lanes <= from.scalars; first += lanes) square(first, lanes, lanes);
  for (; first < from.scalars; first += lanes) square(first, from.scalars - first, lines);
}

template <class T, class Take>
LANEWISE_INLINE void scatter_along(const fft::PairedLines<T>& to, int lines, const Take& take) {
  constexpr int lanes = lane_count<T>;
  LinePrefetcher prefetcher(to);
  const auto square = [&](Index first, Index scalars, int present) __attribute__((always_inline)) {
    prefetcher.advance();
    std::array<Lane<T>, lanes> tile;
    LANEWISE_UNROLL
    for (int p = 0; p < lanes; p += 2) {
      const Point<T> value = take(static_cast<int>(first / 2) + (p < scalars ? p / 2 : 0));
      tile[p] = value.re;
      tile[p + 1] = value.im;
    }
    transpose(tile);
    T* at = to.data + first;
    LANEWISE_UNROLL
    for (int line = 0; line < lanes; ++line, at += to.stride) {
      if (line < present) store(at, tile[line], scalars);
    }
  };
  Index first = 0;
  for (; lines == lanes && first + lanes <= to.scalars; first += lanes) square(first, lanes, lanes);
  for (; first < to.scalars; first += lanes) square(first, to.scalars - first, lines);
}

/// Calls `put(column, i, point)` for each pair i. Lanes past the last line hold zeros or copies.
template <class T, class Put>
[[gnu::noinline]] void gather(const fft::PairedLines<const T> from, int lines, const Put put) {
  constexpr int lanes = lane_count<T>;
  if (from.stride == 2 && from.gap == 1 && from.scalars % 2 == 0) {
    for_each_row(from, lines, [&](int i, const T* row) {
      for (int c = 0; c * lanes < lines; ++c)
        put(c, i, load_pairs(row + (2 * c * lanes), 2 * (lines - (c * lanes))));
    });
  } else if (from.stride == 1) {
    for_each_row(from, lines, [&](int i, const T* row) {
      const int second = (2 * i) + 1 < from.scalars ? lines : 0;
      for (int c = 0, line = 0; line < lines; ++c, line += lanes)
        put(c, i, {load(row + line, lines - line), load(row + from.gap + line, second - line)});
    });
  } else {
    for (int c = 0; c * lanes < lines; ++c) {
      const fft::PairedLines<const T> group = from.from_line(c * lanes);
      const int present = min(lanes, lines - (c * lanes));
      if (from.is_contiguous()) {
        gather_along(group, present, [&](int i, const Point<T>& value) { put(c, i, value); });
        continue;
      }
      for (int i = 0; 2 * i < from.scalars; ++i) {
        std::array<T, std::size_t{2} * lanes> parts{};
        for (int p = 0; p < min<Index>(2, from.scalars - (2 * i)); ++p) {
          const T* part = &group.part((2 * i) + p);
          for (int line = 0; line < present; ++line) parts[(p * lanes) + line] = part[line * from.stride];
        }
        put(c, i, {load(parts.data()), load(parts.data() + lanes)});
      }
    }
  }
}

/// Stores `take(column, i)` as each pair i.
template <class T, class Take>
[[gnu::noinline]] void scatter(const fft::PairedLines<T> to, int lines, const Take take) {
  constexpr int lanes = lane_count<T>;
  if (to.stride == 2 && to.gap == 1 && to.scalars % 2 == 0) {
    for_each_row(to, lines, [&](int i, T* row) {
      for (int c = 0; c * lanes < lines; ++c)
        store_pairs(row + (2 * c * lanes), take(c, i), 2 * (lines - (c * lanes)));
    });
  } else if (to.stride == 1) {
    for_each_row(to, lines, [&](int i, T* row) {
      const int second = (2 * i) + 1 < to.scalars ? lines : 0;
      for (int c = 0, line = 0; line < lines; ++c, line += lanes) {
        const Point<T> value = take(c, i);
        store(row + line, value.re, lines - line);
        store(row + to.gap + line, value.im, second - line);
      }
    });
  } else {
    for (int c = 0; c * lanes < lines; ++c) {
      const fft::PairedLines<T> group = to.from_line(c * lanes);
      const int present = min(lanes, lines - (c * lanes));
      if (to.is_contiguous()) {
        scatter_along(group, present, [&](int i) { return take(c, i); });
        continue;
      }
      for (int i = 0; 2 * i < to.scalars; ++i) {
        const auto parts = std::bit_cast<std::array<T, std::size_t{2} * lanes>>(take(c, i));
        for (int p = 0; p < min<Index>(2, to.scalars - (2 * i)); ++p) {
          T* part = &group.part((2 * i) + p);
          for (int line = 0; line < present; ++line) part[line * to.stride] = parts[(p * lanes) + line];
        }
      }
    }
  }
}

}  // namespace lanewise::LANEWISE_TARGET

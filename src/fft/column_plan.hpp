// The CPU's method for many lines: each lane of a vector transforms a line of its own.
#pragma once

#include "fft/line_transform.hpp"
#include "fft/lines.hpp"
#include "fft/root_table.hpp"

namespace lanewise::fft {

/// The length of the complex transform behind a line: a real signal of even length is transformed as pairs.
constexpr Index complex_length(Index length, bool real) {
  return real && length % 2 == 0 ? length / 2 : length;
}

template <class T>
struct ColumnPlan {
  ColumnPlan(const Context& context, Index signal_length, bool real)
      : length(static_cast<int>(complex_length(signal_length, real))),
        paired(length != signal_length),
        line(context, {.length = length}),
        positions(line.tables().positions, line.tables().positions + length) {
    positions.push_back(line.tables().passes.size);
    if (paired) untangling = untangling_twiddles<T>(context, length);
  }

  /// Points in a column: its transform's, and one more for the last frequency of a real signal.
  [[nodiscard]] Index pitch() const { return line.tables().passes.size + 1; }

  int length;
  bool paired;
  LineTransform<T> line;
  /// Where a column holds each frequency up to `length`.
  std::vector<int> positions;
  PartedTable<T> untangling;
};

/// Kernel, on the calling thread. `scratch` holds `columns` columns, which are filled together.
template <class T>
struct TransformColumns {
  const ColumnPlan<T>& plan;
  const Lines<T>& lines;
  int columns;
  void* scratch;
};

}  // namespace lanewise::fft

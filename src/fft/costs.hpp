// The CPU's plans come from these estimates, in cycles, and never from timing.
#pragma once

#include "core/context.hpp"

namespace lanewise::fft {

/// A line as a matrix. If that is larger than the line, it holds Bluestein's convolution.
struct Split {
  int rows = 1;
  int columns = 1;
  double cycles = 0;

  [[nodiscard]] Index size() const { return Index{rows} * columns; }
};

/// Whether a line is a power of two of 2 to 16 vectors, and so needs no matrix.
bool fits_registers(Index length, int lanes);
Split choose_split(Index length, int lanes, Target target);
/// To transform one column in place: a line in each lane.
double column_cycles(Index length, Target target);
/// How many columns to fill together from lines that lie side by side.
int columns_together(Index length, Target target);

}  // namespace lanewise::fft

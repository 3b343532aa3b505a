// The CPU's method for one line at a time. The line is a row-major matrix: its columns are transformed, a
// column to a lane; the matrix is twiddled and transposed; and its new columns are transformed likewise.
// A length that the butterflies cannot factor is Bluestein's convolution on a larger matrix, there and back.
#pragma once

#include "fft/column_plan.hpp"
#include "fft/costs.hpp"

namespace lanewise::fft {

/// The columns of the matrix, before or after it is transposed.
template <class T>
struct SplitStage {
  SplitStage(const Context& context, int points, int columns, int lanes);

  RadixPlan<T> radices;
  int length;
  /// Vectors across the matrix, and how many of them move to or from the line together.
  int groups;
  int strip;
  /// Points from one column to the next: whole squares of lanes, and one more.
  Index pitch;
  /// Of each frequency. The rest of the last square points at the column's spare point.
  std::vector<int> positions;
};

template <class T>
struct SplitPlan {
  SplitPlan(const Context& context, Index signal_length, bool real, const Split& split);

  [[nodiscard]] bool convolves() const { return spectrum.data() != nullptr; }
  /// In scalars, as is the next.
  [[nodiscard]] Index matrix_size() const { return 2 * Index{lanes} * second.groups * second.pitch; }
  [[nodiscard]] Index strip_size() const { return 2 * Index{lanes} * first.strip * first.pitch; }
  /// Whether lines pass through a contiguous, complex copy.
  [[nodiscard]] bool copies(const Lines<T>& lines) const {
    if (!lines.in.is_contiguous() || !lines.out.is_contiguous()) return true;
    if (lines.flow == Flow::complex) return false;
    return !paired || (lines.flow == Flow::to_real && lines.in.scalars < 2 * (length + 1));
  }
  [[nodiscard]] Index scratch_bytes(const Lines<T>& lines, int threads) const {
    return (matrix_size() + (threads * strip_size()) + (copies(lines) ? 2 * (length + 1) : 0)) *
           Index{sizeof(T)};
  }

  Index length;
  bool paired;
  int lanes;
  SplitStage<T> first;
  SplitStage<T> second;
  /// Vectors of real and of imaginary parts in turn, for each group and frequency of the first stage. A large
  /// matrix keeps only the first group's, and turns them by `roots`.
  Buffer<T> twiddles;
  bool all_twiddles;
  RootTable roots;
  PartedTable<T> chirp;
  /// Of the chirp's conjugate, laid out as the transposed matrix.
  Buffer<T> spectrum;
  PartedTable<T> untangling;
};

/// Kernel: transforms the lines in turn, each with `threads` threads.
template <class T>
struct TransformSplit {
  const SplitPlan<T>& plan;
  const Lines<T>& lines;
  int threads;
  void* scratch;
};

/// Kernel: leaves the spectrum of a whole matrix of complex numbers as the second stage has it.
template <class T>
struct SplitSpectrum {
  const SplitPlan<T>& plan;
  const T* line;
  T* matrix;
};

}  // namespace lanewise::fft

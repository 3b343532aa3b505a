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
  /// Of the matrix. The last vector of a row ends with it, and so may overlap the one before.
  int width;
  /// Vectors across the matrix, and how many of them move to or from the line together.
  int groups;
  int strip;
  /// Points from one column to the next: at least a square of lanes, and one to spare.
  Index pitch;
  /// Of each frequency. In a column shorter than a square, the rest are at the spare point.
  std::vector<int> positions;

  [[nodiscard]] Index start(Index group, int lanes) const {
    return std::max<Index>(0, std::min<Index>(group * lanes, width - lanes));
  }
};

template <class T>
struct SplitPlan {
  SplitPlan(const Context& context, Index signal_length, bool real, const Split& split);

  [[nodiscard]] bool convolves() const { return spectrum.data() != nullptr; }
  /// In scalars, as is the next.
  [[nodiscard]] Index matrix_size() const { return 2 * Index{lanes} * second.groups * second.pitch; }
  [[nodiscard]] Index strip_size() const {
    return 2 * Index{lanes} *
           std::max(first.strip * first.pitch, all_twiddles ? 0 : second.strip * second.pitch);
  }
  /// Whether lines pass through a contiguous, complex copy.
  [[nodiscard]] bool copies(const Lines<T>& lines) const {
    if (!lines.in.is_contiguous() || !lines.out.is_contiguous()) return true;
    if (lines.flow == Flow::complex) return false;
    return !paired || (lines.flow == Flow::to_real && lines.in.scalars < 2 * (length + 1));
  }
  /// Whether the output can hold the transposed matrix, which then needs no memory of its own.
  [[nodiscard]] bool works_in_output(const Lines<T>& lines) const {
    constexpr Index least_bytes = Index{4} << 20;  // a smaller one is quicker in its own layout
    return length * Index{sizeof(Complex<T>)} >= least_bytes && !convolves() && lines.flow != Flow::to_real &&
           lines.in.data != lines.out.data && !copies(lines);
  }
  /// Scratch holds each thread's strip, then the matrix and the copy if they are needed.
  [[nodiscard]] Index scratch_bytes(const Lines<T>& lines, int threads) const {
    const Index scalars = (threads * strip_size()) + (works_in_output(lines) ? 0 : matrix_size()) +
                          (copies(lines) ? 2 * (length + 1) : 0);
    return scalars * Index{sizeof(T)};
  }

  /// For any lines, on one thread.
  [[nodiscard]] Index most_scratch_bytes() const {
    return (strip_size() + matrix_size() + (2 * (length + 1))) * Index{sizeof(T)};
  }

  Index length;
  bool paired;
  int lanes;
  /// The vectors that hold a whole line, if it is transformed in registers; else 0.
  int register_vectors;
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

template <class T>
using SplitKernel = void (*)(const TransformSplit<T>&);

/// Kernel: finds the quickest function for whole, contiguous lines. Calling that needs no context.
template <class T>
struct FindSplitKernel {
  const SplitPlan<T>& plan;
  bool real;
  SplitKernel<T>* found;
};

/// Kernel: leaves the spectrum of a whole matrix of complex numbers as the second stage has it.
template <class T>
struct SplitSpectrum {
  const SplitPlan<T>& plan;
  const T* line;
  T* matrix;
};

}  // namespace lanewise::fft

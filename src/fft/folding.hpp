// The spectrum of a convolution's kernel, on a grid of `sizes` times `shifts`, with no array of that size:
// for each shift the kernel is wrapped onto `sizes` with a phase ramp, and transformed.
#pragma once

#include <array>
#include <functional>

#include "core/memory.hpp"
#include "lanes/complex.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::fft {

/// Along one axis, where a lag of the kernel is stored and what it is multiplied by. 0 leaves it out.
struct Lag {
  double weight = 0;
  Index offset = 0;
};

/// kernel(m) = ∏ weight · values[Σ offset], over the axes.
template <class T>
struct LaggedKernel {
  const Complex<T>* values;
  std::function<Lag(int axis, Index lag)> lag;
};

/// Calls use(shift along the first axis, spectra), with one spectrum of `sizes` for each pair of shifts along
/// the other two. Lags run from −size to size − 1.
template <class T>
void for_each_spectrum(const Context& context, const LaggedKernel<T>& kernel, const Extent& sizes,
                       const std::array<int, 3>& shifts,
                       const std::function<void(int, const Buffer<Complex<T>>&)>& use);

template <class T>
struct FoldTerm {
  Complex<T> weight;
  Index offset;
};

/// Kernel: folded[s][n] = Σ ∏ weight · values[Σ offset], over `terms[axis]` terms along each axis. The tables
/// are [shift][n][term], and s counts the shifts of the last two axes.
template <class T>
struct Fold {
  Extent sizes;
  std::array<int, 3> shifts;
  std::array<int, 3> terms;
  std::array<const FoldTerm<T>*, 3> tables;
  const Complex<T>* values;
  Complex<T>* folded;
};

/// With a positive `floor`, each value v of a real spectrum becomes 1 / (max(v, floor) + lambda).
template <class T>
struct Inversion {
  T floor = 0;
  T lambda = 0;
};

/// Kernel: moves spectra laid out like `Fold::folded` to their places in a convolution.
template <class T>
struct PlaceSpectrum {
  Extent sizes;
  std::array<int, 3> shifts;
  int first_shift;
  std::array<const Index*, 3> offsets;
  /// From a real part to its imaginary part. 0 drops the imaginary parts.
  Index to_imaginary;
  const Complex<T>* spectra;
  Inversion<T> inversion;
  T scale;
  T* placed;
};

}  // namespace lanewise::fft

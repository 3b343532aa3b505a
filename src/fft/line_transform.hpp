#pragma once

#include <vector>

#include "fft/radix_plan.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::fft {

/// Where the lines of an array lie: element i of line (a, b, c) is at a·strides[0] + b·strides[1] +
/// c·strides[2]
/// + i·step. Lines that differ in c share a vector, so that should be the nearest axis.
struct LineLayout {
  Extent strides;
  Index step;
};

/// out[j] = out_scale[j] · Σ_i in_scale[i] · in[i] · exp(±2πi (i − in_centre)(j − out_centre) / length).
/// Fewer inputs than `length` are zero padding, and fewer outputs a crop; neither touches memory.
struct LineSpec {
  int length = 1;
  Sign sign = Sign::minus;
  int inputs = length;
  int outputs = length;
  int in_centre = 0;
  int out_centre = 0;
  /// Empty: 1.
  std::vector<double> in_scale{};
  std::vector<double> out_scale{};
};

/// Kernel: transforms every line. `in` may be `out` if each line keeps its place.
template <class T>
struct TransformLines {
  Passes<T> passes;
  int inputs;
  int outputs;
  /// Input i goes to position (i + rotation) mod size.
  int rotation;
  /// The position of each output.
  const int* positions;
  /// Each may be null. With `spectrum` the passes run forward and, after the product with it, back.
  const Complex<T>* in_factors;
  const Complex<T>* out_factors;
  const Complex<T>* spectrum;

  Extent lines;
  const Complex<T>* in;
  LineLayout in_layout;
  Complex<T>* out;
  LineLayout out_layout;
};

/// A DFT of any length along one axis. Lengths with a large prime go through Bluestein's convolution.
template <class T>
class LineTransform {
 public:
  LineTransform() = default;
  LineTransform(const Context& context, const LineSpec& spec);

  [[nodiscard]] int inputs() const { return kernel_.inputs; }
  [[nodiscard]] int outputs() const { return kernel_.outputs; }
  /// The kernel, without its arrays.
  [[nodiscard]] const TransformLines<T>& tables() const { return kernel_; }
  void apply(const Context& context, const Extent& lines, const Complex<T>* in, const LineLayout& in_layout,
             Complex<T>* out, const LineLayout& out_layout) const;

 private:
  void plan_direct(const Context& context, const LineSpec& spec);
  void plan_chirp(const Context& context, const LineSpec& spec);

  RadixPlan<T> plan_;
  Buffer<int> positions_;
  Buffer<Complex<T>> in_factors_;
  Buffer<Complex<T>> out_factors_;
  Buffer<Complex<T>> spectrum_;
  TransformLines<T> kernel_{};
};

}  // namespace lanewise::fft

#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "core/workspace.hpp"
#include "fft/folding.hpp"
#include "fft/radix_plan.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::fft {

/// The longest axis of a convolution: one such line, padded, fills the shared memory of a small GPU.
inline constexpr Index max_convolution_length = 4096;

/// The radices of a GPU line, which has a kernel of its own for each size. A `middle` of 1 is no pass.
struct GpuLine {
  int first, middle, last;
  [[nodiscard]] constexpr int size() const { return first * middle * last; }
};

/// Neighbours are close where images are common, since an image is padded to the next size.
inline constexpr std::array<GpuLine, 21> gpu_lines{{
    {4, 1, 4},   {8, 1, 4},   {8, 1, 6},   {8, 1, 8},   {8, 1, 12},  {8, 1, 16},   {16, 1, 10},
    {16, 1, 12}, {16, 1, 14}, {16, 1, 16}, {16, 1, 20}, {16, 1, 24}, {16, 1, 32},  {16, 4, 10},
    {16, 4, 12}, {16, 4, 16}, {16, 8, 10}, {16, 8, 12}, {16, 8, 16}, {16, 16, 10}, {16, 16, 16},
}};

/// Double precision, which is rarer and slow to compile, has the powers of two and a few between.
template <class T>
constexpr bool is_compiled(const GpuLine& line) {
  return sizeof(T) == 4 || std::has_single_bit<unsigned>(line.size()) || line.size() == 96 ||
         line.size() == 192;
}

/// result = λ·image + Σ_coil conj(map) · (kernel ∗ (map · image)), for each of `images` images.
template <class T>
struct ConvolutionOperands {
  const Complex<T>* image;
  /// Must not overlap `image`.
  Complex<T>* result;
  Index images = 1;
  /// (coil, *extent). Null: one map of ones. Maps and λ need a result of the image's extent.
  const Complex<T>* maps = nullptr;
  Index coils = 1;
  T lambda = 0;
  /// With maps: `result` holds the sum over earlier coils, which takes the place of λ·image.
  bool continues = false;
  /// A flag on the device. While it is set, queued GPU work does nothing.
  const int* skip = nullptr;
};

/// Kernel: either one image and its coils, or a batch with no maps. Each coil or image is a slice.
template <class T>
struct Convolve : ConvolutionOperands<T> {
  Extent extent;
  Extent result_extent;
  std::array<Passes<T>, 3> axes;
  const T* spectrum;
  /// If so, each lane of real parts is followed by a lane of imaginary parts.
  bool complex_spectrum;
  /// The slices to take at once, at most.
  Index group;
  Buffer<std::byte>* workspace;

  [[nodiscard]] Index slices() const { return this->maps != nullptr ? this->coils : this->images; }
};

struct ConvolutionShape {
  Extent image;
  Extent result = image;
  /// The least length of the transforms along each axis. `Convolution::size_for` rounds it up.
  Extent lengths = image;
  /// An axis with 2 shifts is zero-padded to twice that length; one with 1 wraps round at it.
  std::array<int, 3> shifts{};
  bool complex_spectrum = false;
};

/// Convolution of planes or volumes, fused with coil maps. The padded grid is never stored: each axis but the
/// innermost doubles the data once, and along that one the transform, the product and the inverse never leave
/// the cache or shared memory.
template <class T>
class Convolution {
 public:
  /// The length of the transforms along an axis of at least `length`.
  static Index size_for(Target target, Index length);
  /// What the spectrum and the workspace take, at most.
  static Index bytes_needed(Target target, const ConvolutionShape& shape, Index slices);

  Convolution() = default;
  /// Without `complex_spectrum`, only the Hermitian part of the kernel counts.
  Convolution(const Context& context, const ConvolutionShape& shape, const LaggedKernel<T>& kernel,
              const Inversion<T>& inversion = {});

  void apply(const Context& context, const ConvolutionOperands<T>& operands,
             Buffer<std::byte>& workspace) const;

 private:
  ConvolutionShape shape_{};
  std::array<RadixPlan<T>, 3> plans_;
  Buffer<T> spectrum_;
};

}  // namespace lanewise::fft

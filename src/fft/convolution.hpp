#pragma once

#include <array>
#include <cstddef>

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
inline constexpr std::array<GpuLine, 17> gpu_lines{{{4, 1, 4},
                                                    {8, 1, 4},
                                                    {8, 1, 6},
                                                    {8, 1, 8},
                                                    {8, 1, 12},
                                                    {8, 1, 16},
                                                    {16, 1, 10},
                                                    {16, 1, 12},
                                                    {16, 1, 14},
                                                    {16, 1, 16},
                                                    {16, 1, 20},
                                                    {16, 1, 24},
                                                    {16, 1, 32},
                                                    {16, 4, 12},
                                                    {16, 4, 16},
                                                    {16, 8, 16},
                                                    {16, 16, 16}}};

/// result = λ·image + Σ_coil conj(map) · (kernel ∗ (map · image)), for each of `images` images.
template <class T>
struct ConvolutionOperands {
  const Complex<T>* image;
  /// Must not overlap `image`.
  Complex<T>* result;
  Index images = 1;
  /// (coil, *extent). Null: one map of ones.
  const Complex<T>* maps = nullptr;
  Index coils = 1;
  T lambda = 0;
  /// A flag on the device. While it is set, queued GPU work does nothing.
  const int* skip = nullptr;
};

/// Kernel: either one image and its coils, or a batch with no maps. Each coil or image is a slice.
template <class T>
struct Convolve : ConvolutionOperands<T> {
  Extent extent;
  std::array<Passes<T>, 3> axes;
  const T* spectrum;
  /// The slices to take at once, at most.
  Index group;
  Buffer<std::byte>* workspace;

  [[nodiscard]] Index slices() const { return this->maps != nullptr ? this->coils : this->images; }

  /// Grows the workspace if it is too small.
  template <class Element>
  Element* reserve(const Context& context, Index count) const {
    const Index bytes = count * Index{sizeof(Element)};
    if (workspace->size() < bytes) {
      *workspace = {};
      *workspace = {context, bytes};
    }
    return reinterpret_cast<Element*>(workspace->data());
  }
};

/// Convolution with a kernel whose spectrum is real, fused with coil maps. The padded grid is never stored:
/// each axis but the innermost doubles the data once, and along that one the transform, the product and the
/// inverse never leave the cache or shared memory.
template <class T>
class Convolution {
 public:
  /// The length of the transforms along an axis of an image.
  static Index size_for(Target target, Index length);
  /// What the spectrum and the workspace take.
  static Index bytes_needed(Target target, const Extent& extent, Index slices);

  Convolution() = default;
  /// An axis with 2 shifts is zero-padded to twice its size; one with 1 wraps round at its size.
  Convolution(const Context& context, const Extent& extent, const std::array<int, 3>& shifts);

  [[nodiscard]] Extent sizes() const;
  [[nodiscard]] int shifts(int axis) const { return plans_[axis].passes().shifts; }

  /// The caller fills it in: frequency (f0, f1, f2) of the padded grid lies at the sum of `offsets(axis)[f]`.
  /// The transforms are not normalised.
  [[nodiscard]] T* spectrum() const { return spectrum_.data(); }
  [[nodiscard]] const Index* offsets(int axis) const { return offsets_[axis].data(); }

  void apply(const Context& context, const ConvolutionOperands<T>& operands,
             Buffer<std::byte>& workspace) const;

 private:
  Extent extent_{};
  std::array<RadixPlan<T>, 3> plans_;
  std::array<Buffer<Index>, 3> offsets_;
  Buffer<T> spectrum_;
};

}  // namespace lanewise::fft

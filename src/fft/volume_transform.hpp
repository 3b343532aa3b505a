#pragma once

#include <array>

#include "fft/line_transform.hpp"

namespace lanewise::fft {

/// A `LineTransform` along each axis of a batch of row-major volumes. Padding grows the volume one axis at a
/// time and cropping shrinks it so, which skips the lines that are zero or unwanted.
template <class T>
class VolumeTransform {
 public:
  VolumeTransform() = default;
  /// Every axis pads, or every axis crops. An axis of length 1 is left alone, scales included.
  VolumeTransform(const Context& context, const std::array<LineSpec, 3>& specs);

  /// The steps between run in the larger of `in` and `out`, and in `out` if they are equal.
  /// So a cropping transform overwrites `in`.
  void apply(const Context& context, Index batch, const Complex<T>* in, Complex<T>* out) const;

 private:
  Extent in_{};
  Extent out_{};
  std::array<LineTransform<T>, 3> axes_;
  std::vector<int> order_;
};

/// The DFT whose origin is at ⌊N/2⌋ on both sides, times `scale`.
std::array<LineSpec, 3> centred_specs(const Extent& extent, Sign sign, double scale = 1);

}  // namespace lanewise::fft

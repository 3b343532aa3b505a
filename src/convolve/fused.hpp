#pragma once

#include <optional>

#include "convolve/geometry.hpp"
#include "fft/convolution.hpp"

namespace lanewise::convolve {

/// Planes or volumes that share one kernel, through the reconstruction's fused convolution.
template <class Real>
class FusedConvolver {
 public:
  using Value = std::complex<Real>;

  /// Unset if the geometry is not of that kind.
  static std::optional<fft::ConvolutionShape> shape_for(Target target, const Geometry& geometry);

  /// Arrays are in the geometry's working order.
  FusedConvolver(const Context& context, const Geometry& geometry, const fft::ConvolutionShape& shape,
                 const View<const Value>& kernel);
  void apply(const Context& context, const View<const Value>& signal, const View<Value>& result) const;

 private:
  Index images_;
  fft::Convolution<Real> convolution_;
  SharedWorkspace workspace_;
};

}  // namespace lanewise::convolve
